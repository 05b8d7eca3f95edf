//! A timeline, as a row for each thread.

use super::panel::{AMBER, AXIS_HEIGHT, BLUE, GREEN, GRID, INK, PALE_BLUE, PINK, RED};
use super::panel::{Area, Drawn, Key, Panel, rows};
use crate::speedup::text::{count, time, unit_for};
use crate::speedup::timeline::{Activity, Timeline, Track};
use plotters::prelude::*;
use std::collections::BTreeSet;

/// About one for each pixel, which bounds the picture's size whatever the number of events.
const COLUMNS: usize = 948;

const ACTIVITIES: [(Activity, RGBColor); 3] =
    [(Activity::Working, PALE_BLUE), (Activity::Searching, AMBER), (Activity::Asleep, GRID)];

fn steal_colour(distance: u8) -> RGBColor {
    *[GREEN, BLUE, INK, PINK].get(usize::from(distance)).unwrap_or(&RED)
}

impl Timeline {
    pub(super) fn panel(&self) -> Panel<'_> {
        let steals = self.tracks.iter().flat_map(|track| &track.steals);
        let distances = BTreeSet::from_iter(steals.map(|&(_, distance)| distance));
        let fills =
            ACTIVITIES.map(|(activity, colour)| (Key::Fill(colour), activity.name().into()));
        let ticks = (distances.into_iter())
            .map(|it| (Key::Tick(steal_colour(it)), format!("steal: {}", Track::place(it))));
        let part = match self.recorded_seconds < self.seconds {
            true => format!("The first {} of one", time(self.recorded_seconds)),
            false => "One".into(),
        };
        let (whole, threads) = (time(self.seconds), count(self.threads, "thread"));
        let row_height = if self.tracks.len() > 16 { 14 } else { 28 };
        Panel {
            title: format!(
                "{part} run of {whole} on {threads}, with {}",
                count(self.steals(), "steal")
            ),
            legend: fills.into_iter().chain(ticks).collect(),
            body_height: row_height * self.tracks.len() as i32 + AXIS_HEIGHT,
            body: Box::new(|area: &Area<'_>| self.draw(area)),
        }
    }

    fn draw(&self, area: &Area<'_>) -> Drawn {
        let end = if self.recorded_seconds > 1e-9 { self.recorded_seconds.min(1e9) } else { 1e-9 };
        let ((unit, scale), step) = (unit_for(end), end / COLUMNS as f64);
        let label = |seconds: &f64| format!("{} {unit}", (seconds * scale * 100.0).round() / 100.0);
        let names = Vec::from_iter(self.tracks.iter().map(|track| track.name.clone()));
        let mut chart = rows(area, &names, end, &label)?;
        for (row, track) in (0..).zip(&self.tracks) {
            let block = |from: usize, to: usize, (top, bottom): (f64, f64), colour: RGBColor| {
                let corner = |column, depth| (column as f64 * step, -f64::from(row) - depth);
                Rectangle::new([corner(from, top), corner(to, bottom)], colour.filled())
            };
            let mut left = 0;
            chart.draw_series(colours(track, end).chunk_by(PartialEq::eq).map(|run| {
                left += run.len();
                block(left - run.len(), left, (0.1, 0.85), run[0])
            }))?;
            let column = |at: f64| ((at / step) as usize).min(COLUMNS - 2);
            let ticks =
                BTreeSet::from_iter(track.steals.iter().map(|&(at, far)| (far, column(at))));
            let tick = |(far, column)| block(column, column + 2, (0.0, 0.45), steal_colour(far));
            chart.draw_series(ticks.into_iter().map(tick))?;
        }
        Ok(())
    }
}

/// For each column, the colour of what the thread did for longest in it.
fn colours(track: &Track, end: f64) -> Vec<RGBColor> {
    let mut shares = vec![[0.0; ACTIVITIES.len()]; COLUMNS];
    for (times, activity) in track.stretches(end) {
        let [from, to] = [times.start, times.end].map(|seconds| seconds / end * COLUMNS as f64);
        let columns = shares.iter_mut().enumerate().skip(from as usize);
        for (column, shares) in columns.take_while(|&(column, _)| (column as f64) < to) {
            shares[activity as usize] += to.min(column as f64 + 1.0) - from.max(column as f64);
        }
    }
    let longest = |shares: &[f64; 3]| {
        let by_share = shares.iter().zip(ACTIVITIES).max_by(|a, b| a.0.total_cmp(b.0));
        by_share.map_or(GRID, |(_, (_, colour))| colour)
    };
    shares.iter().map(longest).collect()
}
