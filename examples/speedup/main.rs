//! Measures each kernel's speedup beside serial code and rayon, and predicts it for more cores.
//!
//! ```sh
//! cargo run --release --example speedup
//! cargo run --release --example speedup -- --kernel fib --size 35 --threads 1,2,4 --out plots
//! cargo run --release --example speedup -- --command 'make -B -j{threads}' --rounds 6
//! ```

mod kernels;
#[path = "../common/outcome.rs"]
mod outcome;
mod runner;

use clap::builder::{NonEmptyStringValueParser, PossibleValue};
use clap::{ArgMatches, Command, arg, value_parser};
use kernels::Kernel;
use nearfork::speedup::{Report, Summary};
use outcome::Result;
use runner::Runner;
use std::{fs, io, io::Write, path::PathBuf, process::ExitCode};

const LEGEND: &str = "\
Speedup is over serial code; self-speedup, and its prediction, over the same code on one thread.
Capacity is the speedup of a control whose threads share nothing; the prediction allows for it.
Overhead, idle and inflation are the shares of all the threads' time that were lost to the parallel
code's extra steps, to having nothing to run, and to the same work running slower in parallel.";

fn command() -> Command {
    let describe = |kernel: &Kernel| {
        let size = format!("size: {} [default: {}]", kernel.size_means, kernel.default_size);
        PossibleValue::new(kernel.name).help(size)
    };
    let count = || value_parser!(u16).range(1..=nearfork::max_num_threads() as i64);
    Command::new("speedup")
        .about("Measures speedup beside serial code and rayon, and predicts it for more cores")
        .args([
            arg!(--kernel <LIST> "Kernels to run [default: all]")
                .value_parser(kernels::ALL.iter().map(describe).collect::<Vec<_>>())
                .value_delimiter(','),
            arg!(--size <N> "The size of the chosen kernels' problem")
                .value_parser(value_parser!(usize))
                .requires("kernel"),
            arg!(--command <LINE> "A shell command to measure instead, such as 'make -j{threads}'")
                .long_help(
                    "A shell command to measure instead, such as 'make -j{threads}'. The count is \
                     also in RAYON_NUM_THREADS, NEARFORK_NUM_THREADS and OMP_NUM_THREADS.",
                )
                .value_parser(NonEmptyStringValueParser::new())
                .conflicts_with_all(["kernel", "size", "cores"]),
            arg!(--name <NAME> "The main curve's name [default: nearfork, or command]"),
            arg!(--threads <LIST> "Thread counts, such as 1,2,4 [default: up to the CPU count]")
                .value_parser(count())
                .value_delimiter(','),
            arg!(--rounds <N> "How often each is timed")
                .value_parser(value_parser!(u16).range(1..))
                .default_value("12"),
            arg!(--cores <N> "The core count to predict for")
                .value_parser(count())
                .default_value("64"),
            arg!(--full "Print each kernel's tables before the summary"),
            arg!(--out <DIR> "A folder for index.html, and each kernel's JSON, CSV, SVG and trace")
                .value_parser(value_parser!(PathBuf)),
        ])
}

