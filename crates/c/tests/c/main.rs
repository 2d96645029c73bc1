//! Builds and runs C and C++ programs against both libraries, installed from this same build.
//!
//! The ignored tests also need valgrind, pkg-config or CMake.
#![cfg(target_os = "linux")]

mod headers;
mod installed;
mod programs;
