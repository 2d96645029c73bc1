//! The functions against 256-bit arithmetic, on every instruction set of this CPU.
//!
//! `AXISWISE_MATH_SAMPLES` sets the samples from each range, and `--nocapture` shows the errors.

mod complex;
mod division;
mod exact;
mod kernels;
mod real;
mod samples;
mod special;
