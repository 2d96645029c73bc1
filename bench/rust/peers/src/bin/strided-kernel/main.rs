//! strided-kernel: its loops over closures, and the planned kernels that tenferro calls.

mod loops;
mod plans;

use loops::Strided;
use peers::{element::Complex32, with_dtype};
use protocol::Result;
use strided_kernel::Pool;

fn main() -> Result {
    let threads = protocol::threads();
    let pool = Box::leak(Box::new(Pool::builder().threads(threads).build()?));
    let l = Strided { pool, threads };
    peers::serve("strided-kernel", |case, calls| {
        peers::loops::prepare(l, case, calls)?;
        with_dtype!(case.dtype, T in [i32, i64, f32, f64, Complex32] => plans::prepare::<T>(l, case, calls), ());
        Ok(())
    })
}
