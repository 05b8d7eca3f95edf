//! Dividing rows between training and validation.

use super::Rows;
use crate::batch::error::{BatchError, Result};
use crate::batch::random::{Generator, Purpose};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::hash::Hash;
use std::iter::FusedIterator;
use std::ops::Range;

/// The training and validation rows of each fold in turn: see [`Rows::folds`] for an example.
#[derive(Clone, Debug)]
#[must_use]
pub struct Folds {
    rows: Rows,
    /// The fold that validates on each chosen row.
    folds: Vec<usize>,
    remaining: Range<usize>,
}

/// The chosen rows' classes or groups, numbered as they first appear.
struct Kinds {
    of_row: Vec<usize>,
    sizes: Vec<usize>,
}

impl Kinds {
    fn new<K: Hash + Eq>(rows: &Rows, mut kind: impl FnMut(usize) -> K) -> Self {
        let (mut numbers, mut sizes) = (HashMap::new(), Vec::new());
        let number = |row| {
            let number = *numbers.entry(kind(row)).or_insert(sizes.len());
            sizes.resize(numbers.len(), 0);
            sizes[number] += 1;
            number
        };
        Self { of_row: rows.iter().map(number).collect(), sizes }
    }

    /// Gives each row a turn at random, from `next[kind]` on.
    fn turns(&self, mut next: Vec<usize>, generator: Generator) -> Vec<usize> {
        let mut turns = vec![0; self.of_row.len()];
        for place in generator.permutation(turns.len(), |place| place) {
            turns[place] = next[self.of_row[place]];
            next[self.of_row[place]] += 1;
        }
        turns
    }

    /// The kinds' numbers, greatest `key` first, and ties at random.
    fn ranked<K: Ord>(&self, seed: u64, key: impl Fn(usize) -> K) -> Vec<usize> {
        let generator = Generator::keyed(Purpose::Ties, [seed]);
        let mut kinds = generator.permutation(self.sizes.len(), |kind| kind);
        kinds.sort_by_key(|&kind| Reverse(key(kind)));
        kinds
    }
}

/// The `validation` fraction of `len`, to the nearest whole number.
fn share(len: usize, validation: f64) -> Result<usize> {
    let is_fraction = (0.0..=1.0).contains(&validation);
    BatchError::require(is_fraction, "validation fraction", validation, "from 0 to 1")?;
    Ok(((len as f64 * validation).round() as usize).min(len))
}

fn require_folds(folds: usize, most: usize, of_what: &str) -> Result<()> {
    let expected = format_args!("at least 2, and at most the number of {of_what}, {most}");
    BatchError::require((2..=most).contains(&folds), "number of folds", folds, expected)
}

fn generator(seed: u64) -> Generator {
    Generator::keyed(Purpose::Split, [seed])
}

