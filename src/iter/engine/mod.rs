//! What every parallel iterator is made of. None of it can be named outside the crate.
//!
//! | Part | Job |
//! |---|---|
//! | [`Piece`], [`Portion`] | Owned, divisible input that turns into a std iterator. |
//! | [`Stage`] | An element-wise adaptor: iterator in, iterator out. |
//! | [`Sink`] | Consumes blocks of items, and merges what thieves made of theirs. |
//! | [`driver`] | The only code that splits. [`pace`] tells it where. |
//!
//! Every iterator can *push* its items into a sink, through `ParallelIterator::drive`. An indexed
//! one can also be *pulled* as a piece, which is what `zip` and its kin need.

mod affinity;
mod driver;
mod erased;
mod fixed;
mod pace;
mod piece;
mod position;
mod sink;
mod stage;

pub(crate) use driver::{drive_indexed, drive_portion, run};
pub(crate) use pace::Policy;
pub(crate) use piece::{Piece, Portion, driven_as_piece};
pub(crate) use position::order::Rightmost;
pub(crate) use position::{Leftmost, Position};
pub(crate) use sink::Sink;
pub(crate) use stage::{ItemStage, Stage, StagedPiece, drive_staged, stage};
