//! Everything that a loop can be collected into, or can extend.

use super::lib::iter::{Either, FromParallelIterator as Collects, ParallelExtend as Extends};
use super::lib::prelude::*;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::sync::Arc;

implements! {
    [T: Send, O: Ord + Send, H: Eq + Hash + Send, S: BuildHasher + Default + Send] {
        Vec<T>: [Collects<T> + Extends<T>];
        VecDeque<T>: [Collects<T> + Extends<T>];
        LinkedList<T>: [Collects<T> + Extends<T>];
        BinaryHeap<O>: [Collects<O> + Extends<O>];
        BTreeSet<O>: [Collects<O> + Extends<O>];
        BTreeMap<O, T>: [Collects<(O, T)> + Extends<(O, T)>];
        HashSet<H, S>: [Collects<H>];
        HashMap<H, T, S>: [Collects<(H, T)>];
        Box<[T]>: [Collects<T>];
        Rc<[T]>: [Collects<T>];
        Arc<[T]>: [Collects<T>];
        (): [Collects<()> + Extends<()>];
    }
    [T: Send, H: Eq + Hash + Send, S: BuildHasher + Send] {
        HashSet<H, S>: [Extends<H>];
        HashMap<H, T, S>: [Extends<(H, T)>];
    }
    [
        'a, T: 'a + Copy + Send + Sync, O: 'a + Copy + Ord + Send + Sync,
        H: 'a + Copy + Eq + Hash + Send + Sync, S: BuildHasher + Send
    ] {
        Vec<T>: [Extends<&'a T>];
        VecDeque<T>: [Extends<&'a T>];
        LinkedList<T>: [Extends<&'a T>];
        BinaryHeap<O>: [Extends<&'a O>];
        BTreeSet<O>: [Extends<&'a O>];
        BTreeMap<O, T>: [Extends<(&'a O, &'a T)>];
        HashSet<H, S>: [Extends<&'a H>];
        HashMap<H, T, S>: [Extends<(&'a H, &'a T)>];
    }
    [T: Send, E: Send, C: Collects<T>] {
        Option<C>: [Collects<Option<T>>];
        Result<C, E>: [Collects<Result<T, E>>];
    }
    ['a, T: Send, C: ToOwned<Owned: Collects<T>> + ?Sized] { Cow<'a, C>: [Collects<T>]; }
    [L: Send, R: Send, A: Send + Collects<L>, B: Send + Collects<R>] {
        (A, B): [Collects<(L, R)> + Collects<Either<L, R>>];
    }
    [L: Send, R: Send, A: Send + Extends<L>, B: Send + Extends<R>] {
        (A, B): [Extends<(L, R)> + Extends<Either<L, R>>];
    }
    [T: Send, A: Extends<T>, B: Extends<T>] { Either<A, B>: [Extends<T>]; }
}

macro_rules! text {
    ($($target:ty: $bounds:ident: $($item:ty),*;)*) => {
        implements! {['a] {$($($target: [$bounds<$item>];)*)*}}
    };
}

text! {
    String: Collects: char, &'a char, &'a str, String, Box<str>, Cow<'a, str>;
    String: Extends: char, &'a char, &'a str, String, Box<str>, Cow<'a, str>;
    Box<str>: Collects: char, &'a char, &'a str, String, Box<str>, Cow<'a, str>;
    OsString: Collects: &'a OsStr, OsString, Cow<'a, OsStr>;
    OsString: Extends: &'a OsStr, OsString, Cow<'a, OsStr>;
}

/// Another crate's collection.
#[derive(Debug, Default)]
pub struct Tally(usize);

impl<T: Send> Extends<T> for Tally {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, items: I) {
        self.0 += items.into_par_iter().count();
    }
}

impl<T: Send> Collects<T> for Tally {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(items: I) -> Self {
        Self(items.into_par_iter().count())
    }
}
