//! Two ranks under Open MPI's launcher, on this machine:
//! `cargo build --example minibatch && cargo test --test batch mpirun -- --ignored`.

use crate::support::child::{current_test, transcript};
use ndarray::{Array2, s};
use nearfork::topology::Topology;
use nearfork::{Pin, ThreadPoolBuilder};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Binds each rank to a CPU of its own, and has the launcher talk over loopback alone.
fn two_ranks(program: &Path) -> Command {
    let mut mpirun = Command::new("mpirun");
    mpirun.args([
        "-n",
        "2",
        "--host",
        "localhost:2",
        "--use-hwthread-cpus",
        "--bind-to",
        "hwthread",
    ]);
    mpirun.args(["--mca", "oob_tcp_if_include", "lo", "--mca", "btl", "self", "--timeout", "120"]);
    if status("/proc/self/status", "Uid:").split_whitespace().nth(1) == Some("0") {
        mpirun.arg("--allow-run-as-root");
    }
    mpirun.arg(program).env_remove("NEARFORK_NUM_THREADS").env_remove("RAYON_NUM_THREADS");
    mpirun
}

fn status(file: impl AsRef<Path>, field: &str) -> String {
    let status = fs::read_to_string(file).unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim().to_owned()
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{}", transcript(&output));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Open MPI, two CPUs and the built example"]
fn the_shards_cover_the_table_once() {
    let example = env::current_exe().unwrap().with_file_name("../examples/minibatch");
    let folder = tempfile::tempdir().unwrap();
    let run = |mut command: Command, out| {
        printed(command.args(["--shuffle", "5", "--out", out]).current_dir(&folder))
    };
    run(Command::new(&example), "whole.npy");
    assert_eq!(run(two_ranks(&example), "{rank}.npy").matches(", threads 1\n").count(), 2);

    let read = |name| -> Array2<f32> { ndarray_npy::read_npy(folder.path().join(name)).unwrap() };
    assert_eq!(read("whole.npy").nrows(), 344);
    assert_eq!(read("0.npy"), read("whole.npy").slice(s![0..;2, ..]));
    assert_eq!(read("1.npy"), read("whole.npy").slice(s![1..;2, ..]));
}

#[test]
#[ignore = "needs Open MPI and two CPUs"]
fn each_pool_stays_inside_its_binding() {
    if env::var_os("OMPI_COMM_WORLD_RANK").is_some() {
        let allowed = || status("/proc/thread-self/status", "Cpus_allowed_list:");
        let binding = allowed();
        assert_eq!(Topology::current().cpus(), [binding.parse::<usize>().unwrap()]);
        assert_eq!(nearfork::broadcast(|_| allowed()), [binding.as_str()]);
        for pin in [Pin::Cores, Pin::Nodes] {
            let pool = ThreadPoolBuilder::new().num_threads(3).pin(pin).build().unwrap();
            assert_eq!(pool.broadcast(|_| allowed()), [binding.as_str(); 3]);
        }
        return println!("\nbound to {binding}");
    }
    let mut ranks = two_ranks(&env::current_exe().unwrap());
    let printed = printed(ranks.args([&current_test(), "--exact", "--ignored", "--nocapture"]));
    let bindings =
        BTreeSet::from_iter(printed.lines().filter(|line| line.starts_with("bound to ")));
    assert_eq!(bindings.len(), 2, "{printed}");
}
