//! Choosing whether the global pool's callers work or wait.

use crate::on_nearfork::programs::harness::*;
use crate::support::child::Child;
use std::{env, thread};

const CALLER: &str = "NEARFORK_CALLER";

fn the_caller_works() -> bool {
    let first_arms = nearfork::join(|| thread::current().id(), || ()).0;
    first_arms == thread::current().id()
}

/// A child that uses several pools, and checks the global one against `EXPECTED`.
fn checking_child() -> Child {
    Child::running(|| {
        assert_eq!(the_caller_works(), env::var("EXPECTED").unwrap() == "works");
        for form in forms() {
            form.each(4, &|_| ());
            pool_of(2).install(|| form.each(4, &|_| ()));
        }
    })
}

#[test]
fn the_variable_chooses_in_silence() {
    let child = checking_child();
    for (value, expected) in [("works", "works"), ("waits", "waits"), ("", "works")] {
        assert_eq!(child.env(CALLER, value).env("EXPECTED", expected).succeeds(), "");
    }
}

#[test]
fn a_malformed_value_gives_the_default_and_one_line_naming_the_variable() {
    let child = checking_child().env("EXPECTED", "works");
    for value in ["wait", "1", "true", "waits,works", "waits\nwaits", "wäits"] {
        let stderr = child.env(CALLER, value).succeeds();
        assert_eq!(stderr.lines().count(), 1, "{value:?}: {stderr}");
        assert!(stderr.contains(CALLER), "{value:?}: {stderr}");
    }
}

#[test]
fn the_variable_holds_for_a_global_pool_from_a_builder() {
    let child = Child::running(|| {
        nearfork::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
        assert!(!the_caller_works());
    });
    child.env(CALLER, "waits").succeeds();
}
