//! Values whose drops are counted, and whose use can be made to panic.

use crate::support::drops::{Drops, Tracked};
use crate::support::panics::throw;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// The panic of a [`Ledger`] whose fuse has burnt down.
pub struct Blown;

/// What the items of one loop share.
#[derive(Clone, Default)]
pub struct Ledger {
    pub drops: Drops,
    /// The use that takes it from one to zero panics.
    fuse: Arc<AtomicIsize>,
}

impl Ledger {
    pub fn blowing_at(uses: isize) -> Self {
        Self { drops: Drops::default(), fuse: Arc::new(uses.into()) }
    }

    pub fn has_blown(&self) -> bool {
        self.fuse.load(Relaxed) <= 0
    }

    pub fn item(&self, index: usize, value: u64) -> Item {
        Item { index, value, ledger: self.drops.track(self.clone()) }
    }

    pub fn items(&self, values: impl IntoIterator<Item = u64>) -> Vec<Item> {
        values.into_iter().enumerate().map(|(index, value)| self.item(index, value)).collect()
    }
}

/// A value that knows where it came from.
pub struct Item {
    pub index: usize,
    pub value: u64,
    ledger: Tracked<Ledger>,
}

impl Item {
    /// The value, by a use that may panic.
    pub fn read(&self) -> u64 {
        if self.ledger.value.fuse.fetch_sub(1, Relaxed) == 1 {
            throw(Blown);
        }
        self.value
    }

    /// Neither commutative nor associative, so that any mistake in pairing shows.
    pub fn with(mut self, other: u64) -> Self {
        self.value = self.read().wrapping_mul(31).wrapping_add(other) % 1009;
        self
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.ledger.value.item(self.index, (self.read() + other.value) % 1009)
    }

    pub fn is_multiple_of(&self, divisor: usize) -> bool {
        self.read().is_multiple_of(divisor as u64)
    }
}

impl Clone for Item {
    fn clone(&self) -> Self {
        self.ledger.value.item(self.index, self.read())
    }
}

pub fn values(items: impl IntoIterator<Item = Item>) -> Vec<u64> {
    items.into_iter().map(|item| item.value).collect()
}

pub fn concatenate(mut left: Vec<Item>, mut right: Vec<Item>) -> Vec<Item> {
    right.first().map(Item::read);
    left.append(&mut right);
    left
}

pub fn push(run: Vec<Item>, item: Item) -> Vec<Item> {
    concatenate(run, vec![item])
}
