//! A report as a picture: what was measured and, beside it, what is predicted for more cores.

use super::text::{count, figure, one_line};
use super::{Point, Report};
use plotters::coord::{Shift, types::RangedCoordf64};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::{collections::BTreeSet, ops::RangeInclusive};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: i32 = 760;
const MARGIN: i32 = 16;
const HEADER_HEIGHT: i32 = 58;
const PANEL_HEIGHT: i32 = 330;
const LINE_HEIGHT: i32 = 22;

const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const GREY: RGBColor = RGBColor(0x66, 0x66, 0x66);
const GRID: RGBColor = RGBColor(0xe6, 0xe6, 0xe6);
const BAND: RGBColor = RGBColor(0xb5, 0xd6, 0xec);

/// Okabe and Ito's, which stay distinct with every common colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x00, 0x00),
];

/// An entry of the legend.
enum Key {
    Curve(RGBColor),
    Ideal,
    Band,
    Beyond,
}

/// One pair of axes. Both are linear, or both logarithmic.
struct Panel {
    title: String,
    x_title: &'static str,
    most_threads: f64,
    is_logarithmic: bool,
}

impl Report {
    /// Draws the speedups over serial code as SVG, with their intervals, the ideal line and any
    /// predicted band. Needs the feature `plot`.
    ///
    /// The picture has its own white ground, so it reads the same on light and dark pages.
    pub fn to_svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("drawing into a string does not fail");
        svg
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let keys = self.keys();
        let legend_height = LINE_HEIGHT * keys.len().div_ceil(2) as i32;
        let warnings_height = LINE_HEIGHT * self.warnings.len() as i32;
        let height = HEADER_HEIGHT + PANEL_HEIGHT + legend_height + warnings_height + MARGIN / 2;
        let root = SVGBackend::with_string(svg, (WIDTH as u32, height as u32)).into_drawing_area();
        root.fill(&WHITE)?;
        let (header, rest) = root.split_vertically(HEADER_HEIGHT);
        let (body, rest) = rest.split_vertically(PANEL_HEIGHT);
        let (legend, footer) = rest.split_vertically(legend_height);