fn run(arguments: &ArgMatches, screen: &mut dyn Write) -> Result {
    let number = |name| usize::from(*arguments.get_one::<u16>(name).expect("it has a default"));
    let out = arguments.get_one::<PathBuf>("out").map(PathBuf::as_path);
    if let Some(folder) = out {
        fs::create_dir_all(folder)
            .map_err(|it| format!("cannot make {}: {it}", folder.display()))?;
    }
    let is_chosen = |kernel: &&Kernel| {
        let names = arguments.get_many::<String>("kernel");
        names.is_none_or(|mut names| names.any(|name| name == kernel.name))
    };
    let threads = arguments.get_many::<u16>("threads");
    let mut runner = Runner {
        threads: threads.map(|counts| counts.map(|&count| count.into()).collect()),
        rounds: number("rounds"),
        cores: number("cores"),
        curve: arguments.get_one("name").cloned(),
        out,
        step: String::new(),
    };
    let (mut reports, is_full) = (Vec::new(), arguments.get_flag("full"));
    let mut keep = |runner: &Runner, file: &str, report: Report| -> Result {
        if is_full {
            writeln!(screen, "{report}")?;
        }
        runner.save(file, &report)?;
        reports.push(report);
        Ok(())
    };
    if let Some(line) = arguments.get_one::<String>("command") {
        runner.step = "the command".into();
        keep(&runner, "command", runner.command(line)?)?;
    } else {
        let chosen = Vec::from_iter(kernels::ALL.iter().filter(is_chosen));
        for (number, kernel) in (1..).zip(&chosen) {
            let size = arguments.get_one("size").copied().unwrap_or(kernel.default_size);
            runner.step = format!("{} ({number} of {})", kernel.name, chosen.len());
            keep(&runner, kernel.name, (kernel.run)(size, &runner)?)?;
        }
    }

    let summary = Summary::of(&reports);
    if is_full {
        writeln!(screen, "{LEGEND}\n")?;
    }
    writeln!(screen, "{summary}")?;
    match out {
        Some(folder) => {
            let page = runner::write(folder, "index.html", &summary.to_html())?;
            writeln!(screen, "The charts are in {}.", page.display())?;
        }
        None if is_full => writeln!(screen, "--out DIR writes a page of charts.")?,
        None => {
            writeln!(screen, "--full prints every figure, and --out DIR writes a page of charts.")?
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    outcome::exit_code(run(&command().get_matches(), &mut io::stdout()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns what was printed.
    fn run_with(words: &[&str]) -> Result<String> {
        let mut screen = Vec::new();
        run(&command().try_get_matches_from([&["speedup"], words].concat())?, &mut screen)?;
        Ok(String::from_utf8(screen)?)
    }

    #[test]
    fn every_kernel_agrees_with_its_serial_form_and_is_saved() {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("new");
        for Kernel { name, .. } in kernels::ALL {
            let options = ["--size=12", "--threads=3", "--rounds=2", "--cores=8"];
            run_with(&[&["--kernel", name, "--out", out.to_str().unwrap()], &options[..]].concat())
                .unwrap();
            let read = |extension| fs::read_to_string(out.join(name).with_extension(extension));
            let report = Report::from_json(&read("json").unwrap()).unwrap();
            assert_eq!((report.rounds, report.curves[1].points[1].threads), (2, 3));
            assert_eq!(
                [read("csv").unwrap(), read("svg").unwrap()],
                [report.to_csv(), report.to_svg()]
            );
            let trace = report.timeline.as_ref().unwrap().to_trace(&report.name);
            assert_eq!(read("trace.json").unwrap(), trace);
            let page = fs::read_to_string(out.join("index.html")).unwrap();
            assert_eq!(page, report.summary().to_html());
        }
    }

    #[test]
    fn the_default_is_one_screen_and_a_flag_adds_the_tables() {
        let names = Vec::from_iter(kernels::ALL.iter().map(|kernel| kernel.name)).join(",");
        let short =
            run_with(&["--kernel", &names, "--size=12", "--threads=2", "--rounds=1"]).unwrap();
        assert!(short.lines().count() <= 40 && !short.contains("Karp-Flatt"), "{short}");
        assert_eq!(short.matches("six rounds").count(), 1, "{short}");
        let full = run_with(&["--kernel=fib", "--size=5", "--rounds=1", "--full", "--name=ours"]);
        assert!(full.unwrap().lines().any(|line| line.starts_with("ours ")));
    }

    #[test]
    fn a_command_is_reported_only_if_it_succeeds() {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().to_str().unwrap();
        let measure =
            |line| run_with(&["--command", line, "--threads=2", "--rounds=1", "--out", out]);
        assert!(measure("exit {threads}").unwrap_err().to_string().contains("`exit 1` failed"));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        assert!(measure("echo {threads}").unwrap().contains("echo {threads}"));
        assert!(["command.json", "index.html"].iter().all(|it| folder.path().join(it).exists()));
    }

    #[test]
    fn bad_options_are_named() {
        for (words, cause) in [
            (&["--threads=1,0"][..], "--threads"),
            (&["--threads="], "--threads"),
            (&["--rounds=0"], "--rounds"),
            (&["--kernel=fob"], "fob"),
            (&["--size=5"], "--kernel"),
            (&["--command="], "--command"),
            (&["--command=true", "--kernel=fib"], "--kernel"),
            (&["--kernel=fib", "--size=94"], "overflows"),
        ] {
            let message = run_with(words).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
