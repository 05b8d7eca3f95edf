//! Rayon's API for callers, listed by using it, and compiled against both libraries.
//!
//! `surface` knows its library only as `lib`. Most of it is never called: type-checking is the
//! test, and compiling it against rayon shows that the list itself is right. `own` pins down
//! what nearfork's own types promise besides.

#![allow(clippy::duplicate_mod)]

mod own;

#[path = "."]
mod with_nearfork {
    use nearfork as lib;
    pub mod surface;
}

#[path = "."]
mod with_rayon {
    use rayon as lib;
    pub mod surface;
}

#[test]
fn one_program_prints_the_same_with_either_library() {
    assert_eq!(with_nearfork::surface::program::run(), with_rayon::surface::program::run());
}
