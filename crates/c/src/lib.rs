//! The C interface of axiswise. `include/axiswise.h` documents each function, and what it asks of
//! its pointers: each is null, which is checked, or leads to all that it describes.
#![allow(unsafe_code)]

mod arguments;
mod codes;
mod context;
mod elementwise;
mod reduce;
mod scan;
mod status;

pub use codes::operation_codes;
