//! ndarray's fixed-rank loops on matrices, which start a short row far sooner than `ArrayD`'s.

#[path = "ndarray/loops.rs"]
mod loops;

use loops::Zips;
use protocol::{Result, absent};

fn main() -> Result {
    peers::serve("ndarray", |case, calls| {
        // The smallest cases race `ArrayD` alone, as axiswise's rank is dynamic too.
        if case.shape.len() != 2 || ["64", "fixed"].contains(&case.size.as_str()) {
            return absent();
        }
        let mut parts = vec![1, protocol::threads()];
        parts.dedup();
        parts
            .into_iter()
            .try_for_each(|parts| peers::loops::prepare(Zips::<true> { parts }, case, calls))
    })
}
