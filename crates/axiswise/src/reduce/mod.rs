//! Reductions over any axes.

mod accumulator;
mod api;
mod call;
mod derived;
mod driver;
mod initial;
mod job;
mod over;
mod reduction;
mod schedule;
mod small;
mod source;
mod summary;
mod table;

pub use accumulator::Accumulator;
pub(crate) use derived::check_asked_dtype;
pub(crate) use job::{Demand, Job, Sink, Source, Target, Window};
pub use over::Over;
pub use reduction::Reduction;
pub(crate) use schedule::runs_along;
pub use summary::{Summaries, Summary};
