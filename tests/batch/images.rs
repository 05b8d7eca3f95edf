//! The image steps against their definition.

use crate::support::pools::on_each_pool;
use crate::{lent, message};
use ndarray::{Array3, Array4, ShapeBuilder, indices, s};
use nearfork::batch::{ImageSteps, Loader, Plan, RowRng};
use std::collections::BTreeSet;

#[test]
fn every_result_is_a_crop_and_every_crop_occurs() {
    // The second case has crops that lie wholly in the padding, and the last is done in bands.
    for (size @ (lines, line, channels), height, width, padding) in [
        ((3, 4, 3), 3, 4, 1),
        ((3, 4, 1), 1, 1, 2),
        ((3, 4, 4), 4, 6, 1),
        ((3, 4, 2), 2, 4, 0),
        ((3, 170, 2), 7, 175, 3),
    ] {
        let image = Array3::from_shape_fn(size, |(y, x, c)| (1 + 50 * y + 10 * x + c) as u8);
        let (mean, deviation) =
            (&[0.5, 0.1, 0.9, 0.0][..channels], &[0.2, 0.3, 1.0, 2.0][..channels]);
        let mut padded = Array3::zeros((lines + 2 * padding, line + 2 * padding, channels));
        padded.slice_mut(s![padding..padding + lines, padding..padding + line, ..]).assign(&image);
        let mut expected = BTreeSet::new();
        let (tall, wide, _) = padded.dim();
        for (y, x, flip) in indices((tall - height + 1, wide - width + 1, 2)) {
            let crop = padded.slice(s![y..y + height, x..x + width;[1, -1][flip], ..]);
            expected.insert(Vec::from_iter(
                crop.permuted_axes([2, 0, 1]).iter().map(|&it| i32::from(it)),
            ));
        }

        let steps = ImageSteps::new().random_crop(height, width, padding).flip(0.5);
        let copies = image.broadcast((600, lines, line, channels)).unwrap();
        let loader = Loader::images(copies, &steps.normalize(mean, deviation)).unwrap();
        let mut found = BTreeSet::new();
        for batch in lent(&loader, Plan::new(0..600, 32).unwrap().epoch(0)) {
            for result in batch.features.outer_iter() {
                assert_eq!(result.dim(), (channels, height, width));
                found.insert(Vec::from_iter(result.indexed_iter().map(|((c, _, _), cell)| {
                    let byte = (cell * deviation[c] + mean[c]) * 255.0;
                    assert!((byte - byte.round()).abs() < 1e-3);
                    byte.round() as i32
                })));
            }
        }
        assert_eq!(found, expected);
    }
}

#[test]
fn any_layout_and_pool_give_the_same_batches() {
    let byte = |(n, y, x, c)| (n * 31 + y * 17 + x * 5 + c * 83) as u8;
    let steps = ImageSteps::new().random_crop(9, 20, 3).flip(0.5);
    let [by_rows, by_columns] = [false, true].map(|f| {
        Loader::images(Array4::from_shape_fn((20, 9, 21, 3).set_f(f), byte), &steps).unwrap()
    });
    let plan = Plan::new(0..20, 3).unwrap().shuffle(4);
    let expected = lent(&by_rows, plan.epoch(0));
    on_each_pool(&|| assert_eq!(lent(&by_columns, plan.epoch(0)), expected));
}

#[test]
fn without_steps_bytes_are_scaled_and_channels_go_first() {
    let images =
        Array4::from_shape_fn((2, 5, 7, 3), |(n, y, x, c)| (n * 105 + y * 21 + x * 3 + c) as u8);
    let loader = Loader::images(images.view(), &ImageSteps::new()).unwrap();
    let found = &lent(&loader, Plan::new(0..2, 2).unwrap().epoch(0))[0].features;
    let expected = images.mapv(|byte| f32::from(byte) / 255.0).permuted_axes([0, 3, 1, 2]);
    assert!((found - expected).iter().all(|gap| gap.abs() < 1e-6));
}

fn pattern(height: usize, width: usize, channels: usize) -> Array3<u8> {
    let byte = |(y, x, c)| (y * y * 13 + x * 37 + x * y * 5 + c * 90) as u8;
    Array3::from_shape_fn((height, width, channels), byte)
}

