//! Collecting into strings: each run builds a part, and the parts are joined once at the end.

use super::{FromParallelIterator, ParallelExtend, extended};
use crate::iter::{IntoParallelIterator, ParallelIterator};
use std::borrow::Cow;
use std::ffi::{OsStr, OsString};

macro_rules! text {
    ($type:ident, joined by $join:ident, $($($life:lifetime)? [$item:ty])*) => {$(
        impl<$($life)?> ParallelExtend<$item> for $type {
            fn par_extend<I: IntoParallelIterator<Item = $item>>(&mut self, par_iter: I) {
                let parts = par_iter.into_par_iter().fold($type::new, |mut part, item| {
                    part.extend([item]);
                    part
                });
                $join(self, parts.collect());
            }
        }

        impl<$($life)?> FromParallelIterator<$item> for $type {
            fn from_par_iter<I: IntoParallelIterator<Item = $item>>(par_iter: I) -> Self {
                extended(par_iter)
            }
        }
    )*};
}

text!(
    String, joined by join_strings,
    [char] 'a[&'a char] 'a[&'a str] [String] [Box<str>] 'a[Cow<'a, str>]
);
text!(OsString, joined by join_os_strings, 'a[&'a OsStr] [OsString] 'a[Cow<'a, OsStr>]);

macro_rules! boxed_text {
    ($($($life:lifetime)? [$item:ty])*) => {$(
        impl<$($life)?> FromParallelIterator<$item> for Box<str> {
            fn from_par_iter<I: IntoParallelIterator<Item = $item>>(par_iter: I) -> Self {
                String::from_par_iter(par_iter).into()
            }
        }
    )*};
}

boxed_text!([char] 'a[&'a char] 'a[&'a str] [String] [Box<str>] 'a[Cow<'a, str>]);

fn join_strings(all: &mut String, parts: Vec<String>) {
    let mut parts = parts.into_iter();
    if all.capacity() == 0 {
        *all = parts.next().unwrap_or_default();
    }
    all.reserve(parts.as_slice().iter().map(String::len).sum());
    all.extend(parts);
}

fn join_os_strings(all: &mut OsString, parts: Vec<OsString>) {
    all.reserve(parts.iter().map(|part| part.len()).sum());
    all.extend(parts);
}
