//! Reports and profiles for the terminal.

use super::text::{Grid, band, count, figure, one_line, percent, threads_cell, time, unit_for};
use super::{Estimate, Forecast, Limit, Machine, Point, Profile, Report, Scaling, Warning};
use std::fmt::{self, Display, Formatter};

/// Two tables, so that both fit a terminal of 100 columns: what was measured, and why.
const TIMES: [&str; 7] =
    ["", "threads", "time (95%)", "speedup (95%)", "efficiency", "self (95%)", "Karp-Flatt"];
const CAUSES: [&str; 9] = [
    "",
    "threads",
    "capacity (95%)",
    "busy cores",
    "predicted self",
    "steals",
    "overhead",
    "idle",
    "inflation",
];

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (name, scaling) = (one_line(&self.name), self.scaling.name());
        writeln!(f, "{name}: {scaling} scaling, medians of {}", count(self.rounds, "round"))?;
        writeln!(f, "{}", self.machine)?;
        self.command.iter().try_for_each(|line| writeln!(f, "Command: {}", one_line(line)))?;
        self.tables().iter().try_for_each(|grid| grid.fmt(f))?;
        for limit in [Limit::Cores, Limit::Quota] {
            let mut points = self.curves.iter().flat_map(|curve| &curve.points);
            if points.any(|point| point.beyond == Some(limit)) {
                let what = if limit == Limit::Cores { "physical cores" } else { "CPU quota" };
                writeln!(f, "* Past the {what}, and left out of the fit.")?;
            }
        }
        let law = if self.scaling == Scaling::Strong { "Amdahl" } else { "Gustafson" };
        let fits = Vec::from_iter(self.curves.iter().filter_map(|curve| {
            let Estimate { median, low, high } = curve.serial_fraction?.as_fraction()?;
            let [median, low, high] = [median, low, high].map(|share| percent(share, 1));
            Some(format!("{} {median} ({low} to {high})", one_line(&curve.name)))
        }));
        if !fits.is_empty() {
            writeln!(f, "Serial fraction by {law}'s law: {}.", fits.join(", "))?;
        }
        self.notes().iter().try_for_each(|note| writeln!(f, "{note}"))?;
        if let Some(profile) = &self.profile {
            let forecasts = profile.shown_counts().filter_map(|cores| self.forecast(cores));
            profile.write(f, forecasts.collect())?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}."))
    }
}

impl Report {
    fn tables(&self) -> [Grid; 2] {
        [Grid::new(TIMES, self.times()), Grid::new(CAUSES, self.causes())]
    }

