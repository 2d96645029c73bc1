//! What the peers' workers share.

pub mod element;
pub mod elementwise;
pub mod fused;
pub mod loops;
pub mod reduce;

use protocol::{Calls, Case, Result};

/// Serves the cases as the locked version of `package`.
pub fn serve(
    package: &str,
    prepare: impl for<'a> Fn(&'a Case, &mut Calls<'a>) -> Result,
) -> Result {
    let version = protocol::locked_version(include_str!("../../Cargo.lock"), package);
    protocol::serve(&[("version", version)], prepare)
}
