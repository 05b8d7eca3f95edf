//! The whole suite also runs on the process-wide barrier, which few tests fork enough to turn to.

use crate::support::child::{Child, current_test, this_binary, transcript};

#[test]
fn every_other_test_passes_on_the_barrier() {
    let output = this_binary()
        .args(["--quiet", "--skip", &current_test()])
        .env("NEARFORK_BARRIER", "process")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", transcript(&output));
}

#[cfg(target_os = "linux")]
#[test]
fn the_fence_path_does_without_membarrier() {
    use crate::{harness, linux};

    let child = Child::running(|| {
        harness::pool_of(2).install(|| harness::stolen_join(|| (), || ()));
        assert!(!linux::registered_for_membarrier());
    });
    child.env("NEARFORK_BARRIER", "fence").succeeds();
}

#[test]
fn a_mistyped_barrier_is_reported_once() {
    let child = Child::running(|| {
        (0..2).for_each(|_| drop(nearfork::ThreadPoolBuilder::new().build().unwrap()));
    });
    let stderr = child.env("NEARFORK_BARRIER", "fences").succeeds();
    assert!(stderr.lines().count() == 1 && stderr.contains("`fence` or `process`"), "{stderr}");
}
