//! Reductions over any axes.

mod accumulator;
mod api;
mod areas;
mod call;
mod cuts;
mod deliver;
mod derived;
mod driver;
mod initial;
mod job;
mod loops;
mod number;
mod over;
mod place;
mod reduction;
mod schedule;
mod small;
mod source;
mod summary;
mod table;
mod tiling;
mod worker;

pub use accumulator::Accumulator;
pub(crate) use derived::check_asked_dtype;
pub(crate) use job::{Demand, Job, Sink, Source, Target, Window};
pub use over::Over;
pub use reduction::Reduction;
pub(crate) use source::{STAGING_PICOS, listed_rows};
pub use summary::{Summaries, Summary};
pub(crate) use tiling::runs_along;
