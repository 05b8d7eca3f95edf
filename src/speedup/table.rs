//! Reports and profiles for the terminal.

use super::text::{count, figure, one_line, time, unit_for};
use super::{Estimate, Limit, LostTime, Machine, Point, Profile, Report, Scaling, Warning};
use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

/// Two tables, so that both fit a terminal of 100 columns: what was measured, and why.
const TIMES: [&str; 7] =
    ["", "threads", "time (95%)", "speedup (95%)", "efficiency", "self (95%)", "Karp-Flatt"];
const CAUSES: [&str; 8] =
    ["", "threads", "capacity (95%)", "predicted self", "steals", "overhead", "idle", "inflation"];

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (name, scaling) = (one_line(&self.name), self.scaling.name());
        writeln!(f, "{name}: {scaling} scaling, medians of {}", count(self.rounds, "round"))?;
        writeln!(f, "{}", self.machine)?;
        write_aligned(f, TIMES, self.times())?;
        write_aligned(f, CAUSES, self.causes())?;
        for limit in [Limit::Cores, Limit::Quota] {
            let mut points = self.curves.iter().flat_map(|curve| &curve.points);
            if points.any(|point| point.beyond == Some(limit)) {
                let what = if limit == Limit::Cores { "physical cores" } else { "CPU quota" };
                writeln!(f, "* Past the {what}, and left out of the fit.")?;
            }
        }
        let law = if self.scaling == Scaling::Strong { "Amdahl" } else { "Gustafson" };
        let fits = Vec::from_iter(self.curves.iter().filter_map(|curve| {
            let Estimate { median, low, high } = curve.serial_fraction?;
            let [median, low, high] = [median, low, high].map(|share| percent(share, 1));
            Some(format!("{} {median} ({low} to {high})", one_line(&curve.name)))
        }));
        if !fits.is_empty() {
            writeln!(f, "Serial fraction by {law}'s law: {}.", fits.join(", "))?;
        }
        let predicts = self.predictor().is_some();
        self.profile.iter().try_for_each(|profile| profile.write(f, predicts))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "Warning: {warning}."))
    }
}

impl Report {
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
        for curve in &self.curves {
            rows.extend(curve.points.iter().map(|point| {
                [
                    one_line(&curve.name),
                    threads_cell(point),
                    time_cell(point.seconds),
                    ratio_cell(point.speedup),
                    percent(point.efficiency, 0),
                    if point.threads > 1 { ratio_cell(point.self_speedup) } else { String::new() },
                    point.karp_flatt.map(|fraction| percent(fraction, 1)).unwrap_or_default(),
                ]
            }));
        }
        rows
    }

    fn causes(&self) -> Vec<[String; CAUSES.len()]> {
        let row = |(name, point): (&str, &Point)| {
            let thread_seconds = point.threads as f64 * point.seconds.median;
            let lost = |part: fn(LostTime) -> f64| {
                point.lost.map(|lost| percent(part(lost) / thread_seconds, 0)).unwrap_or_default()
            };
            let if_parallel = |cell: Option<String>| cell.filter(|_| point.threads > 1);
            [
                one_line(name),
                threads_cell(point),
                if_parallel(Some(ratio_cell(point.capacity))).unwrap_or_default(),
                if_parallel(self.prediction(point.threads).map(band)).unwrap_or_default(),
                point.steals.map(|steals| format!("{steals:.0}")).unwrap_or_default(),
                lost(|lost| lost.overhead),
                lost(|lost| lost.idleness),
                lost(|lost| lost.inflation),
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

fn threads_cell(point: &Point) -> String {
    format!("{}{}", if point.beyond.is_some() { "*" } else { "" }, point.threads)
}

fn ratio_cell(Estimate { median, low, high }: Estimate) -> String {
    format!("{} ({})", figure(median), band(low..=high))
}

fn time_cell(Estimate { median, low, high }: Estimate) -> String {
    let (_, scale) = unit_for(median);
    format!("{} ({})", time(median), band(low * scale..=high * scale))
}

fn band(range: RangeInclusive<f64>) -> String {
    format!("{}-{}", figure(*range.start()), figure(*range.end()))
}

fn percent(share: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // Adding zero turns -0 into 0.
    format!("{:.decimals$}%", (share * 100.0 * scale).round() / scale + 0.0)
}

/// Writes the columns that hold something below their heading: the first to the left, the rest right.
fn write_aligned<const N: usize>(
    f: &mut Formatter<'_>,
    headings: [&str; N],
    mut rows: Vec<[String; N]>,
) -> fmt::Result {
    rows.insert(0, headings.map(String::from));
    let columns = Vec::from_iter((0..N).filter_map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.clone().skip(1).any(|width| width > 0).then_some((column, widths.max()?))
    }));
    for row in rows {
        let cells = Vec::from_iter(columns.iter().map(|&(column, width)| {
            let padding = " ".repeat(width - row[column].chars().count());
            if column == 0 { row[column].clone() + &padding } else { padding + &row[column] }
        }));
        writeln!(f, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

impl Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, true)
    }
}

impl Profile {
    fn write(&self, f: &mut Formatter<'_>, with_prediction: bool) -> fmt::Result {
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
        let powers = std::iter::successors(Some(4usize), |cores| cores.checked_mul(4));
        let counts = powers.take_while(|&cores| cores < self.cores).chain([self.cores.max(1)]);
        let bands = Vec::from_iter(counts.map(|n| format!("{} on {n}", band(self.predict(n)))));
        if with_prediction {
            writeln!(
                f,
                "Predicted self-speedup, ignoring memory bandwidth: {}.",
                bands.join(", ")
            )?;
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
