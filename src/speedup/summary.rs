//! Several reports on one screen.

use super::text::{Grid, count, figure, one_line, shortened, threads_cell, time};
use super::{Estimate, Point, Report, Warning};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

const NAME_LETTERS: usize = 32;
const LINE_LETTERS: usize = 100;

/// A capacity below this share of the thread count is worth a remark.
const SHORT_OF_CORES: f64 = 0.75;

/// The short form of some reports: a row for each, with its serial time, its speedups, its ratio to
/// each contender, its forecast and its [`Verdict`](super::Verdict). Each warning is given once.
///
/// # Examples
///
/// ```
/// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Summary, speedup::Sweep};
///
/// let measure = |n| Sweep::strong(format!("fib({n})"), move || n, fib_serial, fib).rounds(3).run();
/// let reports = [measure(10)?, measure(15)?];
/// println!("{}", Summary::of(&reports));
/// # Ok::<(), nearfork::speedup::SpeedupError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a> {
    pub(super) reports: &'a [Report],
}

impl Report {
    /// The short form of this report.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let report = Sweep::strong("fib", || 15, fib_serial, fib).rounds(3).run()?;
    /// assert!(report.summary().to_string().lines().any(|line| line.starts_with("fib ")));
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn summary(&self) -> Summary<'_> {
        Summary::of(std::slice::from_ref(self))
    }

    /// A contender's time over the first curve's, at the highest count that both have cores for.
    fn lead_over(&self, contender: &str) -> Option<(usize, Estimate)> {
        let ours = self.widest().or(self.points().first())?;
        let curve = self.curves.iter().skip(1).find(|curve| curve.name == contender)?;
        let theirs = curve.points.iter().find(|point| point.threads == ours.threads)?;
        let ratios = Vec::from_iter(theirs.samples.iter().zip(&ours.samples).map(|(a, b)| a / b));
        (!ratios.is_empty()).then(|| (ours.threads, Estimate::of(ratios)))
    }
}

impl<'a> Summary<'a> {
    /// Puts reports side by side, in this order.
    pub fn of(reports: &'a [Report]) -> Self {
        Self { reports }
    }

    /// A line for each machine that was used.
    pub(super) fn machines(&self) -> BTreeSet<String> {
        self.reports.iter().map(|report| report.machine.to_string()).collect()
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.reports.iter().flat_map(Report::points)
    }

    fn contenders(&self) -> BTreeSet<&str> {
        self.reports.iter().flat_map(|it| it.curves.iter().skip(1)).map(|it| &it.name[..]).collect()
    }

    fn profiled_cores(&self) -> BTreeSet<usize> {
        self.reports.iter().filter_map(Report::predictor).map(|profile| profile.cores).collect()
    }

    pub(super) fn table(&self) -> Grid {
        let counts = BTreeMap::from_iter(self.points().map(|it| (it.threads, threads_cell(it))));
        let (contenders, profiled) = (self.contenders(), self.profiled_cores());
        let row = |report: &Report| {
            let serial = report.points().first().map(|point| &point.serial_samples);
            let serial = serial.filter(|samples| !samples.is_empty());
            let mut row = vec![
                Some(shortened(&report.name, NAME_LETTERS)),
                serial.map(|samples| time(Estimate::of(samples.iter().copied()).median)),
            ];
            row.extend(counts.keys().map(|&threads| {
                let point = report.points().iter().find(|point| point.threads == threads)?;
                Some(figure(point.speedup.median))
            }));
            row.extend(contenders.iter().map(|name| {
                let (_, Estimate { median, low, high }) = report.lead_over(name)?;
                let is_tie = (low..=high).contains(&1.0) || (median - 1.0).abs() < 0.05;
                Some(format!("{}{}", if is_tie { "~" } else { "" }, figure(median)))
            }));
            row.extend(profiled.iter().map(|&cores| {
                report.predictor().filter(|profile| profile.cores == cores)?;
                Some(report.forecast_over_serial(cores)?.to_string())
            }));
            row.push(Some(report.verdict().map_or("not known".into(), |it| it.to_string())));
            Vec::from_iter(row.into_iter().map(Option::unwrap_or_default))
        };
        let headings = (["".into(), "serial".into()].into_iter())
            .chain(counts.values().map(|threads| format!("on {threads}")))
            .chain(contenders.iter().map(|name| format!("vs {}", shortened(name, NAME_LETTERS))))
            .chain(profiled.iter().map(|&cores| format!("on {}", count(cores, "core"))))
            .chain(["what limits it".into()]);
        Grid { ends_in_words: true, ..Grid::new(headings, self.reports.iter().map(row).collect()) }
    }

