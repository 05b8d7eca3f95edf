//! The curves as a picture, with a panel for each workload.

use plotters::prelude::*;
use std::error::Error;
use std::path::Path;

const SCHEDULERS: [(&str, RGBColor); 2] =
    [("nearfork", RGBColor(0x00, 0x72, 0xb2)), ("baseline", RGBColor(0xe6, 0x9f, 0x00))];

/// A workload, and both schedulers' efficiency on each number of cores.
pub type Curve = (&'static str, Vec<[f64; 2]>);

pub fn draw(path: &Path, cores: &[usize], curves: &[Curve]) -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new(path, (880, 440)).into_drawing_area();
    page.fill(&WHITE)?;
    let panels = page.titled("Simulated efficiency, by cores", ("sans-serif", 20))?;
    let name_of = |place: &usize| cores.get(*place).map_or(String::new(), usize::to_string);
    for (place, (area, (name, points))) in
        panels.split_evenly((2, 4)).iter().zip(curves).enumerate()
    {
        let mut chart = ChartBuilder::on(area)
            .caption(name, ("sans-serif", 16))
            .margin(12)
            .x_label_area_size(20)
            .y_label_area_size(28)
            .build_cartesian_2d(0..cores.len().max(2) - 1, 0.0..1.0)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .y_labels(6)
            .x_label_formatter(&name_of)
            .draw()?;
        for (which, (label, colour)) in SCHEDULERS.into_iter().enumerate().rev() {
            let (line, pen) =
                (points.iter().map(|it| it[which]).enumerate(), colour.stroke_width(2));
            let key = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], pen);
            chart.draw_series(LineSeries::new(line, pen))?.label(label).legend(key);
        }
        if place == 0 {
            chart.configure_series_labels().position(SeriesLabelPosition::LowerLeft).draw()?;
        }
    }
    Ok(page.present()?)
}
