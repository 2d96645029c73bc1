//! The loop of the kernels that take one element at a time.

use crate::{Input, Span};

/// Runs `function` on every element of `span`. `()` stands for an input that it does not have.
///
/// # Safety
/// `span` meets its conditions for these types, and the input types are valid for any bytes.
#[inline(always)]
pub unsafe fn for_each<A: Copy, B: Copy, C: Copy, Out>(
    span: &Span,
    function: impl Fn(A, B, C) -> Out,
) {
    let [a, b, c] = span.inputs;
    for row in 0..span.rows {
        for column in 0..span.columns {
            let target = span.target_at(row, column, size_of::<Out>()).cast::<Out>();
            // SAFETY: the position is within the span.
            unsafe {
                let result =
                    function(read(a, row, column), read(b, row, column), read(c, row, column));
                target.write_unaligned(result);
            }
        }
    }
}

#[inline(always)]
unsafe fn read<T: Copy>(input: Input, row: usize, column: usize) -> T {
    let source = match size_of::<T>() {
        0 => std::ptr::dangling(),
        size => input.at(row, column, size).data,
    };
    // SAFETY: the caller's promise.
    unsafe { source.cast::<T>().read_unaligned() }
}
