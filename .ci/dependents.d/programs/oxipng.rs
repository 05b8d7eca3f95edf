//! oxipng spawns its trials and yields until they have started. Its own tests are not published.

use oxipng::{BitDepth, ColorType, Options, RawImage};
use rayon::prelude::*;

fn optimized(side: u32, seed: u32) -> Vec<u8> {
    let bytes = (0..side * side * 3).map(|i| ((i / 3 % side * seed + i % 3) % 7 * 30) as u8);
    let colours = ColorType::RGB { transparent_color: None };
    let image = RawImage::new(side, side, colours, BitDepth::Eight, bytes.collect()).unwrap();
    image.create_optimized_png(&Options::default()).unwrap()
}

#[test]
fn the_file_does_not_depend_on_the_pool() {
    let outside = optimized(96, 3);
    assert!(outside.starts_with(b"\x89PNG"));
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| optimized(96, 3)), outside);
    }
}

/// The loop of oxipng's own command.
#[test]
fn a_folder_of_icons() {
    let kinds: Vec<_> = (0..7).map(|seed| optimized(4, seed)).collect();
    let icons: Vec<_> = (0..2000).into_par_iter().map(|seed| optimized(4, seed % 7)).collect();
    assert!(icons.iter().eq(kinds.iter().cycle().take(2000)));
}
