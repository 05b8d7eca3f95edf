//! The loops that plans are made of. One macro holds their code for all three libraries.

use super::item::{Item, Ledger, concatenate, push, values};
use nearfork::iter::Either::{Left, Right};
use quickcheck::{Arbitrary, Gen};
use std::collections::{BTreeMap, LinkedList, VecDeque};
use std::num::Wrapping;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const PASSES: usize = 22;
pub const CONSUMERS: usize = 29;

pub type Loop = fn(&Step, &[u64], &Ledger, Visit<'_>) -> Vec<u64>;

pub const PASS: [Loop; 3] = [with_std::pass, with_rayon::pass, with_nearfork::pass];
pub const CONSUME: [Loop; 3] = [with_std::consume, with_rayon::consume, with_nearfork::consume];

/// One loop: which one, its arguments, and the indices at which it waits for a thief.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: usize,
    /// Both from 1 to 6.
    pub small: [usize; 2],
    /// Up to a little more than the input's length.
    pub large: usize,
    pub min_len: usize,
    pub max_len: usize,
    pub gates: [usize; 3],
}

impl Arbitrary for Step {
    fn arbitrary(g: &mut Gen) -> Self {
        let mut below = |limit| u32::arbitrary(g).reverse_bits() as usize % limit;
        Step {
            kind: below(PASSES * CONSUMERS),
            small: [1 + below(6), 1 + below(6)],
            large: below(220),
            min_len: [1, 1, 1, 2, 9][below(5)],
            max_len: [usize::MAX, usize::MAX, usize::MAX, 1, 7][below(5)],
            gates: [below(8), below(40), below(150)],
        }
    }
}

/// What a loop calls with each item's index as it leaves the source.
pub type Visit<'a> = &'a (dyn Fn(usize) + Sync);

