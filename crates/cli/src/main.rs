//! The `axiswise` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    axiswise_cli::run(std::env::args_os()).into()
}
