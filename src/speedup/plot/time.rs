//! Where the threads' time went, as a bar for each count.

use super::panel::{AMBER, AXIS_HEIGHT, Area, GRID, Key, PALE_BLUE, PINK, Panel, rows};
use crate::speedup::{Point, Report, text::threads_cell};
use plotters::prelude::*;

const ROW_HEIGHT: i32 = 24;

const PARTS: [(RGBColor, &str); 4] = [
    (PALE_BLUE, "useful work"),
    (AMBER, "overhead: extra steps, even on one thread"),
    (GRID, "idle: nothing to run"),
    (PINK, "inflation: the same work ran slower"),
];

impl Report {
    pub(super) fn time_panel(&self) -> Option<Panel<'_>> {
        let bar = |point: &Point| {
            let [overhead, idle, inflation] = point.lost_shares()?;
            let name = format!("on {}", threads_cell(point));
            Some((name, [1.0 - overhead - idle - inflation, overhead, idle, inflation]))
        };
        let (names, bars): (Vec<_>, Vec<_>) = self.points().iter().filter_map(bar).unzip();
        let is_beyond = self.points().iter().any(|point| point.beyond.is_some());
        let mark = if is_beyond { " (* is past this machine's cores)" } else { "" };
        (!bars.is_empty()).then(|| Panel {
            title: format!("Where the threads' time went{mark}"),
            legend: PARTS.map(|(colour, name)| (Key::Fill(colour), name.into())).into(),
            body_height: ROW_HEIGHT * bars.len() as i32 + AXIS_HEIGHT,
            body: Box::new(move |area: &Area<'_>| {
                let mut chart = rows(area, &names, 100.0, &|percent| format!("{percent:.0}%"))?;
                for (row, shares) in (0..).zip(&bars) {
                    let (top, mut left) = (-f64::from(row), 0.0);
                    chart.draw_series(shares.iter().zip(PARTS).map(|(share, (colour, _))| {
                        let from = left;
                        left += share * 100.0;
                        Rectangle::new([(from, top - 0.1), (left, top - 0.85)], colour.filled())
                    }))?;
                }
                Ok(())
            }),
        })
    }
}
