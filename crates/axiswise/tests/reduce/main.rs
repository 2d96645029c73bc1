//! Reductions, through the public API.

mod errors;
mod exact;
mod hard_cases;
mod inputs;
mod oracle;
mod properties;
mod streaming;
mod summaries;
#[path = "../support/mod.rs"]
mod support;