    /// What the columns mean.
    pub(super) fn legend(&self) -> Vec<String> {
        let mut curves = BTreeSet::from_iter(
            self.reports.iter().filter_map(|it| it.curves.first()).map(|it| &it.name),
        );
        let curve = curves.pop_first().filter(|_| curves.is_empty());
        let subject = curve.map_or("the parallel code".into(), |name| one_line(name));
        let are_commands = self.reports.iter().all(|report| report.command.is_some());
        let serial = if are_commands { "its run on one thread" } else { "the serial code" };
        let mut lines =
            vec![format!("on N: the speedup of {subject} on N threads, over {serial}.")];
        if self.points().any(|point| point.beyond.is_some()) {
            lines.push(
                "*: more threads than the machine has cores, or than its quota allows.".into(),
            );
        }
        lines.extend(self.contenders().into_iter().filter_map(|name| {
            let leads = self.reports.iter().filter_map(|report| report.lead_over(name));
            let (name, threads) = (one_line(name), leads.map(|(threads, _)| threads).max()?);
            let on = count(threads, "thread");
            Some(format!("vs {name}: how many times as fast as {name}, on {on}; ~ is a tie."))
        }));
        for cores in self.profiled_cores() {
            let (on, unless) = (count(cores, "core"), "unless that slowed the runs here");
            lines.push(format!("on {on}: an estimate. It ignores memory bandwidth, {unless}."));
            lines.push(format!("what limits it: the largest loss, here or on {on}."));
        }
        lines
    }

    /// What else a reader must know, each thing once.
    pub(super) fn remarks(&self) -> Vec<String> {
        let listed = |opening: &str, detail: &dyn Fn(&Report) -> Option<String>| {
            let entry = |it: &Report| Some(shortened(&it.name, NAME_LETTERS) + &detail(it)?);
            let entries = Vec::from_iter(self.reports.iter().filter_map(entry));
            (!entries.is_empty()).then(|| format!("{opening}: {}.", entries.join("; ")))
        };
        let general = |warning: Warning| {
            let applies = self.reports.iter().any(|report| report.warnings.contains(&warning));
            applies.then(|| format!("Warning: {warning}."))
        };
        let busy = |cores: f64| format!(" ({} cores)", figure(cores));
        let remarks = [
            listed("A faster algorithm than the serial one, even on one thread", &|report| {
                report.head_start().map(|_| String::new())
            }),
            listed("Busy in another pool or a child process, when given one thread", &|report| {
                report.outside_cores.map(busy)
            }),
            listed("Runs on more than the one thread that it is given", &|report| {
                report.unasked_cores().map(busy)
            }),
            listed("No estimate, as the profile missed parallel work", &|report| {
                report.outruns_profile().then(String::new)
            }),
            listed("The machine gave the threads much less than a core each", &|report| {
                let point = report.widest()?;
                // The control is a brief sample, and the code itself may have got more.
                let cores = point.cores().max(point.self_speedup.median);
                let threads = point.threads as f64;
                (cores < SHORT_OF_CORES * threads && point.capacity.high < threads)
                    .then(|| busy(cores))
            }),
            general(Warning::DebugBuild),
            general(Warning::FewRounds),
            listed("Warning: under a millisecond, which mostly times the start", &|report| {
                report.warnings.contains(&Warning::ShortRuns).then(String::new)
            }),
            listed("Warning: noise leaves the verdict in doubt, so take more rounds", &|report| {
                report.is_in_doubt().then(String::new)
            }),
        ];
        remarks.into_iter().flatten().collect()
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.reports.is_empty() {
            return Ok(());
        }
        self.machines().iter().try_for_each(|machine| writeln!(f, "{machine}"))?;
        writeln!(f, "\n{}", self.table())?;
        let evidence = if let [report] = self.reports { report.evidence() } else { None };
        let lines = evidence.into_iter().chain(self.legend()).chain(self.remarks());
        lines.into_iter().try_for_each(|line| write_wrapped(f, &line))
    }
}

fn write_wrapped(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    let mut used = 0;
    for word in text.split(' ') {
        let letters = word.chars().count();
        let gap = if used == 0 {
            ""
        } else if used + letters < LINE_LETTERS {
            " "
        } else {
            "\n  "
        };
        used = letters + if gap == " " { used + 1 } else { gap.len() };
        write!(f, "{gap}{word}")?;
    }
    writeln!(f)
}
