#![doc = include_str!("engine.md")]

mod affinity;
mod driver;
mod erased;
mod pace;
mod piece;
mod portion;
mod position;
mod pull;
mod run;
mod sink;
mod stage;

pub(crate) use driver::{Portions, drive_indexed};
pub(crate) use pace::{Pace, Policy, Units};
pub use piece::Piece;
pub(crate) use portion::Portion;
pub(crate) use position::Position;
pub(crate) use position::order::{Leftmost, Rightmost};
pub(crate) use pull::{Adapt, Combine, PieceCallback, adapted, combined};
pub(crate) use run::{Private, Source, enter, fork, new_run, run};
pub(crate) use sink::{Sink, finished_as_it_is, is_over, then_drop, yield_after};
pub(crate) use stage::{ItemStage, Stage, StagedPiece, drive_staged, stage};