    /// Sentences in place of figures that could not be true.
    pub(super) fn notes(&self) -> Vec<String> {
        let is_slower = |point: &&Point| point.karp_flatt.is_none_or(|fraction| fraction > 1.0);
        let slower = self.widest().filter(is_slower).filter(|_| self.outside_cores.is_none());
        let notes = [
            self.outside_cores.map(|cores| {
                format!(
                    "Work leaves the pool: on one thread, another pool or a child process kept {} \
                     cores busy.",
                    figure(cores)
                )
            }),
            self.unasked_cores().map(|cores| {
                format!("Given one thread, the command kept {} cores busy.", figure(cores))
            }),
            self.head_start().map(|ratio| {
                format!(
                    "A faster algorithm: one thread is {} times as fast as serial, so efficiency \
                     is against that.",
                    figure(ratio)
                )
            }),
            slower.map(|point| {
                format!(
                    "{} threads are slower than one, which no serial part explains.",
                    point.threads
                )
            }),
            self.outruns_profile().then(|| {
                "No estimate: the profile missed parallel work, such as tasks or other threads."
                    .into()
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    fn times(&self) -> Vec<[String; TIMES.len()]> {
        let mut rows = Vec::new();
        let sizes = if self.scaling == Scaling::Strong { 1 } else { usize::MAX };
        let problems = self.own_points().take(sizes);
        for (_, point) in problems.filter(|(_, point)| !point.serial_samples.is_empty()) {
            let mut row = <[String; TIMES.len()]>::default();
            row[0] =
                if sizes == 1 { "serial".into() } else { format!("serial ×{}", point.threads) };
            row[2] = time_cell(Estimate::of(point.serial_samples.iter().copied()));
            rows.push(row);
        }
        for (index, curve) in self.curves.iter().enumerate() {
            let is_counted = index > 0 || self.outside_cores.is_none();
            rows.extend(curve.points.iter().map(|point| {
                [
                    one_line(&curve.name),
                    threads_cell(point),
                    time_cell(point.seconds),
                    ratio_cell(point.speedup),
                    if is_counted { percent(point.fair_efficiency(), 0) } else { String::new() },
                    if point.threads > 1 { ratio_cell(point.self_speedup) } else { String::new() },
                    (point.karp_flatt.filter(|&fraction| fraction <= 1.0))
                        .map(|fraction| percent(fraction.max(0.0), 1))
                        .unwrap_or_default(),
                ]
            }));
        }
        rows
    }

    fn causes(&self) -> Vec<[String; CAUSES.len()]> {
        let row = |(name, point): (&str, &Point)| {
            let lost = point.lost_shares().map(|shares| shares.map(|share| percent(share, 0)));
            let [overhead, idle, inflation] = lost.unwrap_or_default();
            let if_parallel = |cell: Option<String>| cell.filter(|_| point.threads > 1);
            [
                one_line(name),
                threads_cell(point),
                if_parallel(Some(ratio_cell(point.capacity))).unwrap_or_default(),
                point.busy_cores.map(figure).unwrap_or_default(),
                if_parallel(self.prediction(point.threads).map(band)).unwrap_or_default(),
                point.steals.map(|steals| format!("{steals:.0}")).unwrap_or_default(),
                overhead,
                idle,
                inflation,
            ]
        };
        self.own_points().map(row).collect()
    }

    /// The first curve's points, each with its name.
    fn own_points(&self) -> impl Iterator<Item = (&str, &Point)> {
        let curve = self.curves.iter().take(1);
        curve.flat_map(|curve| curve.points.iter().map(|point| (&curve.name[..], point)))
    }
}

fn ratio_cell(Estimate { median, low, high }: Estimate) -> String {
    format!("{} ({})", figure(median), band(low..=high))
}

fn time_cell(Estimate { median, low, high }: Estimate) -> String {
    let (_, scale) = unit_for(median);
    format!("{} ({})", time(median), band(low * scale..=high * scale))
}

impl Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, self.shown_counts().map(|cores| self.forecast(cores)).collect())
    }
}

impl Profile {
    fn shown_counts(&self) -> impl Iterator<Item = usize> {
        let powers = std::iter::successors(Some(4usize), |cores| cores.checked_mul(4));
        powers.take_while(|&cores| cores < self.cores).chain([self.cores.max(1)])
    }

    fn write(&self, f: &mut Formatter<'_>, forecasts: Vec<Forecast>) -> fmt::Result {
        writeln!(
            f,
            "Split for {}: work {}, span {}, parallelism {} ({} with steals of {}).",
            count(self.cores, "core"),
            time(self.work),
            time(self.span),
            figure(self.parallelism()),
            figure(self.burdened_parallelism()),
            time(self.steal_cost),
        )?;
        let cell = |it: &Forecast| match self.delays.is_empty() {
            true => format!("{} on {}", band(it.low..=it.high), it.cores),
            false => format!("{it} on {}", it.cores),
        };
        if let Some(last) = forecasts.last() {
            let cells = Vec::from_iter(forecasts.iter().map(cell));
            writeln!(f, "Predicted self-speedup, {}: {}.", last.basis(), cells.join(", "))?;
        }
        if !self.is_steady {
            writeln!(f, "Warning: the profiled runs differed, so the span may be off.")?;
        }
        Ok(())
    }
}

impl Display for Machine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.processor.iter().try_for_each(|name| write!(f, "{}, ", one_line(name)))?;
        write!(f, "{}, {}, ", count(self.cores, "core"), count(self.cpus, "CPU"))?;
        self.quota.iter().try_for_each(|quota| write!(f, "a quota of {quota}, "))?;
        write!(f, "{}, {}", count(self.nodes, "node"), one_line(&self.platform))
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::DebugBuild => write!(f, "this is a debug build; measure with --release"),
            Self::FewRounds => write!(f, "a 95% interval needs six rounds or more"),
            Self::ShortRuns => write!(f, "runs under a millisecond mostly time the pool's waking"),
            Self::Noisy { curve, threads, spread } => write!(
                f,
                "a noisy run; the speedup of {} on {} is known to ±{} only",
                one_line(curve),
                count(*threads, "thread"),
                percent(*spread, 0),
            ),
        }
    }
}
