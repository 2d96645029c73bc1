//! Elementwise operations, casts and copies, through the public API.

mod copies;
mod errors;
mod forms;
mod kernel_layouts;
mod layouts;
mod oracle;
#[path = "../support/mod.rs"]
mod support;
mod table;
mod values;
