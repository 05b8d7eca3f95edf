//! A report as pictures. Each is a [`Panel`], with its own title and legend.

mod curves;
mod panel;
mod threads;
mod time;

use super::Report;
use super::text::count;
use panel::{GREY, INK, LINE_HEIGHT, MARGIN, Panel, picture, write};

const WIDTH: i32 = 760;
const HEADER_HEIGHT: i32 = 58;

/// What the panels of a page fill.
const PAGE_WIDTH: i32 = 1080;

impl Report {
    /// Draws the speedups over serial code as SVG, with their intervals, the ideal line and any
    /// forecast. Needs the feature `plot`.
    ///
    /// The picture has its own white ground, so it reads the same on light and dark pages.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::{kernels::fib, kernels::fib_serial, speedup::Sweep};
    ///
    /// let report = Sweep::strong("fib", || 10, fib_serial, fib).rounds(1).run()?;
    /// assert!(report.to_svg().starts_with("<svg"));
    /// # Ok::<(), nearfork::speedup::SpeedupError>(())
    /// ```
    pub fn to_svg(&self) -> String {
        let panels = Vec::from_iter(
            [Some(self.speedup_panel()), self.forecast_panel()].into_iter().flatten(),
        );
        let heights = panels.iter().map(|panel| panel.height(WIDTH / panels.len() as i32));
        let body_height = heights.max().unwrap_or(0);
        let height = HEADER_HEIGHT + body_height + LINE_HEIGHT * self.warnings.len() as i32;
        picture(WIDTH, height + MARGIN / 2, |root| {
            let (header, rest) = root.split_vertically(HEADER_HEIGHT);
            let (body, footer) = rest.split_vertically(body_height);
            let (scaling, rounds) = (self.scaling.name(), count(self.rounds, "round"));
            let method = format!("{}; {scaling} scaling, {rounds}", self.machine);
            write(&header, &self.name, (MARGIN, 22), 18, INK)?;
            write(&header, &method, (MARGIN, 45), 12, GREY)?;
            for (panel, area) in panels.iter().zip(body.split_evenly((1, panels.len()))) {
                panel.draw(&area)?;
            }
            (0..).zip(&self.warnings).try_for_each(|(line, warning)| {
                let at = (MARGIN, line * LINE_HEIGHT + LINE_HEIGHT / 2);
                write(&footer, &format!("Warning: {warning}."), at, 12, GREY)
            })
        })
    }

    /// Each panel of the report's part of a page, as SVG.
    pub(super) fn panels(&self) -> Vec<String> {
        let small = [Some(self.speedup_panel()), self.efficiency_panel(), self.forecast_panel()];
        let wide = [self.time_panel(), self.timeline.as_ref().map(|timeline| timeline.panel())];
        let small = small.into_iter().flatten().map(|panel| (panel, PAGE_WIDTH / 3));
        let wide = wide.into_iter().flatten().map(|panel| (panel, PAGE_WIDTH));
        let svg = |(panel, width): (Panel<'_>, i32)| {
            picture(width, panel.height(width), |area| panel.draw(area))
        };
        small.chain(wide).map(svg).collect()
    }
}
