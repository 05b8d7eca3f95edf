//! The image steps against their definition.

use crate::support::pools::on_each_pool;
use crate::{lent, message};
use ndarray::{Array3, Array4, ShapeBuilder, indices, s};
use nearfork::batch::{ImageSteps, Loader, Plan};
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
