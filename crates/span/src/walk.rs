//! The loops over a span's rows and blocks.

use crate::cursor::{Cursor, Slot};
use crate::{Block, Input, Map, Spacing, Span};
use axiswise_simd::{Simd, VECTOR_BYTES, is_compact, opaque};
use std::hint::cold_path;

/// # Safety
/// `span` meets its conditions, and its elements are adjacent.
#[inline(always)]
pub unsafe fn walk_adjacent<S: Simd, M: Map>(simd: S, span: &Span) {
    let Span { rows, columns, inputs: [a, b, c], .. } = *span;
    let [has_b, has_c] = const { [size_of::<M::B<S>>() > 0, size_of::<M::C<S>>() > 0] };
    let is_target = |input: Input| input.data == span.target;
    let in_place = is_target(a) | (has_b && is_target(b)) | (has_c && is_target(c));
    // The columns that whole blocks cover. The last goes back over results that are done, unless
    // they are inputs too, or have left the caches.
    let covered = match () {
        _ if const { is_compact::<S>() } || columns < M::LANES => 0,
        _ if span.stream | in_place => columns - columns % M::LANES,
        _ => columns,
    };
    let mut done = false;
    // SAFETY: the caller's promise.
    unsafe {
        if const { M::LIGHT && !is_compact::<S>() }
            && !(span.stream | span.prefetch)
            && (covered == columns || rows == 1)
            && covered > 0
        {
            done = true;
            match [a.splat, has_b && b.splat, if has_c { c.splat } else { has_b && b.splat }] {
                [false, false, false] => walk_light::<S, M, false, false>(simd, span, covered),
                [false, true, true] if const { size_of::<M::B<S>>() > 0 } => {
                    walk_light::<S, M, false, true>(simd, span, covered)
                }
                [true, false, false]
                    if const { size_of::<M::B<S>>() > 0 && size_of::<M::C<S>>() == 0 } =>
                {
                    walk_light::<S, M, true, false>(simd, span, covered)
                }
                _ => done = false,
            }
            if done && covered == columns {
                return;
            }
        }
        walk::<S, M, false>(simd, span, covered, done)
    }
}

/// Calls `step` with the first column of each block, up to `covered`. The last block ends there.
#[inline(always)]
fn for_each_block(lanes: usize, covered: usize, mut step: impl FnMut(usize)) {
    let (mut column, last) = (0, covered - lanes);
    loop {
        loop {
            step(column);
            column = opaque(column + lanes);
            if column > last {
                break;
            }
        }
        if column >= covered {
            return;
        }
        column = last;
    }
}

/// Holds splats in registers: the `FIRST` input, or the `REST`. It neither prefetches nor streams.
///
/// # Safety
/// As for [`walk_adjacent`], with those splats. Rows have `covered` columns, and at least a block.
#[inline(always)]
unsafe fn walk_light<S: Simd, M: Map, const FIRST: bool, const REST: bool>(
    simd: S,
    span: &Span,
    covered: usize,
) {
    #[inline(always)]
    unsafe fn held<S: Simd, T: Block<S>>(simd: S, input: Input, lanes: usize) -> T {
        // SAFETY: the element is readable.
        unsafe { T::load_repeated(simd, input.data, size_of::<T>() / lanes) }
    }
    #[inline(always)]
    unsafe fn read<T>(input: Input, column: usize, lanes: usize) -> T {
        let source = match size_of::<T>() / lanes {
            0 => std::ptr::dangling(),
            size => input.data.wrapping_add(column * size),
        };
        // SAFETY: the block is within the row, or has no bytes.
        unsafe { source.cast::<T>().read_unaligned() }
    }
    let Span { rows, mut target, target_stride, inputs: [mut a, mut b, mut c], .. } = *span;
    for _ in 0..rows {
        // SAFETY: every block is within the row.
        unsafe {
            let x = if FIRST { Some(held(simd, a, M::LANES)) } else { None };
            let rest =
                if REST { Some((held(simd, b, M::LANES), held(simd, c, M::LANES))) } else { None };
            for_each_block(
                M::LANES,
                covered,
                #[inline(always)]
                |column| {
                    let x = if let Some(x) = x { x } else { read(a, column, M::LANES) };
                    let (y, z) = match rest {
                        Some(rest) => rest,
                        None => (read(b, column, M::LANES), read(c, column, M::LANES)),
                    };
                    let target = target.add(column * const { size_of::<M::Out<S>>() / M::LANES });
                    target.cast::<M::Out<S>>().write_unaligned(M::apply(simd, x, y, z));
                },
            );
        }
        [a, b, c] = [a.at(1, 0, 0), b.at(1, 0, 0), c.at(1, 0, 0)];
        target = target.wrapping_offset(target_stride);
    }
}

