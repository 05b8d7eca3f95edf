//! Parallel iterators over the collections of `std::collections`.
//!
//! A `VecDeque` or `BinaryHeap` is divided where it lies. std gives no way to divide a map, a set
//! or a list, so the calling thread first lines up their items, or references to them, in a vector.
//! Every drain in this module does the same.

pub mod binary_heap;
pub mod btree_map;
pub mod btree_set;
pub mod hash_map;
pub mod hash_set;
pub mod linked_list;
pub mod vec_deque;
