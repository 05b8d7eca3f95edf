//! Speedup, efficiency and the forecast, against the number of threads.

use super::panel::{AMBER, BLUE, GREEN, GREY, GRID, INK, MARGIN, PALE_BLUE, PINK, RED};
use super::panel::{Area, Chart, Drawn, Key, Panel, dot, font};
use crate::speedup::{Estimate, Point, Report};
use plotters::prelude::*;
use std::{collections::BTreeSet, ops::Range};

const HEIGHT: i32 = 270;
const COLOURS: [RGBColor; 6] = [BLUE, RED, GREEN, PINK, AMBER, BLACK];
const SHADE: RGBColor = RGBColor(0xf1, 0xef, 0xea);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Speedup,
    /// In percent, against a logarithmic count.
    Efficiency,
    /// Both axes are logarithmic.
    Forecast,
}

/// A pair of axes, and what is drawn behind the measured curves.
struct Plot<'a> {
    report: &'a Report,
    kind: Kind,
    most_threads: usize,
    /// By thread count.
    band: Vec<(usize, Estimate)>,
}

impl Report {
    pub(super) fn speedup_panel(&self) -> Panel<'_> {
        let alone = self.points().first().map_or(1.0, |point| point.speedup.median);
        let predicted = |point: &Point| {
            let (low, high) = self.prediction(point.threads)?.into_inner();
            Some((point.threads, Estimate { median: low, low: low * alone, high: high * alone }))
        };
        let band = Vec::from_iter(self.points().iter().filter_map(predicted));
        let key = (Key::Fill(PALE_BLUE), "predicted, ignoring memory bandwidth".into());
        let keys = Vec::from_iter((!band.is_empty()).then_some(key));
        let plot =
            Plot { report: self, kind: Kind::Speedup, most_threads: self.most_threads(), band };
        plot.panel("Speedup, with 95% intervals", keys)
    }

    pub(super) fn efficiency_panel(&self) -> Option<Panel<'_>> {
        let (kind, most_threads) = (Kind::Efficiency, self.most_threads());
        let plot = Plot { report: self, kind, most_threads, band: Vec::new() };
        self.outside_cores.is_none().then(|| plot.panel("Efficiency", Vec::new()))
    }

    pub(super) fn forecast_panel(&self) -> Option<Panel<'_>> {
        let most_threads =
            self.predictor().filter(|it| it.cores > 1)?.cores.max(self.most_threads());
        let count = |step| (most_threads as f64).powf(f64::from(step) / 24.0).round() as usize;
        let predicted = |cores| {
            let it = self.forecast_over_serial(cores)?;
            Some((cores, Estimate { median: it.self_speedup, low: it.low, high: it.high }))
        };
        let band =
            BTreeSet::from_iter((0..=24).map(count)).into_iter().filter_map(predicted).collect();
        let keys = vec![
            (Key::Line(INK), "estimate".into()),
            (Key::Fill(PALE_BLUE), format!("its band, {}", self.forecast(most_threads)?.basis())),
        ];
        let plot = Plot { report: self, kind: Kind::Forecast, most_threads, band };
        Some(plot.panel("Predicted for more cores", keys))
    }

    fn all_points(&self) -> impl Iterator<Item = &Point> {
        self.curves.iter().flat_map(|curve| &curve.points)
    }

    fn most_threads(&self) -> usize {
        self.all_points().map(|point| point.threads).fold(2, usize::max)
    }
}

impl<'a> Plot<'a> {
    fn panel(self, title: &str, keys: Vec<(Key, String)>) -> Panel<'a> {
        let curves = self.report.curves.iter().zip(COLOURS.into_iter().cycle());
        let mut legend =
            Vec::from_iter(curves.map(|(it, colour)| (Key::Curve(colour), it.name.clone())));
        legend.push((Key::Dashes, "ideal".into()));
        legend.extend(keys);
        if self.real_cores() < self.most_threads {
            legend.push((Key::Fill(SHADE), "past this machine's cores".into()));
        }
        if self.report.all_points().any(|point| point.beyond.is_some()) {
            legend.push((Key::HollowDot, "threads share cores".into()));
        }
        let body = Box::new(move |area: &Area<'_>| self.draw(area));
        Panel { title: title.into(), legend, body_height: HEIGHT, body }
    }

    fn real_cores(&self) -> usize {
        let machine = &self.report.machine;
        machine.cores.min(machine.quota.unwrap_or(usize::MAX))
    }

    fn value(&self, point: &Point) -> Estimate {
        let Estimate { median, low, high } = match self.kind {
            Kind::Efficiency if point.self_speedup.median < point.speedup.median => {
                point.self_speedup
            }
            _ => point.speedup,
        };
        let scale = if self.kind == Kind::Efficiency { 100.0 / point.threads as f64 } else { 1.0 };
        Estimate { median: median * scale, low: low * scale, high: high * scale }
    }

    fn ideal(&self, threads: usize) -> f64 {
        if self.kind == Kind::Efficiency { 100.0 } else { threads as f64 }
    }

