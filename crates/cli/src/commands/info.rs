//! `axiswise info`.

use crate::console::Console;
use anyhow::Result;
use axiswise::{Context, Isa};
use std::io::Write;

pub fn run(console: &Console) -> Result<()> {
    let context = Context::global()?;
    let available: Vec<_> = Isa::available().map(Isa::name).collect();
    let mut out = console.stdout();
    writeln!(out, "version: {}", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "instruction set: {}", context.isa().name())?;
    writeln!(out, "available: {}", available.join(", "))?;
    writeln!(out, "threads: {}", context.threads())?;
    Ok(out.flush()?)
}