/// Takes the first `covered` columns in whole blocks, unless they are `done`, and the rest in part
/// of one.
///
/// # Safety
/// `span` meets its conditions. If it is `SPACED`, its rows are covered and have at least a block.
/// If not, its elements are adjacent.
#[inline(always)]
pub unsafe fn walk<S: Simd, M: Map, const SPACED: bool>(
    simd: S,
    span: &Span,
    covered: usize,
    done: bool,
) {
    let Span { rows, columns, mut target, target_stride, inputs: [a, b, c], .. } = *span;
    let size = const { size_of::<M::Out<S>>() / M::LANES };
    let reversed = span.spacing == Spacing::Reversed;
    // The compiler would copy the loop for each plain flag that it tests.
    let prefetched = opaque(if span.stream | span.prefetch { columns } else { 0 });
    let streams = span.stream && span.target_bits().is_multiple_of(VECTOR_BYTES);
    // A store whose address has none of these bits is streamed.
    let unaligned = if streams { size_of::<M::Out<S>>().min(VECTOR_BYTES) - 1 } else { usize::MAX };
    let (slot_a, slot_b, slot_c) = &mut (Slot::uninit(), Slot::uninit(), Slot::uninit());
    let mut a = Cursor::<M::A<S>, SPACED>::new(a, M::LANES, slot_a);
    let mut b = Cursor::<M::B<S>, SPACED>::new(b, M::LANES, slot_b);
    let mut c = Cursor::<M::C<S>, SPACED>::new(c, M::LANES, slot_c);

    for _ in 0..if columns > 0 { rows } else { 0 } {
        // SAFETY: every step stays within the row, and streams only to aligned addresses.
        unsafe {
            a.next_row(simd);
            b.next_row(simd);
            c.next_row(simd);
            if const { !is_compact::<S>() } && (SPACED || (covered > 0 && !done)) {
                for_each_block(
                    M::LANES,
                    covered,
                    #[inline(always)]
                    |column| {
                        let (x, y, z) = if const { !SPACED } {
                            (a.whole(column), b.whole(column), c.whole(column))
                        } else if reversed {
                            let end = column + M::LANES - 1;
                            (a.reversed(simd, end), b.reversed(simd, end), c.reversed(simd, end))
                        } else {
                            let x = a.every_second(simd, column);
                            (x, b.every_second(simd, column), c.every_second(simd, column))
                        };
                        let (results, target) =
                            (M::apply(simd, x, y, z), target.add(column * size));
                        if column < prefetched {
                            // Memory is then the limit, and a jump costs nothing.
                            cold_path();
                            let spacing = if SPACED { span.spacing as isize } else { 1 };
                            a.prefetch(column, spacing);
                            b.prefetch(column, spacing);
                            c.prefetch(column, spacing);
                            if target.addr() & unaligned == 0 {
                                return results.stream(target);
                            }
                        }
                        target.cast::<M::Out<S>>().write_unaligned(results);
                    },
                );
            }
            // The baseline takes every step this way, so that `apply` is compiled once.
            let mut column = covered;
            while const { !SPACED } && column < columns {
                let count = (columns - column).min(M::LANES);
                let (x, y) = (a.first(simd, column, count), b.first(simd, column, count));
                let results = M::apply(simd, x, y, c.first(simd, column, count));
                results.store_first(simd, target.add(column * size), count * size);
                column = if const { is_compact::<S>() } { column + count } else { columns };
            }
        }
        target = target.wrapping_offset(target_stride);
    }
}
