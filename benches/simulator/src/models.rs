//! The modelled machines.

use machine::{Costs, Failure, Spec};
use simulated_core::topology::{Distance, Topology};

pub const MACHINES: [(&str, &str); 2] = [
    ("epyc", "two sockets, and an L3 for every eight cores"),
    ("shared", "one socket with one shared cache"),
];

/// No run of these programs is so long, in nanoseconds.
const LIMIT: f64 = 60e9;

#[derive(Clone)]
pub struct Model {
    pub name: String,
    pub cores: usize,
    pub seed: u64,
    pub costs: Costs,
    /// What every latency is multiplied by.
    pub latency: f64,
    pub stalls: f64,
}

impl Model {
    pub fn new(name: &str, cores: usize, seed: u64) -> Self {
        Self { name: name.into(), cores, seed, costs: Costs::default(), latency: 1.0, stalls: 0.0 }
    }

    fn topology(&self) -> Topology {
        let (cores, mut builder) = (self.cores, Topology::builder().cpus(0..self.cores));
        let is_epyc = self.name == "epyc";
        let socket = if is_epyc && cores > 8 { cores.div_ceil(2) } else { cores };
        for (node, first) in (0..cores).step_by(socket).enumerate() {
            let (end, group) = (cores.min(first + socket), if is_epyc { 8 } else { cores });
            builder = builder.node(node, first..end).package(first..end);
            for first in (first..end).step_by(group) {
                builder = builder.l3(first..end.min(first + group), 32 << 20);
            }
        }
        builder.build().expect("the sets nest")
    }

    /// As the core-to-core-latency project publishes them, for the EPYC 7R13 and the Graviton3.
    fn nanos(&self, distance: Distance) -> f64 {
        match (self.name.as_str(), distance) {
            ("epyc", Distance::Remote) => 197.0,
            ("epyc", Distance::Node) => 107.0,
            ("epyc", _) => 23.0,
            ("shared", _) => 46.0,
            // `latency` is then what was measured.
            _ => 1.0,
        }
    }

    pub fn run<R: 'static>(&self, main: impl FnOnce() -> R + 'static) -> Result<R, String> {
        self.topology().make_current();
        let Self { cores, seed, costs, stalls, .. } = *self;
        let latency = &|a, b| self.nanos(Topology::current().distance(a, b)) * self.latency;
        let spec = Spec { cores, latency, costs, seed, stalls, limit: LIMIT };
        machine::run(spec, main).map_err(|failure| match failure {
            Failure::Deadlock => "every thread sleeps for good".into(),
            Failure::OutOfTime => "the program has not ended after a simulated minute".into(),
        })
    }
}
