//! From strided operands to loops over tiles, for any number of operands, dtype and operation.

mod cache;
mod nest;
mod offsets;
mod order;
mod pieces;
mod repeats;
mod scratch;
mod stage;

pub(crate) use cache::exceeds_cache;
pub(crate) use nest::{LoopNest, Offsets};
pub(crate) use offsets::{copy_listed, list_offsets};
pub(crate) use order::{is_faster, memory_order, settle_last};
pub(crate) use pieces::{cut, piece_length};
pub(crate) use repeats::{FEWEST_REPEATED, distinct_lanes, repeats};
pub(crate) use scratch::Stack;
pub(crate) use stage::Stage;
