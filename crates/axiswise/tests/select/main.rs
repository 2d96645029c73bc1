//! Selection against sorting and exact sums, on every instruction set and on 1, 2 and 7 threads.

mod errors;
mod histogram;
mod inputs;
mod quantile;
mod segment;
#[path = "../support/mod.rs"]
mod support;
mod top_k;
