//! One module for each subcommand.

mod diff;
mod info;
mod reduce;
mod stats;

use crate::console::Console;
use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each tensor's count, NaNs, infinities, zeros, min, max, mean, std and norm
    Stats(stats::Stats),
    /// Reduce one tensor over some or all axes, and print or save the result
    Reduce(reduce::Reduce),
    /// Compare two checkpoints tensor by tensor, across dtypes
    Diff(diff::Diff),
    /// Show the instruction set and threads in use
    Info,
}

impl Command {
    pub fn run(&self, console: &Console) -> Result<()> {
        match self {
            Command::Stats(stats) => stats.run(console),
            Command::Reduce(reduce) => reduce.run(console),
            Command::Diff(diff) => diff.run(console),
            Command::Info => info::run(console),
        }
    }
}