macro_rules! loops {
    ($module:ident, [$($import:tt)*], $intersperse:ident, $fold:ident, $reduce:ident) => {
        mod $module {
            use super::*;
            use $($import)*;

            pub fn pass(step: &Step, input: &[u64], ledger: &Ledger, visit: Visit<'_>) -> Vec<u64> {
                let Step { small: [a, b], large, .. } = *step;
                let source = ledger.items(input.to_vec()).into_par_iter();
                let source = source.with_min_len(step.min_len).with_max_len(step.max_len);
                let source = source.inspect(|item| visit(item.index));
                let other = ledger.items(0..large as u64).into_par_iter();
                let pair = |(left, right): (Item, Item)| left.with(right.value);
                let numbered = |(index, item): (usize, Item)| item.with(index as u64);
                let copies = |item: Item| (0..item.value % 4).map(|n| item.clone().with(n)).collect();
                let copies: &(dyn Fn(Item) -> Vec<Item> + Sync) = &copies;
                let mark = |mark: &mut Item, item: Item| item.with(mark.value);
                let output: Vec<Item> = match step.kind % PASSES {
                    0 => source.skip(a).step_by(b).enumerate().map(numbered).collect(),
                    1 => source.rev().zip(other.skip(a)).map(pair).rev().collect(),
                    2 => other.take(a).chain(source).take(large).enumerate().map(numbered).collect(),
                    3 => source.interleave(other).skip(a).rev().step_by(b).collect(),
                    4 => source.chunks(a).rev().skip(b - 1).flatten_iter().collect(),
                    5 => source.filter(|item| !item.is_multiple_of(a + 1)).chain(other).collect(),
                    6 => source.take(large).flat_map(copies).map(|item| item.with(1)).collect(),
                    7 => {
                        let spaced = source.$intersperse(ledger.item(0, 7));
                        spaced.skip(a - 1).step_by(b).zip(other).map(pair).collect()
                    }
                    8 => {
                        let kept = |item: Item| (!item.is_multiple_of(b + 1)).then(|| item.with(2));
                        source.flat_map_iter(copies).filter_map(kept).collect()
                    }
                    9 => {
                        let runs = source.step_by(a).fold_with(Vec::new(), push);
                        runs.flatten().collect()
                    }
                    10 => {
                        let folded = source.fold_chunks_with(a, 0, |sum, item| item.with(sum).value);
                        other.zip(folded).map(|(item, sum)| item.with(sum)).collect()
                    }
                    11 => {
                        let marked = source.map_with(ledger.item(0, 3), mark).panic_fuse();
                        marked.update(|item| item.value = item.read() / 2).collect()
                    }
                    12 => {
                        let marked = source.map_init(|| ledger.item(0, 4), mark);
                        let paired = marked.zip_eq(ledger.items(input.to_vec())).map(pair);
                        paired.interleave_shortest(other).collect()
                    }
                    13 => {
                        let kept = ledger.items(0..large as u64);
                        let sources = (source, kept.par_iter().cloned(), input.par_iter().copied());
                        sources.into_par_iter().map(|(x, y, z)| pair((x, y)).with(z)).collect()
                    }
                    14 => {
                        // Without its first item, rayon's result may start with a separator.
                        let keep = |item: &Item| item.index == 0 || !item.is_multiple_of(3);
                        source.filter(keep).$intersperse(ledger.item(0, 7)).collect()
                    }
                    15 => {
                        let runs = source.by_exponential_blocks().$fold(Vec::new, push);
                        runs.flatten_iter().collect()
                    }
                    16 => {
                        let side = if large % 2 == 0 { Left(source) } else { Right(source.rev()) };
                        side.fold_chunks(b, Vec::new, push).rev().flatten_iter().collect()
                    }
                    17 => source.with_affinity().report_progress(drop).scan_inclusive(Item::plus),
                    18 => source.with_affinity().scan_exclusive(ledger.item(0, 5), Item::plus),
                    19 => source.flat_map_iter(|item| [item.clone().with(1), item]).collect(),
                    20 => {
                        let triples = source.rev().map(|item| [item.clone(), item.clone(), item]);
                        triples.flatten_iter().collect()
                    }
                    _ => {
                        let fixed = source.report_progress(drop).deterministic();
                        fixed.scan_exclusive(ledger.item(0, 5), Item::plus)
                    }
                };
                values(output)
            }

            pub fn consume(step: &Step, input: &[u64], ledger: &Ledger, visit: Visit<'_>) -> Vec<u64> {
                let Step { small: [a, b], large, .. } = *step;
                let source = ledger.items(input.to_vec()).into_par_iter();
                let source = source.with_min_len(step.min_len).with_max_len(step.max_len);
                let source = source.inspect(|item| visit(item.index));
                let is_rare = |item: &Item| item.is_multiple_of(a * b * 3);
                let is_common = |item: &Item| !item.is_multiple_of(a + 1);
                let twice = |item: Item| [item.clone(), item.with(3)];
                let index = |index: usize| index as u64;
                let place = |item: Item| vec![item.index as u64, item.value];
                let key = |item: &Item| item.read() % b as u64;
                let checked = |item: Item| (item.read() != large as u64).then_some(item);
                let try_push = |run, item| Some(push(run, checked(item)?));
                let try_join = |left, right| Some(concatenate(left, right));
                let all_or_none = |all: Option<Vec<Item>>| all.map_or(vec![u64::MAX], values);
                match step.kind % CONSUMERS {
                    0 => vec![source.filter(is_common).map(|item| item.value).sum()],
                    1 => vec![index(source.step_by(a).filter(is_common).count())],
                    2 => source.filter(is_common).min_by_key(key).map_or(vec![], place),
                    3 => source.rev().max_by_key(key).map_or(vec![], place),
                    4 => source.flat_map(twice).find_first(is_rare).map_or(vec![], place),
                    5 => source.flat_map(twice).find_last(is_rare).map_or(vec![], place),
                    6 => Vec::from_iter(source.skip(b).position_first(|x| is_rare(&x)).map(index)),
                    7 => source.rev().positions(|item| is_rare(&item)).map(index).collect(),
                    8 => vec![source.take(large).any(|item| is_rare(&item)).into()],
                    9 => values(source.chunks(b).reduce_with(concatenate).unwrap_or_default()),
                    10 => {
                        let (common, rest): (Vec<_>, Vec<_>) = source.partition(is_common);
                        values(concatenate(common, rest))
                    }
                    11 => {
                        let pairs = source.map(|item| (item.clone().with(5), item));
                        let (left, right): (Vec<_>, Vec<_>) = pairs.unzip();
                        values(concatenate(left, right))
                    }
                    12 => all_or_none(source.map(checked).collect()),
                    13 => {
                        let entries = source.map(|item| (key(&item), item));
                        values(entries.collect::<BTreeMap<_, _>>().into_values())
                    }
                    14 => values(source.map(|item| vec![item]).$reduce(Vec::new, concatenate)),
                    15 => {
                        let runs = source.try_fold(Vec::new, try_push);
                        all_or_none(runs.try_reduce(Vec::new, try_join))
                    }
                    16 => {
                        let runs = source.try_fold_with(Vec::new(), try_push);
                        all_or_none(runs.try_reduce_with(try_join).flatten())
                    }
                    17 => {
                        let total = AtomicU64::new(0);
                        source.for_each(|item| _ = total.fetch_add(item.read(), Relaxed));
                        vec![total.into_inner()]
                    }
                    18 => vec![source.map(checked).try_for_each(|x| x.map(drop)).is_some().into()],
                    19 => vec![source.map(|x| Wrapping(x.read() | 1)).product::<Wrapping<u64>>().0],
                    20 => Vec::from_iter(source.position_last(|item| is_rare(&item)).map(index)),
                    21 => vec![source.map(|item| item.read() / 500).cmp(vec![0; large]) as u64],
                    // Timing decides which items pass, but not how many, or whether all do.
                    22 => vec![index(source.skip_any(a).take_any(large / 2).count())],
                    23 => {
                        let kept = source.take_any_while(|item| item.read() != a as u64 * 7);
                        vec![(kept.map(checked).while_some().count() == input.len()).into()]
                    }
                    24 => vec![(source.skip_any_while(|item| !is_rare(item)).count() > 0).into()],
                    25 => {
                        let side = |item| if is_common(&item) { Left(item) } else { Right(item) };
                        let (common, rest): (LinkedList<_>, VecDeque<_>) = source.partition_map(side);
                        values(Vec::from_iter(common).into_iter().chain(rest))
                    }
                    26 => {
                        let kept = source.by_uniform_blocks(a * b).filter(is_common);
                        values(kept.collect_vec_list().into_iter().flatten())
                    }
                    27 => {
                        let (mut left, mut right) = (ledger.items(0..3), ledger.items(0..40));
                        source.map(|item| twice(item).into()).unzip_into_vecs(&mut left, &mut right);
                        values(concatenate(left, right))
                    }
                    _ => {
                        let text: String = source.map(|item| format!("{} ", item.read())).collect();
                        text.bytes().map(u64::from).collect()
                    }
                }
            }
        }
    };
}

loops!(with_nearfork, [nearfork::prelude::*], intersperse, fold, reduce);
loops!(with_rayon, [{crate::properties::serial::peer::BeyondRayon, rayon::prelude::*}], intersperse, fold, reduce);
// std has other uses for these three names.
loops!(with_std, [crate::properties::serial::*], separated_by, fold_from, reduce_from);
