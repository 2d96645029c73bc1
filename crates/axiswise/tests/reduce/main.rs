//! Reductions, through the public API.

mod errors;
mod exact;
mod hard_cases;
mod inputs;
mod oracle;
mod properties;
mod streaming;
mod summaries;
#[allow(dead_code)]
#[path = "../elementwise/support.rs"]
mod support;
