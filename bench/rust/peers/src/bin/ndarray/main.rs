//! ndarray's dynamic-rank arrays, on one thread and on rayon's.

mod lanes;
mod loops;
mod methods;
mod whole;

use peers::{element::Complex32, with_dtype};
use protocol::{Calls, Case, Result};

type Ndarray = loops::Zips<false>;

fn prepare<'a>(case: &'a Case, calls: &mut Calls<'a>) -> Result {
    let threads = protocol::threads();
    for parts in if threads > 1 { vec![1, threads] } else { vec![1] } {
        let l = Ndarray { parts };
        peers::loops::prepare(l, case, calls)?;
        with_dtype!(case.dtype, T => {
            lanes::prepare::<T>(l, case, calls);
            Ok(())
        })?;
        with_dtype!(case.dtype, T in [i64, f32, f64, Complex32] => methods::sums::<T>(l, case, calls), ());
        with_dtype!(case.dtype, T in [f32, f64] => methods::statistics::<T>(l, case, calls), ());
    }
    if case.family == "reduce" && case.is_whole() {
        with_dtype!(case.dtype, T => {
            whole::folds::<T>(case, calls);
            Ok(())
        })?;
        with_dtype!(case.dtype, T in [f32, f64] => whole::methods::<T>(case, calls), ());
    }
    if case.size == "fixed" && case.shape == [8, 8] {
        methods::fixed_rank(case, calls)?;
    }
    Ok(())
}

fn main() -> Result {
    peers::serve("ndarray", prepare)
}
