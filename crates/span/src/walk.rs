//! The loop over the rows and blocks of any span.

use crate::cursor::{Cursor, Slot};
use crate::{
    Bare, Block, Input, Map, Spacing, Span,
    bare::run_bare,
    detours::{arity, sizes_of},
};
use axiswise_simd::{Simd, VECTOR_BYTES, is_compact, opaque};
use std::{hint::cold_path, ops::Range};

/// # Safety
/// `span` meets its conditions. Unless its elements are adjacent, `S` is not compact, and its rows
/// have at least a block.
#[inline(always)]
pub unsafe fn walk<S: Simd, M: Map>(simd: S, span: &Span) {
    let Span { columns, inputs: [a, b, c], spacing, .. } = *span;
    let [has_b, has_c] = const { [arity::<S, M>() > 1, arity::<S, M>() > 2] };
    let is_target = |input: Input| input.data == span.target;
    let in_place = is_target(a) | (has_b && is_target(b)) | (has_c && is_target(c));
    // The last block goes back over results that are done, unless they are inputs too, or have left
    // the caches.
    let goes_back = const { !is_compact::<S>() }
        && columns >= M::LANES
        && (!(span.stream | in_place) || spacing != Spacing::Adjacent);
    // SAFETY: the caller's promise.
    unsafe {
        let is_done = const { !matches!(M::BARE, Bare::None) && !is_compact::<S>() }
            && !(span.stream | span.prefetch)
            && run_bare::<S, M>(simd, span, goes_back);
        if !is_done && columns > 0 {
            walk_any::<S, M>(simd, span, goes_back)
        }
    }
}

/// Calls `step` with the first column of each block, of which there is at least one. If it
/// `goes_back`, the last is whole, and ends where `columns` do.
#[inline(always)]
pub fn for_each_block(
    lanes: usize,
    columns: Range<usize>,
    goes_back: bool,
    mut step: impl FnMut(usize),
) {
    let mut column = columns.start;
    let last = if goes_back { columns.end - lanes } else { columns.end - 1 };
    loop {
        loop {
            step(column);
            column = opaque(column + lanes);
            if column > last {
                break;
            }
        }
        if column >= columns.end {
            return;
        }
        column = last;
    }
}

/// Every way to load or store a block is a branch of one loop, so that the operation is compiled
/// once. Reversed rows are read upwards like any others, and only their results are turned round.
#[inline(always)]
unsafe fn walk_any<S: Simd, M: Map>(simd: S, span: &Span, goes_back: bool) {
    let Span { rows, columns, mut target, target_stride, spacing, .. } = *span;
    let size = const { size_of::<M::Out<S>>() / M::LANES };
    // Each of these bounds the blocks that have a property. The compiler would copy the loop for
    // each plain flag that it tests.
    let whole = columns.saturating_sub(M::LANES - 1);
    let whole_if = |flag: bool| opaque(if flag { whole } else { 0 });
    let has_no_gaps = whole_if(spacing != Spacing::EverySecond);
    let (forwards, prefetched) =
        (whole_if(spacing != Spacing::Reversed), whole_if(span.stream | span.prefetch));
    let streams = span.stream && span.edge_bits(size).is_multiple_of(VECTOR_BYTES);
    // A store whose address has none of these bits is streamed.
    let unaligned = if streams { size_of::<M::Out<S>>().min(VECTOR_BYTES) - 1 } else { usize::MAX };
    let [a, b, c] = match const { is_compact::<S>() } {
        true => span.inputs,
        false => span.lowest_inputs(const { sizes_of::<S, M>() }),
    };
    let (slot_a, slot_b, slot_c) = &mut (Slot::uninit(), Slot::uninit(), Slot::uninit());
    let mut a = Cursor::<M::A<S>>::new(a, M::LANES, slot_a);
    let mut b = Cursor::<M::B<S>>::new(b, M::LANES, slot_b);
    let mut c = Cursor::<M::C<S>>::new(c, M::LANES, slot_c);

    for _ in 0..rows {
        // SAFETY: every step stays within the row, and streams only to aligned addresses.
        unsafe {
            a.next_row(simd);
            b.next_row(simd);
            c.next_row(simd);
            for_each_block(
                M::LANES,
                0..columns,
                goes_back,
                #[inline(always)]
                |column| {
                    let prefetch = |steps: usize| {
                        a.prefetch(steps);
                        b.prefetch(steps);
                        c.prefetch(steps);
                    };
                    let (count, mut steps) = (|| (columns - column).min(M::LANES), column);
                    let (x, y, z) = if const { !is_compact::<S>() } && column < has_no_gaps {
                        (a.whole(column), b.whole(column), c.whole(column))
                    } else if const { !is_compact::<S>() } && column < whole {
                        cold_path();
                        steps = 2 * column;
                        if column < prefetched {
                            prefetch(steps + M::LANES);
                        }
                        let (x, y) = (a.every_second(simd, steps), b.every_second(simd, steps));
                        (x, y, c.every_second(simd, steps))
                    } else {
                        cold_path();
                        let (x, y) =
                            (a.first(simd, column, count()), b.first(simd, column, count()));
                        (x, y, c.first(simd, column, count()))
                    };
                    let (mut results, mut place) = (M::apply(simd, x, y, z), column);
                    if const { is_compact::<S>() } || column >= forwards {
                        cold_path();
                        if const { is_compact::<S>() } || column >= whole {
                            let target = target.add(column * size);
                            return results.store_first(simd, target, count() * size);
                        }
                        (results, place) = (results.reversed(simd, size), whole - 1 - column);
                    }
                    let target = target.add(place * size);
                    if column < prefetched {
                        // Memory is then the limit, and a jump costs nothing.
                        cold_path();
                        prefetch(steps);
                        if target.addr() & unaligned == 0 {
                            return results.stream(target);
                        }
                    }
                    target.cast::<M::Out<S>>().write_unaligned(results);
                },
            );
        }
        target = target.wrapping_offset(target_stride);
    }
}
