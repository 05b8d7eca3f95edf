//! image's parallel pixel loops on a picture large enough to be shared among threads.

use image::{Rgb, RgbImage};
use rayon::prelude::*;

fn colour(x: u32, y: u32) -> Rgb<u8> {
    Rgb([x as u8, y as u8, (x ^ y) as u8])
}

#[test]
fn pixels_keep_their_places() {
    let serial = RgbImage::from_fn(641, 479, colour);
    assert!(RgbImage::from_par_fn(641, 479, colour) == serial);
    let pixels: Vec<_> = serial.par_enumerate_pixels().collect();
    assert!(pixels.into_iter().eq(serial.enumerate_pixels()));

    let mut turned = RgbImage::new(641, 479);
    turned.par_pixels_mut().zip(serial.par_pixels().rev()).for_each(|(to, from)| *to = *from);
    assert!(turned == image::imageops::rotate180(&serial));
}
