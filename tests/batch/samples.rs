//! Samples of any type, and collating them.

use crate::support::pools::{dawdle, on_each_pool};
use crate::{lent, message};
use ndarray::{Array1, Array2, array};
use nearfork::batch::{BatchError, Loader, Padding, Plan, stack};
use std::{error::Error, sync::Arc};

#[test]
fn samples_come_in_order_with_the_numbers_of_a_first_transform() {
    let plan = Plan::new(0..100, 7).unwrap().shuffle(1);
    let arrays = Loader::gather(Array1::<u64>::zeros(100)).unwrap().augment(|mut row, random| {
        row[()] = random.next_u64();
        Ok(())
    });
    let expected = lent(&arrays.labels(Array1::from_iter(0..100)).unwrap(), plan.epoch(0));
    let sample = |row, random: &mut nearfork::batch::RowRng| Ok((dawdle(row), random.next_u64()).1);
    let loader = Loader::samples(100, sample, |samples| Ok(Array1::from(samples)));
    let loader = loader.labels(Array1::from_iter(0..100)).unwrap();
    on_each_pool(&|| {
        assert_eq!(lent(&loader, plan.epoch(0)), expected);
        assert!(loader.iter(plan.epoch(0)).unwrap().map(Result::unwrap).eq(expected.clone()));
    });
    let later = loader.augment(|row, random| {
        assert_ne!(row[()], random.next_u64());
        Ok(())
    });
    assert_eq!(lent(&later, plan.epoch(0)).len(), 15);
}

#[test]
fn a_failing_sample_or_collate_comes_in_its_place() {
    let loader = Loader::samples(
        50,
        |row, _| if [25, 27].contains(&dawdle(row)) { Err("torn".into()) } else { Ok(row) },
        |rows| if rows[0] == 30 { Err("odd".into()) } else { Ok(rows) },
    );
    let epoch = || Plan::new(0..50, 10).unwrap().epoch(0);
    on_each_pool(&|| {
        let outcomes = loader.iter(epoch()).unwrap().map(|it| it.err().map(|it| it.to_string()));
        let failures = [
            "a transform failed on row 25: torn",
            "the batch that starts with row 30 could not be made: odd",
        ];
        let [sample, collate] = failures.map(|it| Some(it.to_owned()));
        assert!(outcomes.eq([None, None, sample, collate, None]));

        let mut delivered = 0;
        let outcome = loader.try_each::<BatchError>(epoch(), |_| {
            delivered += 1;
            Ok(())
        });
        assert_eq!((delivered, &*message(outcome)), (2, failures[0]));
        let own = loader.try_each::<Box<dyn Error>>(epoch(), |_| Ok(_ = "x".parse::<u8>()?));
        assert!(own.unwrap_err().is::<std::num::ParseIntError>());
    });
    assert!(message(loader.iter(Plan::new(0..51, 1).unwrap().epoch(0))).starts_with("row 50"));
}

#[test]
fn the_loader_keeps_no_batch_of_the_users_type() {
    let token = Arc::new(());
    let loader = Loader::samples(20, |_, _| Ok(Arc::clone(&token)), Ok);
    loader.for_each(Plan::new(0..20, 3).unwrap().epoch(0), |_| ()).unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_token_cancels_between_samples() {
    on_each_pool(&|| {
        let token = nearfork::CancelToken::new();
        let loader = Loader::samples(1 << 40, |row, _| Ok((row == 30).then(|| token.cancel())), Ok);
        let epoch = Plan::new(0..1 << 40, 100).unwrap().epoch(0);
        assert!(token.run(|| loader.for_each(epoch, |_| ())).is_err());
    });
}

#[test]
fn padding_keeps_every_item_and_marks_it() {
    let sequences: [&[i32]; 4] = [&[1, 2], &[], &[3, -1, 5, 6, 7], &[8]];
    let plain = Padding::new(-1);
    for (padding, longest, width) in [
        (plain, 5, 5),
        (plain.truncate(2).unwrap(), 2, 2),
        (plain.multiple_of(4).unwrap(), 5, 8),
        (plain.truncate(9).unwrap().multiple_of(9).unwrap(), 5, 9),
    ] {
        for (padding, is_left) in [(padding, false), (padding.left(), true)] {
            let padded = padding.apply(&sequences);
            assert_eq!((padded.values.dim(), padded.mask.dim()), ((4, width), (4, width)));
            for ((row, column), &value) in padded.values.indexed_iter() {
                let own = &sequences[row][..sequences[row].len().min(longest)];
                let item = column.checked_sub(if is_left { width - own.len() } else { 0 });
                let item = item.and_then(|place| own.get(place).copied());
                let found = (value, padded.mask[[row, column]], padded.lengths[row]);
                assert_eq!(found, (item.unwrap_or(-1), item.is_some(), own.len()));
            }
        }
    }
    assert_eq!(plain.apply(&sequences[..0]).values.dim(), (0, 0));
    assert!(message(plain.truncate(0)).contains("truncate to is 0"));
    assert!(message(plain.multiple_of(0)).contains("pad to is 0"));
}

#[test]
fn stacking_takes_any_layout_and_names_a_misfit() {
    let square = array![[1, 2], [3, 4]];
    let stacked = stack(&[square.t(), square.view()]).unwrap();
    assert_eq!(stacked.as_slice().unwrap(), [1, 3, 2, 4, 1, 2, 3, 4]);
    let misfit = message(stack(&[square, Array2::zeros((1, 4))]));
    assert_eq!(misfit, "a row has the shape [1, 4], but others of its batch have [2, 2]");
    assert!(message(stack(&Vec::<Array1<u8>>::new())).contains("number of samples is 0"));
}
