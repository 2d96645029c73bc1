//! Runs a plan on the CPU.
//!
//! [`expand`] and [`lower`] turn a pass into [`code`] for a register machine whose registers are
//! tiles in the first cache. [`pass`] picks what feeds it tiles: the elementwise driver, the
//! reduction driver through [`source`], or [`rows`], which keeps whole lanes in a tile.

mod code;
mod expand;
mod lanes;
mod link;
mod lower;
mod machine;
mod pass;
mod rows;
mod short;
mod source;
mod sweeps;
mod tasks;
mod tiles;

pub(super) use pass::Call;
pub(super) use tasks::Executable;