/// Every part keeps the order of its rows, and a seed gives the same parts in every release. A
/// `class` or `group` function is called once for each chosen row, with its index in the data.
impl Rows {
    /// Splits at random into training and validation rows.
    ///
    /// The `validation` fraction of the rows is rounded to the nearest whole number. Copies of a
    /// repeated row may land on both sides: [`grouped_split`](Self::grouped_split) keeps them together.
    ///
    /// # Errors
    ///
    /// Unless `validation` is from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Rows;
    ///
    /// let (rest, test) = Rows::all(100).split(0.2, 7)?;
    /// let (train, validation) = rest.split(0.25, 7)?;
    /// assert_eq!((train.len(), validation.len(), test.len()), (60, 20, 20));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn split(&self, validation: f64, seed: u64) -> Result<(Self, Self)> {
        let held_out = share(self.len(), validation)?;
        Ok(self
            .parted(generator(seed).permutation(self.len(), |index| index < held_out).into_iter()))
    }

    /// Like [`split`](Self::split), but with each class's share of both parts right to within one row.
    ///
    /// # Errors
    ///
    /// Unless `validation` is from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Rows;
    ///
    /// let is_fraud = |row| row % 20 == 0;
    /// let (_, validation) = Rows::all(200).stratified_split(0.2, 7, is_fraud)?;
    /// assert_eq!((validation.len(), validation.iter().filter(|&row| is_fraud(row)).count()), (40, 2));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn stratified_split<K: Hash + Eq>(
        &self,
        validation: f64,
        seed: u64,
        class: impl FnMut(usize) -> K,
    ) -> Result<(Self, Self)> {
        let (held_out, classes) = (share(self.len(), validation)?, Kinds::new(self, class));
        let (all, scaled) =
            (self.len() as u128, |class: usize| classes.sizes[class] as u128 * held_out as u128);
        let mut quotas =
            Vec::from_iter((0..classes.sizes.len()).map(|it| (scaled(it) / all) as usize));
        let left_over = held_out - quotas.iter().sum::<usize>();
        for &class in &classes.ranked(seed, |class| scaled(class) % all)[..left_over] {
            quotas[class] += 1;
        }
        let turns = classes.turns(vec![0; quotas.len()], generator(seed));
        Ok(self
            .parted(turns.iter().zip(&classes.of_row).map(|(&turn, &class)| turn < quotas[class])))
    }

    /// Holds out the `validation` fraction of the groups, so that none has rows on both sides.
    ///
    /// Each side gets at least one group, unless the fraction is 0 or 1.
    ///
    /// # Errors
    ///
    /// Unless `validation` is from 0 to 1, or if there are too few groups for that.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Rows;
    ///
    /// let patient = |row| row / 10;
    /// let (train, validation) = Rows::all(100).grouped_split(0.3, 7, patient)?;
    /// assert!(train.iter().all(|a| validation.iter().all(|b| patient(a) != patient(b))));
    ///
    /// // The row as its own group keeps its copies together.
    /// let (_, validation) = Rows::from(vec![4, 9, 4, 9]).grouped_split(0.5, 7, |row| row)?;
    /// assert_eq!(validation.iter().min(), validation.iter().max());
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn grouped_split<K: Hash + Eq>(
        &self,
        validation: f64,
        seed: u64,
        group: impl FnMut(usize) -> K,
    ) -> Result<(Self, Self)> {
        let groups = Kinds::new(self, group);
        let count = groups.sizes.len();
        let mut held_out = share(count, validation)?;
        if 0.0 < validation && validation < 1.0 {
            // Groups are often few, such as hospitals, and rounding would leave a side empty.
            BatchError::require(count >= 2, "number of groups", count, "at least 2")?;
            held_out = held_out.clamp(1, count - 1);
        }
        let is_held_out = generator(seed).permutation(count, |index| index < held_out);
        Ok(self.parted(groups.of_row.iter().map(|&group| is_held_out[group])))
    }

    /// Deals the rows into `folds` at random. Each row validates in one; their sizes differ by one at most.
    ///
    /// # Errors
    ///
    /// If there are fewer than two folds, or more folds than rows.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Rows;
    ///
    /// for (train, validation) in Rows::all(50).folds(5, 7)? {
    ///     assert_eq!((train.len(), validation.len()), (40, 10));
    /// }
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn folds(&self, folds: usize, seed: u64) -> Result<Folds> {
        self.stratified_folds(folds, seed, |_| ())
    }

    /// Like [`folds`](Self::folds), but with each class spread evenly, to within one row.
    ///
    /// # Errors
    ///
    /// If there are fewer than two folds, or more folds than rows.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Rows;
    ///
    /// for (_, validation) in Rows::all(50).stratified_folds(5, 7, |row| row < 5)? {
    ///     assert_eq!(validation.iter().filter(|&row| row < 5).count(), 1);
    /// }
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn stratified_folds<K: Hash + Eq>(
        &self,
        folds: usize,
        seed: u64,
        class: impl FnMut(usize) -> K,
    ) -> Result<Folds> {
        require_folds(folds, self.len(), "rows")?;
        let classes = Kinds::new(self, class);
        // One deal runs through all classes, so that the folds' sizes are even too.
        let firsts =
            classes.sizes.iter().scan(0, |sum, size| Some(std::mem::replace(sum, *sum + size)));
        let turns = classes.turns(firsts.collect(), generator(seed));
        Ok(self.folded(folds, turns.into_iter().map(|turn| turn % folds).collect()))
    }

    /// Makes folds of whole groups. The largest group goes first, each to the fold with the fewest rows.
    ///
    /// # Errors
    ///
    /// If there are fewer than two folds, or more folds than groups.
    ///
    /// # Examples
    ///
    /// ```
    /// use nearfork::batch::Rows;
    ///
    /// let speakers = ["ann", "bo", "ann", "cy", "ann", "bo"];
    /// let mut folds = Rows::all(6).grouped_folds(2, 7, |row| speakers[row])?;
    /// assert_eq!(folds.next().unwrap().1, Rows::from(vec![0, 2, 4]));
    /// # Ok::<(), nearfork::batch::BatchError>(())
    /// ```
    pub fn grouped_folds<K: Hash + Eq>(
        &self,
        folds: usize,
        seed: u64,
        group: impl FnMut(usize) -> K,
    ) -> Result<Folds> {
        let groups = Kinds::new(self, group);
        require_folds(folds, groups.sizes.len(), "groups")?;
        let mut loads = BinaryHeap::from_iter((0..folds).map(|fold| Reverse((0, fold))));
        let mut of_group = vec![0; groups.sizes.len()];
        for group in groups.ranked(seed, |group| groups.sizes[group]) {
            let Reverse((load, fold)) = &mut *loads.peek_mut().expect("there are folds");
            (*load, of_group[group]) = (*load + groups.sizes[group], *fold);
        }
        Ok(self.folded(folds, groups.of_row.into_iter().map(|group| of_group[group]).collect()))
    }

    fn folded(&self, count: usize, folds: Vec<usize>) -> Folds {
        Folds { rows: self.clone(), folds, remaining: 0..count }
    }

    fn parted(&self, is_held_out: impl Iterator<Item = bool> + Clone) -> (Self, Self) {
        let held_out = is_held_out.clone().filter(|&it| it).count();
        let mut parts = [self.len() - held_out, held_out].map(Vec::with_capacity);
        for (row, is_held_out) in self.iter().zip(is_held_out) {
            parts[usize::from(is_held_out)].push(row);
        }
        parts.map(Self::from).into()
    }
}

impl Iterator for Folds {
    type Item = (Rows, Rows);

    fn next(&mut self) -> Option<(Rows, Rows)> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<(Rows, Rows)> {
        let fold = self.remaining.nth(skipped)?;
        Some(self.rows.parted(self.folds.iter().map(|&it| it == fold)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.remaining.size_hint()
    }
}

impl ExactSizeIterator for Folds {}

impl FusedIterator for Folds {}
