//! Iterators and consumers that other crates write.

mod consumers;
mod foreign;
mod lies;
mod mixing;
