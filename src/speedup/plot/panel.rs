//! What all the pictures share: colours, lettering, and a frame with a title and a legend.

use crate::speedup::text::shortened;
use plotters::coord::{Shift, types::RangedCoordf64};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub(super) const MARGIN: i32 = 16;
pub(super) const LINE_HEIGHT: i32 = 20;
const TITLE_HEIGHT: i32 = 28;

pub(super) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub(super) const GREY: RGBColor = RGBColor(0x66, 0x66, 0x66);
pub(super) const GRID: RGBColor = RGBColor(0xe2, 0xe2, 0xe2);
pub(super) const PALE_BLUE: RGBColor = RGBColor(0xb5, 0xd6, 0xec);

// Okabe and Ito's, which stay distinct with every common colour blindness.
pub(super) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(super) const RED: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
pub(super) const GREEN: RGBColor = RGBColor(0x00, 0x9e, 0x73);
pub(super) const PINK: RGBColor = RGBColor(0xcc, 0x79, 0xa7);
pub(super) const AMBER: RGBColor = RGBColor(0xe6, 0x9f, 0x00);

/// How an entry of a legend is drawn.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Curve(RGBColor),
    Line(RGBColor),
    Dashes,
    Fill(RGBColor),
    Tick(RGBColor),
    HollowDot,
}

pub(super) struct Panel<'a> {
    pub(super) title: String,
    pub(super) legend: Vec<(Key, String)>,
    pub(super) body_height: i32,
    pub(super) body: Box<dyn Fn(&Area<'_>) -> Drawn + 'a>,
}

impl Panel<'_> {
    pub(super) fn height(&self, width: i32) -> i32 {
        let last_line = self.places(width).last().map_or(0, |(_, y)| y);
        TITLE_HEIGHT + self.body_height + last_line + LINE_HEIGHT
    }

    pub(super) fn draw(&self, area: &Area<'_>) -> Drawn {
        write(area, &self.title, (MARGIN, 12), 14, INK)?;
        let (body, legend) =
            area.split_vertically(TITLE_HEIGHT).1.split_vertically(self.body_height);
        (self.body)(&body)?;
        for ((key, name), (x, y)) in self.legend.iter().zip(self.places(width_of(area))) {
            key.draw(&legend, x, y)?;
            write(&legend, name, (x + 28, y), 12, INK)?;
        }
        Ok(())
    }

    /// Where each entry of the legend starts. They fill lines as words do.
    fn places(&self, width: i32) -> impl Iterator<Item = (i32, i32)> {
        self.legend.iter().scan((MARGIN, LINE_HEIGHT / 2), move |(x, y), (_, name)| {
            let room = 48 + 7 * name.chars().take(200).count() as i32;
            if *x > MARGIN && *x + room > width {
                (*x, *y) = (MARGIN, *y + LINE_HEIGHT);
            }
            *x += room;
            Some((*x - room, *y))
        })
    }
}

impl Key {
    fn draw(self, area: &Area<'_>, x: i32, y: i32) -> Drawn {
        let stroke =
            |from, to, style| area.draw(&PathElement::new([(x + from, y), (x + to, y)], style));
        let mark =
            |rim, centre| dot((x + 11, y), rim, centre).iter().try_for_each(|it| area.draw(it));
        let block = |from, to, colour: RGBColor| {
            area.draw(&Rectangle::new([(x + from, y - 6), (x + to, y + 6)], colour.filled()))
        };
        match self {
            Self::Curve(colour) => stroke(0, 22, colour.stroke_width(2)).and(mark(colour, colour)),
            Self::Line(colour) => stroke(0, 22, colour.stroke_width(2)),
            Self::Dashes => [0, 9, 18].into_iter().try_for_each(|x| stroke(x, x + 4, GREY.into())),
            Self::Fill(colour) => block(0, 22, colour),
            Self::Tick(colour) => block(18, 20, colour),
            Self::HollowDot => mark(GREY, WHITE),
        }
    }
}

/// Draws on a white ground, and returns the SVG.
pub(super) fn picture(width: i32, height: i32, draw: impl FnOnce(&Area<'_>) -> Drawn) -> String {
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
    let drawn = root.fill(&WHITE).and_then(|()| draw(&root)).and_then(|()| root.present());
    drawn.expect("drawing into a string does not fail");
    drop(root);
    svg
}

/// Draws an axis from zero to `end` under rows with these `names`. Row `i` lies between `-i` and
/// `-i - 1`.
pub(super) fn rows<'a, 'b>(
    area: &'a Area<'b>,
    names: &[String],
    end: f64,
    label: &dyn Fn(&f64) -> String,
) -> Drawn<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin_left(MARGIN + 84)
        .margin_right(2 * MARGIN)
        .x_label_area_size(AXIS_HEIGHT)
        .build_cartesian_2d(0.0..end, -(names.len().max(1) as f64)..0.0)?;
    (chart.configure_mesh())
        .disable_mesh()
        .x_label_formatter(label)
        .axis_style(GREY)
        .label_style(font(12, INK))
        .draw()?;
    for (row, name) in (0..).zip(names) {
        let y = chart.backend_coord(&(0.0, -0.5 - f64::from(row))).1 - area.get_base_pixel().1;
        write(area, &shortened(name, 12), (MARGIN, y), 12, INK)?;
    }
    Ok(chart)
}

/// What [`rows`] needs below them.
pub(super) const AXIS_HEIGHT: i32 = 28;

pub(super) fn dot<C: Copy>(at: C, rim: RGBColor, centre: RGBColor) -> [Circle<C, i32>; 2] {
    [Circle::new(at, 4, rim.filled()), Circle::new(at, 2, centre.filled())]
}

/// Plotters takes a line's height, and draws letters 1.24 times smaller.
pub(super) fn font(pixels: i32, colour: RGBColor) -> TextStyle<'static> {
    ("sans-serif", f64::from(pixels) * 1.24).into_font().color(&colour)
}

fn width_of(area: &Area<'_>) -> i32 {
    area.dim_in_pixel().0 as i32
}

/// Writes a line from its left end, cut short if it would probably pass the area's edge.
pub(super) fn write(
    area: &Area<'_>,
    text: &str,
    at: (i32, i32),
    pixels: i32,
    colour: RGBColor,
) -> Drawn {
    let text = shortened(text, ((width_of(area) - at.0).max(0) * 7 / (pixels * 4)) as usize);
    area.draw(&Text::new(text, at, font(pixels, colour).pos(Pos::new(HPos::Left, VPos::Center))))
}
