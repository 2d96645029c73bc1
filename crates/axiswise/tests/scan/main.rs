//! Scans, row operations, norms, dot products and weighted means, through the public API.

mod derived;
mod errors;
#[path = "../reduce/exact.rs"]
mod exact;
mod forms;
mod hard_cases;
#[path = "../reduce/inputs.rs"]
mod inputs;
mod layouts;
#[path = "../reduce/oracle.rs"]
mod oracle;
mod rows;
mod scans;
#[path = "../support/mod.rs"]
mod support;