/// The result of `steps` as bytes again, by channel, line and pixel.
fn applied(steps: ImageSteps, image: &Array3<u8>) -> Array3<u8> {
    let result = steps.apply(image.view(), &mut RowRng::new(0, 0, 0)).unwrap();
    result.mapv(|cell| (cell * 255.0).round() as u8)
}

/// Pillow rounds between its two passes, so it may differ by one.
#[test]
fn resizing_agrees_with_pillow() {
    let taller = [
        19, 77, 145, 203, 31, 94, 170, 133, 59, 129, 182, 84, 105, 151, 135, 99, 137, 133, 93, 142,
        116, 71, 175, 130,
    ];
    let wider = [
        6, 32, 62, 93, 123, 153, 184, 178, 131, 58, 89, 126, 150, 142, 179, 136, 91, 84, 169, 108,
        102, 120, 78, 120, 163, 157, 96,
    ];
    let smaller = [58, 137, 144, 119, 124, 129];
    for (height, width, expected) in [(2, 3, &smaller[..]), (6, 4, &taller), (3, 9, &wider)] {
        let found = applied(ImageSteps::new().resize(height, width), &pattern(5, 7, 1));
        assert_eq!(found.dim(), (1, height, width));
        assert!(found.iter().zip(expected).all(|(a, &b)| a.abs_diff(b) <= 1), "{found}");
    }
}

#[test]
fn a_crop_of_a_resize_is_that_part_of_each_resized_channel() {
    for channels in 1..=5 {
        let (image, steps) = (pattern(30, 47, channels), || ImageSteps::new().resize_shorter(12));
        let cropped = applied(steps().center_crop(9, 10).flip(1.0), &image);
        for channel in 0..channels {
            let whole = applied(steps(), &image.slice(s![.., .., channel..=channel]).to_owned());
            assert_eq!(whole.dim(), (1, 12, 18));
            assert_eq!(cropped.slice(s![channel, .., ..]), whole.slice(s![0, 2..11, 4..14;-1]));
        }
    }
}

#[test]
fn one_image_gets_what_the_loader_gives_it() {
    // Some of these crops lie wholly in the padding.
    let steps = ImageSteps::new().resize(5, 8).random_crop(3, 4, 5).flip(0.5);
    let image = pattern(11, 6, 3);
    let loader = Loader::images(image.broadcast((99, 11, 6, 3)).unwrap(), &steps).unwrap();
    let batch = lent(&loader, Plan::new(0..99, 99).unwrap().seed(4).epoch(1)).remove(0);
    for (row, expected) in batch.features.outer_iter().enumerate() {
        assert_eq!(steps.apply(image.view(), &mut RowRng::new(4, 1, row)).unwrap(), expected);
    }
}

#[test]
fn bad_steps_are_named() {
    let (images, new) = (Array4::zeros((1, 4, 6, 3)), ImageSteps::new);
    for (steps, expected) in [
        (
            new().random_crop(7, 6, 1),
            "height of the crop is 7, but must be from 1 to that of the padded image, 6",
        ),
        (new().random_crop(4, 0, 0), "width of the crop is 0"),
        (new().random_crop(4, 4, usize::MAX), "the padding is"),
        (new().center_crop(5, 6), "height of the crop is 5"),
        (new().resize(4, 0), "side to resize to is 0"),
        (new().resize_shorter(usize::MAX), "must be from 1 to 65535"),
        (new().flip(1.5), "probability of a flip is 1.5"),
        (
            new().normalize(&[0.5], &[1.0; 3]),
            "mean is [0.5], but must be a finite number for each of 3",
        ),
        (new().normalize(&[0.5; 3], &[1.0, 0.0, 1.0]), "deviation is [1.0, 0.0, 1.0]"),
    ] {
        assert!(message(Loader::images(images.view(), &steps)).contains(expected), "{expected}");
    }
    assert!(message(Loader::images(Array4::zeros((1, 4, 0, 3)), &new())).contains("[4, 0, 3]"));
}
