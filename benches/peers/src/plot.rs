//! A whole table as one picture: a bar for each row, from the worst ratio to the best.

use std::{error::Error, path::Path};

use plotters::prelude::*;

const WIN: RGBColor = RGBColor(0x00, 0x72, 0xb2);
const LOSS: RGBColor = RGBColor(0xe6, 0x9f, 0x00);

/// The axis spans these powers of two. A bar that passes an end is cut off there.
const POWERS: [i32; 2] = [-3, 5];

/// Draws `ratios`, each a peer's time over nearfork's, as an SVG file.
pub fn draw(path: &Path, title: &str, ratios: &[f64]) -> Result<(), Box<dyn Error>> {
    let [low, high] = POWERS.map(f64::from);
    let mut heights: Vec<_> = ratios.iter().map(|ratio| ratio.log2().clamp(low, high)).collect();
    heights.sort_by(f64::total_cmp);
    let page = SVGBackend::new(path, (880, 300)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .caption(format!("{title}: {} rows, from worst to best", ratios.len()), ("sans-serif", 20))
        .margin(12)
        .y_label_area_size(60)
        .build_cartesian_2d(0..heights.len(), low..high)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(("sans-serif", 14))
        .y_labels((high - low) as usize + 1)
        .y_label_formatter(&|power| power.exp2().to_string())
        .y_desc("The peer's time over nearfork's")
        .draw()?;
    chart.draw_series(heights.iter().enumerate().map(|(place, &height)| {
        let colour = if height < 0.0 { LOSS } else { WIN };
        Rectangle::new([(place, 0.0), (place + 1, height)], colour.filled())
    }))?;
    Ok(page.present()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_gets_a_bar_in_the_colour_of_its_outcome() {
        let path = std::env::temp_dir().join(format!("peers-plot-{}.svg", std::process::id()));
        draw(&path, "suite", &[2.0, 0.5, 1000.0]).unwrap();
        let picture = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        assert_eq!(["#0072B2", "#E69F00"].map(|colour| picture.matches(colour).count()), [2, 1]);
    }
}
