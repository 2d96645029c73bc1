//! The loop of the kernels that take one element at a time.

use crate::Span;

/// Runs `function` on every element of `span`. `()` stands for an input that it does not have.
///
/// # Safety
/// `span` meets its conditions for these types, and the input types are valid for any bytes.
#[inline(always)]
pub unsafe fn for_each<A: Copy, B: Copy, C: Copy, Out>(
    span: &Span,
    function: impl Fn(A, B, C) -> Out,
) {
    let span = &{ *span };
    for row in 0..span.rows {
        for column in 0..span.columns {
            let at = [row, column];
            let target = span.target_at(row, column, size_of::<Out>()).cast::<Out>();
            // SAFETY: the position is within the span.
            unsafe {
                let result = function(read(span, 0, at), read(span, 1, at), read(span, 2, at));
                target.write_unaligned(result);
            }
        }
    }
}

#[inline(always)]
unsafe fn read<T: Copy>(span: &Span, place: usize, [row, column]: [usize; 2]) -> T {
    let source = match size_of::<T>() {
        0 => std::ptr::dangling(),
        size => span.input_at(place, row, column, size).data,
    };
    // SAFETY: the caller's promise.
    unsafe { source.cast::<T>().read_unaligned() }
}
