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
#[allow(missing_docs)]
mod piece;
mod position;
mod sink;
mod stage;

pub(crate) use driver::run;
pub use driver::{drive_indexed, drive_portion};
pub use pace::Policy;
pub(crate) use piece::driven_as_piece;
pub use piece::{Piece, Portion};
pub(crate) use position::Leftmost;
pub use position::Position;
pub(crate) use position::order::Rightmost;
pub use sink::Sink;
pub(crate) use stage::{ItemStage, Stage, StagedPiece, drive_staged, stage};
