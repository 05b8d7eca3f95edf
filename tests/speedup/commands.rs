//! Sweeps of other programs.

use nearfork::speedup::{Report, SpeedupError, Sweep};

fn sweep(line: &str) -> Sweep<'static, (), ()> {
    Sweep::command("program", line).threads([3]).rounds(2)
}

#[test]
fn the_count_is_in_the_line_and_in_three_variables() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let variables = "$RAYON_NUM_THREADS $NEARFORK_NUM_THREADS $OMP_NUM_THREADS";
    let line = format!("echo -j{{threads}} {{threads}} {variables} >>'{}'", log.path().display());
    let mut last = (0, 0);
    let sweep = Sweep::command("program", &line).threads([3]).rounds(2).profile(8).timeline();
    let report = sweep.on_progress(|done, all| last = (done, all)).run().unwrap();

    let log = std::fs::read_to_string(log.path()).unwrap();
    let runs =
        ["-j1 1 1 1 1", "-j3 3 3 3 3"].map(|run| log.lines().filter(|&it| it == run).count());
    assert_eq!((runs, log.lines().count(), last), ([3, 3], 6, (6, 6)));
    assert_eq!((report.command.as_ref(), &report.curves[0].name[..]), (Some(&line), "command"));
    let one = &report.curves[0].points[0];
    assert_eq!((one.speedup.median, one.lost, one.steals), (1.0, None, None));
    assert!(report.profile.is_none() && report.timeline.is_none());
    assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
}

#[test]
fn a_failure_gives_its_status_and_last_lines() {
    let line = "test {threads} = 1 || { seq 100000; printf 'caf\\351\\033[2J\\n' >&2; exit 7; }";
    let error = sweep(line).run().unwrap_err();
    let SpeedupError::CommandFailed { command, status, output, .. } = &error else {
        panic!("{error:?}");
    };
    assert!(command.starts_with("test 3 = 1"));
    assert_eq!((status.code(), output.lines().count()), (Some(7), 10));
    assert!(error.to_string().ends_with("\n  100000\n  caf\u{fffd} [2J"), "{error}");
}

#[test]
fn a_command_that_cannot_start_or_is_killed_says_so() {
    for (line, cause) in [
        ("./no-such-program -j{threads}", "not found"),
        ("./no-such-program", "127"),
        ("kill -9 $$", "signal: 9"),
        ("echo \0", "cannot start \"command\""),
    ] {
        let message = sweep(line).run().unwrap_err().to_string();
        assert!(message.replace("No such file", "not found").contains(cause), "{message}");
    }
}

#[test]
fn a_command_that_reads_its_input_ends() {
    assert!(sweep("cat").run().is_ok());
}

#[test]
#[cfg(target_os = "linux")]
fn its_processor_time_is_counted() {
    let report = sweep("seq 100000").run().unwrap();
    assert!(report.curves[0].points.iter().all(|point| point.busy_cores.unwrap() > 0.0));
}

#[test]
#[cfg(target_os = "linux")]
fn code_that_works_in_a_child_process_gets_no_split_of_its_time() {
    let count = ["-c", "i=0; while [ $i -lt 9000 ]; do i=$((i + 1)); done"];
    let child = |()| std::process::Command::new("sh").args(count).status().unwrap().success();
    let report = Sweep::strong("child", || (), child, child).threads([2]).rounds(6).run().unwrap();
    assert!(report.to_string().contains("Work leaves the pool"), "{report}");
    assert!(report.curves[0].points.iter().all(|point| point.lost.is_none()));
}
