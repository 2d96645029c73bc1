//! Runs a plan on the CPU.
//!
//! [`expand`] and [`lower`] turn a pass into [`code`] for a register machine whose registers are
//! tiles in the first cache. [`way`] picks what feeds it tiles: a [`tiling`] of its own, or else
//! the [`elementwise`] driver or that of [`reductions`]. A thread remembers that choice as a
//! [`course`], so a call on tensors that lie as before plans nothing.

mod bound;
mod code;
mod course;
mod elementwise;
mod expand;
mod link;
mod lookout;
mod lower;
mod machine;
mod pass;
mod reductions;
mod repack;
mod sweeps;
mod tasks;
mod terms;
mod tiling;
mod way;

pub(super) use pass::Call;
pub(super) use tasks::Executable;
