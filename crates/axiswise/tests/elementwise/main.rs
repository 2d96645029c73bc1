//! Elementwise operations, casts and copies, through the public API.

mod copies;
mod errors;
mod forms;
mod layouts;
mod oracle;
mod support;
mod table;
mod values;
