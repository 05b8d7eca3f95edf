//! Mounts the unit tests of rayon's iterators and slices on the stand-in, in modules named as they
//! expect.

use rayon::*;

#[path = "../src/iter"]
mod iter {
    pub use rayon::iter::{plumbing::*, *};
    use std::cmp::Ordering;
    use std::collections::LinkedList;
    mod test;
}

#[path = "../src/slice"]
mod slice {
    mod test;
}
