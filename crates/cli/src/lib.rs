//! The `axiswise` command as a library, so that the Python package can install it too.

mod commands;
mod console;
#[doc(hidden)]
pub mod files;
mod inputs;
mod text;

use clap::Parser;
use commands::Command;
use console::Console;
use std::ffi::OsString;

/// Statistics and reductions of the tensors in .safetensors, .npy and .npz files.
#[derive(Parser)]
#[command(name = "axiswise", bin_name = "axiswise", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

/// Runs the command on `args`, the first of which is the program's name, and returns its exit
/// status: 0 on success, 1 if anything could not be read, computed or written, 2 for bad usage.
///
/// ```
/// assert_eq!(axiswise_cli::run(["axiswise", "info"].map(Into::into)), 0);
/// assert_eq!(axiswise_cli::run(["axiswise", "stats", "missing.npy"].map(Into::into)), 1);
/// ```
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    match Arguments::try_parse_from(args) {
        Ok(arguments) => {
            let console = Console::new();
            let outcome = arguments.command.run(&console);
            console.finish(outcome)
        }
        Err(usage) => {
            // Nothing is left to tell anyone if the message cannot be written.
            let _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
    }
}