        let (scaling, rounds) = (self.scaling.name(), count(self.rounds, "round"));
        let method = format!("{}; {scaling} scaling, {rounds}", self.machine);
        write(&header, &self.name, (MARGIN, 22), WIDTH - 2 * MARGIN, 18, INK)?;
        write(&header, &method, (MARGIN, 45), WIDTH - 2 * MARGIN, 12, GREY)?;
        let panels = self.panels();
        for (panel, area) in panels.iter().zip(body.split_evenly((1, panels.len()))) {
            self.draw_panel(panel, &area)?;
        }
        draw_legend(&legend, &keys)?;
        for (line, warning) in (0..).zip(&self.warnings) {
            let at = (MARGIN, line * LINE_HEIGHT + LINE_HEIGHT / 2);
            write(&footer, &format!("Warning: {warning}."), at, WIDTH - 2 * MARGIN, 12, GREY)?;
        }
        root.present()
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        self.curves.iter().flat_map(|curve| &curve.points)
    }

    fn keys(&self) -> Vec<(Key, &str)> {
        let curves = self.curves.iter().zip(COLOURS.into_iter().cycle());
        let mut keys = Vec::from_iter(curves.map(|(curve, it)| (Key::Curve(it), &curve.name[..])));
        keys.push((Key::Ideal, "ideal"));
        if self.predictor().is_some() {
            keys.push((Key::Band, "prediction, ignoring memory bandwidth"));
        }
        if self.points().any(|point| point.beyond.is_some()) {
            keys.push((Key::Beyond, "past the physical cores or the quota"));
        }
        keys
    }

    fn panels(&self) -> Vec<Panel> {
        let measured = self.points().map(|point| point.threads).fold(2, usize::max);
        let mut panels = vec![Panel {
            title: "Measured, with 95% intervals".into(),
            x_title: "threads",
            most_threads: measured as f64,
            is_logarithmic: false,
        }];
        let profile = self.predictor().filter(|it| it.cores > 1);
        panels.extend(profile.map(|profile| Panel {
            title: format!("Predicted from a parallelism of {}", figure(profile.parallelism())),
            x_title: "cores",
            most_threads: profile.cores.max(measured) as f64,
            is_logarithmic: true,
        }));
        panels
    }

    /// The prediction by thread count: for this machine at the measured counts, or else for ideal
    /// cores. It becomes a speedup over the serial code by way of the measured one on one thread.
    fn band(&self, panel: &Panel) -> Option<Vec<(f64, (f64, f64))>> {
        let (points, profile) = (&self.curves.first()?.points, self.predictor()?);
        let alone = points.first()?.speedup.median;
        let scaled = |threads: usize, band: RangeInclusive<f64>| {
            (threads as f64, (band.start() * alone, band.end() * alone))
        };
        if !panel.is_logarithmic {
            return points
                .iter()
                .map(|it| Some(scaled(it.threads, self.prediction(it.threads)?)))
                .collect();
        }
        let count = |step| panel.most_threads.powf(f64::from(step) / 24.0).round() as usize;
        let counts = BTreeSet::from_iter((0..=24).map(count));
        Some(counts.into_iter().map(|cores| scaled(cores, profile.predict(cores))).collect())
    }

    fn draw_panel(&self, panel: &Panel, area: &Area<'_>) -> Drawn {
        let (most, band) = (panel.most_threads, self.band(panel).unwrap_or_default());
        let intervals = self.points().map(|point| (point.speedup.low, point.speedup.high));
        let extent = (intervals.chain(band.iter().map(|&(_, band)| band)))
            .fold((1.0, most), |(least, most), (low, high)| (low.min(least), high.max(most)));
        let mut chart = panel.draw_axes(area, extent)?;
        let at = |threads: f64, speedup: f64| (panel.scale(threads), panel.scale(speedup));

        if !band.is_empty() {
            let lower = band.iter().map(|&(n, (low, _))| at(n, low));
            let upper = band.iter().rev().map(|&(n, (_, high))| at(n, high));
            let outline = Vec::from_iter(lower.chain(upper));
            chart.draw_series([Polygon::new(outline, BAND.filled())])?;
        }
        chart.draw_series(DashedLineSeries::new(
            [at(1.0, 1.0), at(most, most)],
            5,
            4,
            GREY.into(),
        ))?;
        // The first curve goes on top.
        for (index, curve) in self.curves.iter().enumerate().rev() {
            let colour = COLOURS[index % COLOURS.len()];
            let middle = |point: &Point| at(point.threads as f64, point.speedup.median);
            let line = LineSeries::new(curve.points.iter().map(middle), colour.stroke_width(2));
            chart.draw_series(line)?;
            for point in &curve.points {
                let ends = [point.speedup.low, point.speedup.high];
                let ends = ends.map(|speedup| at(point.threads as f64, speedup));
                let cap = |end| EmptyElement::at(end) + PathElement::new([(-6, 0), (6, 0)], colour);
                chart.draw_series([PathElement::new(ends, colour)])?;
                chart.draw_series(ends.map(cap))?;
                let centre = if point.beyond.is_some() { WHITE } else { colour };
                chart.draw_series(dot(middle(point), colour, centre))?;
            }
        }
        Ok(())
    }
}

impl Panel {
    /// The limits keep an axis finite whatever a report has been edited to hold.
    fn scale(&self, value: f64) -> f64 {
        let value = if value > 1e-9 { value.min(1e9) } else { 1e-9 };
        if self.is_logarithmic { value.log2() } else { value }
    }

    fn label(&self, position: f64, whole_only: bool) -> String {
        let is_whole = (position - position.round()).abs() < 1e-6;
        match self.is_logarithmic {
            true if is_whole && position < -0.5 => format!("1/{}", (-position.round()).exp2()),
            true if is_whole => position.round().exp2().to_string(),
            false if is_whole || !whole_only => ((position * 100.0).round() / 100.0).to_string(),
            _ => String::new(),
        }
    }

