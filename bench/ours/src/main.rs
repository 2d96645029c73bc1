//! The scoreboard's worker for axiswise's Rust API.

mod entry;
mod families;
mod fused;
mod scratch;

use axiswise::Context;
use entry::Entry;
use protocol::{Result, absent};

fn main() -> Result {
    let ctx = Context::global()?;
    let isa = ctx.isa().to_string();
    let facts = [("version", env!("CARGO_PKG_VERSION")), ("instruction set", &isa)];
    protocol::serve(&facts, |case, calls| {
        let entry = Entry { ctx, case, calls };
        match case.family.as_str() {
            "reduce" => families::reduce(entry),
            "scan" => families::scan(entry),
            "select" => families::select(entry),
            "elementwise" => families::elementwise(entry),
            "fused" => fused::fused(entry),
            _ => absent(),
        }
    })
}
