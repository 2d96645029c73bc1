//! Runs a routine that rewrites each lane along one axis: a scan or a row operation.
//!
//! A [`sheet`] is the axis and one other loop, and stages its tiles. The [`schedule`] cuts sheets
//! into tiles and tasks, and the [`driver`] runs those.

mod driver;
mod job;
mod prefetch;
mod schedule;
mod sheet;
mod small;
mod staging;

pub(crate) use job::{Job, check_shape};