    fn draw_axes<'a, 'b>(
        &self,
        area: &'a Area<'b>,
        (least, most): (f64, f64),
    ) -> Drawn<Chart<'a, 'b>> {
        let padded = |from: f64, to: f64| from - (to - from) * 0.05..to + (to - from) * 0.05;
        let x = padded(self.scale(1.0), self.scale(self.most_threads));
        let mut y = padded(self.scale(least), self.scale(most));
        if !self.is_logarithmic {
            y.start = 0.0;
        }
        // No more ticks than whole numbers, where only those are labelled.
        let ticks = |range: &std::ops::Range<f64>| ((range.end - range.start) as usize + 2).min(9);
        let (x_ticks, y_ticks) = (ticks(&x), if self.is_logarithmic { ticks(&y) + 2 } else { 8 });
        write(area, &self.title, (64, 12), area.dim_in_pixel().0 as i32 - 64, 13, INK)?;
        let mut chart = ChartBuilder::on(area)
            .margin_top(28)
            .margin_right(MARGIN)
            .margin_bottom(8)
            .margin_left(10)
            .x_label_area_size(40)
            .y_label_area_size(54)
            .build_cartesian_2d(x, y)?;
        (chart.configure_mesh())
            .x_desc(self.x_title)
            .y_desc("speedup over serial code")
            .x_labels(x_ticks)
            .y_labels(y_ticks)
            .x_label_formatter(&|&x| self.label(x, true))
            .y_label_formatter(&|&y| self.label(y, false))
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(font(13, INK))
            .draw()?;
        Ok(chart)
    }
}

fn draw_legend(area: &Area<'_>, keys: &[(Key, &str)]) -> Drawn {
    for (index, (key, name)) in (0..).zip(keys) {
        let (x, y) = (64 + index % 2 * WIDTH / 2, index / 2 * LINE_HEIGHT + LINE_HEIGHT / 2);
        let stroke =
            |from, to, style| area.draw(&PathElement::new([(x + from, y), (x + to, y)], style));
        let mark =
            |rim, centre| dot((x + 12, y), rim, centre).iter().try_for_each(|it| area.draw(it));
        match *key {
            Key::Curve(colour) => stroke(0, 24, colour.stroke_width(2)).and(mark(colour, colour)),
            Key::Ideal => [0, 9, 18].into_iter().try_for_each(|x| stroke(x, x + 5, GREY.into())),
            Key::Band => area.draw(&Rectangle::new([(x, y - 6), (x + 24, y + 6)], BAND.filled())),
            Key::Beyond => mark(GREY, WHITE),
        }?;
        write(area, name, (x + 32, y), WIDTH / 2 - 96, 12, INK)?;
    }
    Ok(())
}

fn dot<C: Copy>(at: C, rim: RGBColor, centre: RGBColor) -> [Circle<C, i32>; 2] {
    [Circle::new(at, 4, rim.filled()), Circle::new(at, 2, centre.filled())]
}

/// Plotters takes a line's height, and draws letters 1.24 times smaller.
fn font(pixels: i32, colour: RGBColor) -> TextStyle<'static> {
    ("sans-serif", f64::from(pixels) * 1.24).into_font().color(&colour)
}

/// Writes a line from its left end, cut short if it would probably be wider than `room`.
fn write(
    area: &Area<'_>,
    text: &str,
    at: (i32, i32),
    room: i32,
    pixels: i32,
    colour: RGBColor,
) -> Drawn {
    let (mut text, letters) = (one_line(text), (room * 7 / (pixels * 4)) as usize);
    if let Some((end, _)) = text.char_indices().nth(letters) {
        text.replace_range(end.., "…");
    }
    area.draw(&Text::new(text, at, font(pixels, colour).pos(Pos::new(HPos::Left, VPos::Center))))
}
