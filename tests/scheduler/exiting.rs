//! `process::exit` inside a job. It unwinds nothing, yet glibc runs the thread's destructors, the
//! scheduler's among them.

use crate::harness::*;
use crate::support::child::{Child, transcript};
use nearfork::ThreadPoolBuilder;
use std::{panic, process};

const EXIT_CODE: i32 = 7;
const LAST_WORDS: &str = "the last destructor finished";

/// Checks that its thread is still inside the job that it exited from.
struct LastDestructor;

impl Drop for LastDestructor {
    fn drop(&mut self) {
        assert!(nearfork::current_thread_index().is_some());
        assert_loops_work();
        stolen_join(|| (), || ());
        eprintln!("{LAST_WORDS}");
    }
}

fn assert_exits_cleanly(prepare: fn()) {
    thread_local!(static LAST: LastDestructor = const { LastDestructor });

    let child = Child::running(move || {
        // A failure could not end the process in the usual way, since a second `exit` blocks.
        panic::set_hook(Box::new(|failure| {
            eprintln!("{failure}");
            process::abort();
        }));
        // The first to be registered is the last to run.
        LAST.with(|_| ());
        prepare();
        nearfork::join(|| process::exit(EXIT_CODE), || ());
    });
    for workers in WORKER_COUNTS {
        let output = child.env("NEARFORK_NUM_THREADS", workers).output();
        let transcript = transcript(&output);
        assert_eq!(output.status.code(), Some(EXIT_CODE), "{transcript}");
        assert!(transcript.contains(LAST_WORDS), "{transcript}");
    }
}

#[test]
fn a_caller_may_exit_the_process_inside_a_job() {
    assert_exits_cleanly(|| ());
}

#[test]
fn an_adopted_worker_may_exit_the_process_inside_a_job() {
    assert_exits_cleanly(|| ThreadPoolBuilder::new().use_current_thread().build_global().unwrap());
}
