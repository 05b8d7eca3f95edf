//! Where threads may run, on whatever Linux machine this is.

use crate::kernel::mask;
use nearfork::topology::Topology;
use nearfork::{Pin, ThreadPoolBuilder};

/// The masks that the first `parallelism` workers of a pool on `machine` should have.
fn expected_masks(machine: &Topology, pin: Option<Pin>) -> Vec<Vec<usize>> {
    let around = |home| match pin {
        Some(Pin::Cores) => vec![home],
        Some(_) => machine.only_nodes(&[machine.node_of(home).unwrap()]).unwrap().cpus().to_vec(),
        None => machine.cpus().to_vec(),
    };
    machine.placement().into_iter().take(machine.parallelism()).map(around).collect()
}

/// The machine, and if it has several cores, a part of it.
fn parts() -> Vec<Topology> {
    let machine = Topology::current();
    [machine.clone()].into_iter().chain(machine.split_cores(1).map(|(_, rest)| rest)).collect()
}

const PINS: [Option<Pin>; 3] = [None, Some(Pin::Cores), Some(Pin::Nodes)];

#[test]
fn workers_are_bound_as_asked_and_callers_never() {
    let before = mask();
    for (part, pin) in parts().iter().flat_map(|part| PINS.map(|pin| (part, pin))) {
        let builder = ThreadPoolBuilder::new().num_threads(part.parallelism());
        let builder = builder.cpus(part.cpus().to_vec());
        let pool = pin.into_iter().fold(builder, ThreadPoolBuilder::pin).build().unwrap();
        assert_eq!(pool.broadcast(|_| mask()), expected_masks(part, pin), "{pin:?}");
        pool.in_place_scope(|scope| scope.spawn(|_| ()));
        assert_eq!(mask(), before);
    }
}

#[test]
fn a_pinned_worker_sees_the_whole_machine_and_does_not_confine_its_pools() {
    let pinned = ThreadPoolBuilder::new().num_threads(1).pin(Pin::Cores).build().unwrap();
    let (seen, inner_mask) = pinned.install(|| {
        let inner = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        (Topology::detect(), inner.install(mask))
    });
    assert_eq!(&seen, Topology::current());
    assert_eq!(inner_mask, seen.cpus());
}

#[cfg(feature = "rayon")]
#[test]
fn rayons_threads_are_placed_as_ours_are() {
    for (part, pin) in parts().iter().flat_map(|part| PINS.map(|pin| (part, pin))) {
        let pool: rayon::ThreadPool = part.rayon_pool_builder(pin).unwrap().build().unwrap();
        assert_eq!(pool.broadcast(|_| mask()), expected_masks(part, pin), "{pin:?}");
    }
    let elsewhere = Topology::builder().cpus([1 << 20]).build().unwrap();
    assert!(elsewhere.rayon_pool_builder(None).is_err());
}

#[cfg(target_arch = "x86_64")]
#[test]
fn masks_wider_than_1024_bits_are_read() {
    let (all, empty_folder) = (mask(), tempfile::tempdir().unwrap());
    let one = ThreadPoolBuilder::new().num_threads(1).cpus([all[0]]).build().unwrap();
    let (detected, guessed) = one
        .broadcast(|_| {
            crate::kernel::widen_masks();
            (Topology::detect(), Topology::from_root(&empty_folder).unwrap())
        })
        .remove(0);
    assert_eq!((detected.cpus(), guessed.cpus().len()), (&all[..], 1));
}
