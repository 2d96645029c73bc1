//! The loops of [`Bare`], which neither prefetch nor stream.

use crate::{
    Bare, Block, Input, Map, Spacing, Span,
    detours::{arity, sizes_of},
    walk::for_each_block,
};
use axiswise_simd::{Simd, opaque, starting_a_line};

/// Takes `span`, if `M` has loops for it. Otherwise it gives false.
///
/// # Safety
/// `span` meets its conditions. If it `goes_back`, its rows have at least a block, and results may be
/// written twice. If not, its elements are adjacent.
#[inline(always)]
pub unsafe fn run_bare<S: Simd, M: Map>(simd: S, span: &Span, goes_back: bool) -> bool {
    let covered = span.columns - if goes_back { 0 } else { span.columns % M::LANES };
    let has_ends = covered < span.columns;
    // SAFETY: the caller's promise, and the two parts make up each row.
    unsafe {
        let suits = (matches!(M::BARE, Bare::All) || !has_ends)
            && (covered == 0 || run_blocks::<S, M>(simd, span, covered));
        if const { matches!(M::BARE, Bare::All) } && suits && has_ends {
            walk_ends::<S, M>(simd, span, covered);
        }
        suits
    }
}

/// Takes the first `covered` columns, which are at least a block, if there is a loop for them.
#[inline(always)]
unsafe fn run_blocks<S: Simd, M: Map>(simd: S, span: &Span, covered: usize) -> bool {
    let [a, b, c] = span.inputs;
    let splats = match const { arity::<S, M>() } {
        1 => [a.splat, false, false],
        2 => [a.splat, b.splat, b.splat],
        _ => [a.splat, b.splat, c.splat],
    };
    macro_rules! first_that_suits {
        ($($spacing:ident, $first:literal, $rest:literal if $exists:expr;)*) => {$(
            if const { $exists } && (span.spacing, splats) == (Spacing::$spacing, [$first, $rest, $rest]) {
                // SAFETY: the caller's promise, with the loop for the spacing and the splats.
                unsafe { walk::<S, M, { Spacing::$spacing as isize }, $first, $rest>(simd, span, covered) };
                return true;
            }
        )*};
    }
    first_that_suits! {
        Adjacent, false, false if true;
        Adjacent, false, true if arity::<S, M>() > 1;
        Adjacent, true, false if arity::<S, M>() == 2;
        Reversed, false, false if matches!(M::BARE, Bare::All);
        Reversed, false, true if matches!(M::BARE, Bare::All) && arity::<S, M>() == 3;
        EverySecond, false, false if matches!(M::BARE, Bare::All);
        EverySecond, false, true if matches!(M::BARE, Bare::All) && arity::<S, M>() == 3;
    }
    false
}

/// Reads elements that are `STEP` apart, and holds splats in registers: the `FIRST` input, or the
/// `REST`.
#[inline(always)]
unsafe fn walk<S: Simd, M: Map, const STEP: isize, const FIRST: bool, const REST: bool>(
    simd: S,
    span: &Span,
    covered: usize,
) {
    let Span { rows, mut target, target_stride, .. } = *span;
    let sizes = const { sizes_of::<S, M>() };
    let [mut a, mut b, mut c] = if STEP < 0 { span.lowest_inputs(sizes) } else { span.inputs };
    for _ in 0..rows {
        // SAFETY: every block is within the row.
        unsafe {
            let x = if FIRST { Some(held(simd, a, M::LANES)) } else { None };
            let rest =
                if REST { Some((held(simd, b, M::LANES), held(simd, c, M::LANES))) } else { None };
            for_each_block(
                M::LANES,
                starting_a_line(0)..covered,
                true,
                #[inline(always)]
                |column| {
                    let x = if let Some(x) = x {
                        x
                    } else {
                        read::<S, _, STEP>(simd, a, column, M::LANES)
                    };
                    let (y, z) = match rest {
                        Some(rest) => rest,
                        None => (
                            read::<S, _, STEP>(simd, b, column, M::LANES),
                            read::<S, _, STEP>(simd, c, column, M::LANES),
                        ),
                    };
                    let (mut results, mut column) = (M::apply(simd, x, y, z), column);
                    if const { STEP < 0 } {
                        results = results.reversed(simd, sizes.output.into());
                        column = covered - M::LANES - column;
                    }
                    let target = target.add(column * usize::from(sizes.output));
                    target.cast::<M::Out<S>>().write_unaligned(results);
                },
            );
        }
        [a, b, c] = [a.at(1, 0, 0), b.at(1, 0, 0), c.at(1, 0, 0)];
        target = target.wrapping_offset(target_stride);
    }
}

/// Takes the adjacent columns from `start` on, which are less than a block.
#[inline(always)]
unsafe fn walk_ends<S: Simd, M: Map>(simd: S, span: &Span, start: usize) {
    let sizes = const { sizes_of::<S, M>() };
    let ends =
        Span { spacing: Spacing::Adjacent, ..*span }.part(0..span.rows, start..span.columns, sizes);
    let Span { rows, columns, mut target, target_stride, inputs: [mut a, mut b, mut c], .. } = ends;
    // SAFETY: the caller's promise. It spares the partial accesses their case of a whole block.
    unsafe { std::hint::assert_unchecked(columns < M::LANES) };
    for _ in 0..rows {
        // SAFETY: the elements are within the row.
        unsafe {
            let (x, y) = (end(simd, a, columns, M::LANES), end(simd, b, columns, M::LANES));
            let results = M::apply(simd, x, y, end(simd, c, columns, M::LANES));
            results.store_first(simd, target, columns * usize::from(sizes.output));
        }
        [a, b, c] = [a.at(1, 0, 0), b.at(1, 0, 0), c.at(1, 0, 0)];
        target = target.wrapping_offset(target_stride);
    }
}

#[inline(always)]
unsafe fn end<S: Simd, T: Block<S>>(simd: S, input: Input, count: usize, lanes: usize) -> T {
    // SAFETY: the elements are readable.
    unsafe {
        // The compiler would copy the loop for each plain flag that it tests.
        match size_of::<T>() > 0 && opaque(input.data.addr() * usize::from(input.splat)) != 0 {
            true => held(simd, input, lanes),
            false => T::load_first(simd, input.data, count * (size_of::<T>() / lanes)),
        }
    }
}

#[inline(always)]
unsafe fn held<S: Simd, T: Block<S>>(simd: S, input: Input, lanes: usize) -> T {
    // SAFETY: the element is readable.
    unsafe { T::load_repeated(simd, input.data, size_of::<T>() / lanes) }
}

#[inline(always)]
unsafe fn read<S: Simd, T: Block<S>, const STEP: isize>(
    simd: S,
    input: Input,
    column: usize,
    lanes: usize,
) -> T {
    let size = size_of::<T>() / lanes;
    let source = match size {
        0 => std::ptr::dangling(),
        _ => input.data.wrapping_add(column * size * STEP.unsigned_abs()),
    };
    // SAFETY: the block is within the row, or has no bytes.
    unsafe {
        if const { STEP == 2 } {
            T::load_every_second(simd, source, size)
        } else {
            source.cast::<T>().read_unaligned()
        }
    }
}
