#![doc = include_str!("engine.md")]

mod affinity;
mod driver;
mod erased;
mod hand;
mod history;
mod lap;
mod pace;
mod piece;
mod plan;
mod policy;
mod portion;
mod position;
mod pull;
mod run;
mod sink;
mod source;
mod sprint;
mod stage;

pub(crate) use driver::{Portions, drive_indexed};
pub(crate) use erased::enter;
pub(crate) use lap::Lap;
pub(crate) use pace::Pace;
pub use piece::Piece;
pub(crate) use piece::exact_iterator;
pub(crate) use policy::{Policy, Runs, Units};
pub(crate) use portion::Portion;
pub(crate) use position::Position;
pub(crate) use position::order::{Leftmost, Rightmost};
pub(crate) use pull::{Adapt, Combine, PieceCallback, adapt, adapted, combined};
pub(crate) use run::Run;
pub(crate) use sink::{Sink, Wants, finished_as_it_is, is_over, then_drop, yield_after};
pub(crate) use source::{Private, Source, run};
pub(crate) use stage::{ItemStage, Mapping, Stage, StagedPiece, drive_staged};
