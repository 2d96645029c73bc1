//! What holds for every operation: the same bits everywhere, no stray access, and bounded memory.
#![cfg(unix)]
#![allow(unsafe_code)]

mod array;
mod bits;
mod digest;
mod families;
mod guard_pages;
mod huge;
mod memory;
#[path = "../support/pages.rs"]
mod pages;
#[path = "../support/mod.rs"]
mod support;
mod trial;
