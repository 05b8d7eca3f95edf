//! Adaptors of any parallel iterator. Most wrap the loop's sink and pass it on to their base, much
//! as rayon's wrap a consumer. `engine/engine.md` defines *sink*, *block*, *run* and *piece*.

mod chain;
mod declare;
mod either;
mod elementwise;
mod filter;
mod flat_map;
mod fold;
mod intersperse;
mod progress;
mod template;
mod unordered;

pub use chain::Chain;
pub(super) use declare::{adaptor, splits_as};
use declare::{runs_of_inner_sink, stage};
pub use elementwise::*;
pub use filter::{Filter, FilterMap};
pub use flat_map::{FlatMap, FlatMapIter, Flatten, FlattenIter};
pub use fold::{Fold, FoldWith, TryFold, TryFoldWith};
pub use intersperse::Intersperse;
pub use progress::ReportProgress;
pub(crate) use template::Template;
pub use unordered::{PanicFuse, SkipAny, SkipAnyWhile, TakeAny, TakeAnyWhile, WhileSome};
