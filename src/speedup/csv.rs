//! A report as one table, for spreadsheets and data frames.

use super::{Curve, Estimate, Limit, Point, Report, Verdict};
use std::ops::RangeInclusive;

/// What one line is made from.
struct Line<'a> {
    report: &'a Report,
    curve: &'a Curve,
    point: &'a Point,
    prediction: Option<RangeInclusive<f64>>,
    verdict: Option<Verdict>,
}

type Column = (&'static str, fn(&Line<'_>) -> String);

const COLUMNS: &[Column] = &[
    ("name", |line| as_text(&line.report.name)),
    ("scaling", |line| line.report.scaling.name().into()),
    ("curve", |line| as_text(&line.curve.name)),
    ("threads", |line| line.point.threads.to_string()),
    ("beyond", |line| line.point.beyond.map_or("", limit_name).into()),
    ("capacity", |line| line.point.capacity.median.to_string()),
    ("capacity_low", |line| line.point.capacity.low.to_string()),
    ("capacity_high", |line| line.point.capacity.high.to_string()),
    ("serial_seconds", |line| or_blank(median(&line.point.serial_samples))),
    ("seconds", |line| line.point.seconds.median.to_string()),
    ("seconds_low", |line| line.point.seconds.low.to_string()),
    ("seconds_high", |line| line.point.seconds.high.to_string()),
    ("speedup", |line| line.point.speedup.median.to_string()),
    ("speedup_low", |line| line.point.speedup.low.to_string()),
    ("speedup_high", |line| line.point.speedup.high.to_string()),
    ("self_speedup", |line| line.point.self_speedup.median.to_string()),
    ("self_speedup_low", |line| line.point.self_speedup.low.to_string()),
    ("self_speedup_high", |line| line.point.self_speedup.high.to_string()),
    ("predicted_low", |line| or_blank(line.prediction.as_ref().map(|band| *band.start()))),
    ("predicted_high", |line| or_blank(line.prediction.as_ref().map(|band| *band.end()))),
    ("efficiency", |line| line.point.efficiency.to_string()),
    ("karp_flatt", |line| or_blank(line.point.karp_flatt)),
    ("steals", |line| or_blank(line.point.steals)),
    ("overhead_seconds", |line| or_blank(line.point.lost.map(|lost| lost.overhead))),
    ("idleness_seconds", |line| or_blank(line.point.lost.map(|lost| lost.idleness))),
    ("inflation_seconds", |line| or_blank(line.point.lost.map(|lost| lost.inflation))),
    ("busy_cores", |line| or_blank(line.point.busy_cores)),
    ("verdict", |line| line.verdict.map(|verdict| verdict.to_string()).unwrap_or_default()),
];

impl Report {
    /// Writes a header and a line for each point, as CSV. Needs the feature `csv`.
    ///
    /// A name that a spreadsheet would run as a formula gets an apostrophe in front.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let report = Sweep::strong("fib", || 10, fib_serial, fib).threads([1, 2]).rounds(1).run()?;
    /// assert!(report.to_csv().lines().last().unwrap().starts_with("fib,strong,nearfork,2,"));
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn to_csv(&self) -> String {
        const IN_MEMORY: &str = "lines of one length are written to memory";
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS.iter().map(|(heading, _)| heading)).expect(IN_MEMORY);
        for (index, curve) in self.curves.iter().enumerate() {
            let verdict = self.verdict().filter(|_| index == 0);
            for point in &curve.points {
                let prediction = self.prediction(point.threads).filter(|_| index == 0);
                let line = Line { report: self, curve, point, prediction, verdict };
                writer.write_record(COLUMNS.iter().map(|(_, cell)| cell(&line))).expect(IN_MEMORY);
            }
        }
        String::from_utf8(writer.into_inner().expect(IN_MEMORY)).expect("every cell is a string")
    }
}

fn as_text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{name}", if is_formula { "'" } else { "" })
}

fn limit_name(limit: Limit) -> &'static str {
    match limit {
        Limit::Cores => "cores",
        Limit::Quota => "quota",
    }
}

fn median(samples: &[f64]) -> Option<f64> {
    (!samples.is_empty()).then(|| Estimate::of(samples.iter().copied()).median)
}

fn or_blank(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