    /// Whether each axis is logarithmic.
    fn scales(&self) -> (bool, bool) {
        (self.kind != Kind::Speedup, self.kind == Kind::Forecast)
    }

    /// The limits keep an axis finite whatever a report has been edited to hold.
    fn at(&self, threads: usize, value: f64) -> (f64, f64) {
        let scale = |value: f64, is_logarithmic| {
            let value = if value > 1e-9 { value.min(1e9) } else { 1e-9 };
            if is_logarithmic { value.log2() } else { value }
        };
        (scale(threads as f64, self.scales().0), scale(value, self.scales().1))
    }

    fn draw(&self, area: &Area<'_>) -> Drawn {
        let (mut chart, most) = (self.draw_axes(area)?, self.most_threads);
        if !self.band.is_empty() {
            let lower = self.band.iter().map(|&(n, it)| self.at(n, it.low));
            let upper = self.band.iter().rev().map(|&(n, it)| self.at(n, it.high));
            chart.draw_series([Polygon::new(
                Vec::from_iter(lower.chain(upper)),
                PALE_BLUE.filled(),
            )])?;
        }
        let ideal = [1, most].map(|threads| self.at(threads, self.ideal(threads)));
        chart.draw_series(DashedLineSeries::new(ideal, 5, 4, GREY.into()))?;
        if self.kind == Kind::Forecast {
            let estimates = self.band.iter().map(|&(n, it)| self.at(n, it.median));
            chart.draw_series(LineSeries::new(estimates, INK.stroke_width(2)))?;
        }
        // The first curve goes on top.
        for (index, curve) in self.report.curves.iter().enumerate().rev() {
            let colour = COLOURS[index % COLOURS.len()];
            let middle = |point: &Point| self.at(point.threads, self.value(point).median);
            let line = LineSeries::new(curve.points.iter().map(middle), colour.stroke_width(2));
            chart.draw_series(line)?;
            for point in &curve.points {
                let Estimate { low, high, .. } = self.value(point);
                let ends = [low, high].map(|value| self.at(point.threads, value));
                let cap = |end| EmptyElement::at(end) + PathElement::new([(-6, 0), (6, 0)], colour);
                chart.draw_series([PathElement::new(ends, colour)])?;
                chart.draw_series(ends.map(cap))?;
                let centre = if point.beyond.is_some() { WHITE } else { colour };
                chart.draw_series(dot(middle(point), colour, centre))?;
            }
        }
        Ok(())
    }

    fn draw_axes<'b, 'c>(&self, area: &'b Area<'c>) -> Drawn<Chart<'b, 'c>> {
        let values = self.report.all_points().map(|point| self.value(point));
        let (least, most) = (values.chain(self.band.iter().map(|&(_, band)| band)))
            .fold((1.0, self.ideal(self.most_threads)), |(least, most), it| {
                (it.low.min(least), it.high.max(most))
            });
        let (from, to, (log_x, log_y)) =
            (self.at(1, least), self.at(self.most_threads, most), self.scales());
        let padded = |from: f64, to: f64| from - (to - from) * 0.05..to + (to - from) * 0.05;
        let (x, mut y) = (padded(from.0, to.0), padded(from.1, to.1));
        if !log_y {
            y.start = 0.0;
        }
        // No more ticks than whole numbers, where only those are labelled.
        let ticks = |range: &Range<f64>| ((range.end - range.start) as usize + 2).min(9);
        let (x_ticks, y_ticks) = (ticks(&x), if log_y { ticks(&y) + 2 } else { 8 });
        let shade = [(self.at(self.real_cores(), 1.0).0, y.start), (x.end, y.end)];
        let mut chart = ChartBuilder::on(area)
            .margin_right(MARGIN)
            .margin_bottom(6)
            .margin_left(10)
            .x_label_area_size(38)
            .y_label_area_size(52)
            .build_cartesian_2d(x, y)?;
        if self.real_cores() < self.most_threads {
            chart.draw_series([Rectangle::new(shade, SHADE.filled())])?;
        }
        (chart.configure_mesh())
            .x_desc(if self.kind == Kind::Forecast { "cores" } else { "threads" })
            .y_desc(match self.kind {
                Kind::Efficiency => "speedup for each thread, %",
                _ if self.report.command.is_some() => "speedup over one thread",
                _ => "speedup over serial code",
            })
            .x_labels(x_ticks)
            .y_labels(y_ticks)
            .x_label_formatter(&|&x| label(x, log_x, true))
            .y_label_formatter(&|&y| label(y, log_y, false))
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(font(12, INK))
            .draw()?;
        Ok(chart)
    }
}

fn label(position: f64, is_logarithmic: bool, whole_only: bool) -> String {
    let is_whole = (position - position.round()).abs() < 1e-6;
    match is_logarithmic {
        true if is_whole && position < -0.5 => format!("1/{}", (-position.round()).exp2()),
        true if is_whole => position.round().exp2().to_string(),
        false if is_whole || !whole_only => ((position * 100.0).round() / 100.0).to_string(),
        _ => String::new(),
    }
}
