//! Runs every link on one block.

use crate::cover::Cover;
use crate::{Action, LOCALS, Link, Place, Run};
use axiswise_cast::Target;
use axiswise_dtype::{bf16, f16};
use axiswise_math::{self as math, Real};
use axiswise_simd::{prelude::*, *};
use axiswise_span::{Block, Input};
use std::mem::{MaybeUninit, transmute_copy};

/// The most vectors in a block.
pub const MOST: usize = 8;

pub type Locals<V> = MaybeUninit<[[V; MOST]; LOCALS]>;

/// Repeats `$body` for each `$vector` below `N`. The compiler would leave a long loop rolled up,
/// and then keep the accumulator in memory.
macro_rules! unrolled {
    ($vector:ident => $body:expr) => {
        unrolled!($vector => $body; 0 1 2 3 4 5 6 7)
    };
    ($vector:ident => $body:expr; $($index:literal)*) => {{$(
        if const { $index < N } {
            let $vector = $index % N;
            $body;
        }
    )*}};
}

/// # Safety
/// `run` meets its conditions, and the cover's first `N` vectors lie within it.
#[inline(always)]
pub unsafe fn execute<S: Simd, V: Real<S>, C: Cover, const N: usize>(
    simd: S,
    run: &Run,
    cover: C,
    locals: &mut Locals<V>,
) {
    let locals = locals.as_mut_ptr().cast::<V>();
    let mut a = [V::splat(simd, Default::default()); N];
    // SAFETY: the caller's promise covers each link's place.
    unsafe {
        for &Link { action, place, first } in &*run.links {
            let index = place.index();
            let (operand, local) = (
                run.operands.wrapping_add(index as usize),
                locals.wrapping_add(index as usize * MOST),
            );

            macro_rules! each {
                ($k:ident, $a:pat_param, $x:ident = $value:expr, $result:expr) => {
                    unrolled!($k => {
                        let ($a, $x): (V, V) = (a[$k], $value);
                        a[$k] = $result;
                    })
                };
            }
            macro_rules! with_place {
                (|$a:pat_param, $x:ident| $result:expr) => {
                    with_place!(k, |$a, $x| $result)
                };
                (|$a:pat_param, $w:ident, $x:ident| $result:expr) => {{
                    let first = *run.operands.add(first as usize);
                    with_place!(k, |$a, $x| {
                        let $w: V = read(simd, first, &cover, k);
                        $result
                    })
                }};
                ($k:ident, |$a:pat_param, $x:ident| $result:expr) => {{
                    if let Place::Local(_) = place {
                        each!($k, $a, $x = local.add($k).read(), $result)
                    } else if let Place::Constant(_) = place {
                        let constant = splat(simd, (*operand).data);
                        each!($k, $a, $x = constant, $result)
                    } else if (*operand).splat {
                        each!($k, $a, $x = splat(simd, address(*operand, &cover, $k, 0)), $result)
                    } else {
                        each!($k, $a, $x = read(simd, *operand, &cover, $k), $result)
                    }
                }};
            }
            macro_rules! apply {
                (|$a:ident| $result:expr) => {
                    unrolled!(k => {
                        let $a = a[k];
                        a[k] = $result;
                    })
                };
            }
            macro_rules! widen {
                ($format:ty) => {{
                    let input = *operand;
                    if !V::SINGLE {
                    } else if input.splat {
                        unrolled!(k => {
                            let packed = splat(simd, address(input, &cover, k, 0));
                            a[k] = transmute_copy(&<$format>::unpack::<S>(packed))
                        })
                    } else {
                        unrolled!(k => {
                            let packed = read(simd, input, &cover, k);
                            a[k] = transmute_copy(&<$format>::unpack::<S>(packed))
                        })
                    }
                }};
            }
            macro_rules! store {
                ($size:expr, |$a:ident| $packed:expr) => {{
                    let target = *operand;
                    let first = address(target, &cover, 0, $size);
                    if C::ONE_ROW
                        && run.stream.is_some()
                        && matches!(place, Place::Output(_))
                        && first.addr().is_multiple_of($size * V::LEN)
                    {
                        unrolled!(k => {
                            let $a = a[k];
                            Block::<S>::stream($packed, first.add(k * $size * V::LEN))
                        })
                    } else {
                        unrolled!(k => {
                            let $a = a[k];
                            write($packed, target, &cover, k)
                        })
                    }
                }};
            }
            macro_rules! narrow {
                ($format:ty) => {
                    if V::SINGLE {
                        store!(size_of::<$format>(), |a| {
                            <$format>::narrow(simd, transmute_copy::<V, f32x16<S>>(&a))
                        })
                    }
                };
            }

            match action {
                Action::Load => with_place!(|_, x| x),
                Action::LoadF16 => widen!(f16),
                Action::LoadBF16 => widen!(bf16),
                Action::Store if matches!(place, Place::Local(_)) => {
                    unrolled!(k => local.add(k).write(a[k]))
                }
                Action::Store => store!(size_of::<V::Element>(), |a| a),
                Action::StoreF16 => narrow!(f16),
                Action::StoreBF16 => narrow!(bf16),
                Action::StoreI8 => narrow!(i8),
                Action::Add => with_place!(|a, x| a + x),
                Action::Subtract => with_place!(|a, x| a - x),
                Action::SubtractFrom => with_place!(|a, x| x - a),
                Action::Multiply => with_place!(|a, x| a * x),
                Action::Divide => with_place!(|a, x| a / x),
                Action::DivideInto => with_place!(|a, x| x / a),
                Action::Square => apply!(|a| a * a),
                Action::Abs => apply!(|a| a.abs()),
                Action::Negative => apply!(|a| -a),
                Action::Sqrt => apply!(|a| a.sqrt()),
                Action::Round => apply!(|a| a.round_ties_even()),
                Action::Exp => apply!(|a| math::exp(a)),
                Action::Tanh if V::SINGLE => apply!(|a| math::tanh(a)),
                Action::Tanh => {}
                Action::Difference => with_place!(|_, w, x| w - x),
                Action::SquaredDifference => with_place!(|_, w, x| (w - x) * (w - x)),
                Action::AbsDifference => with_place!(|_, w, x| (w - x).abs()),
                Action::Product => with_place!(|_, w, x| w * x),
                Action::AddProduct => with_place!(|a, w, x| a + w * x),
                Action::LoadAbs => with_place!(|_, x| x.abs()),
            }
        }
    }
}

#[inline(always)]
fn address(input: Input, cover: &impl Cover, vector: usize, size: usize) -> *mut u8 {
    input.data.wrapping_offset(cover.offset(vector, input.row_stride, size)).cast_mut()
}

/// # Safety
/// `source` is readable for one lane.
#[inline(always)]
unsafe fn splat<S: Simd, V: SimdBase<S>>(simd: S, source: *const u8) -> V {
    // SAFETY: the caller's promise.
    V::splat(simd, unsafe { source.cast::<V::Element>().read_unaligned() })
}

/// # Safety
/// The vector's elements are readable.
#[inline(always)]
unsafe fn read<S: Simd, V: SimdBase<S>>(
    simd: S,
    input: Input,
    cover: &impl Cover,
    vector: usize,
) -> V {
    let source = address(input, cover, vector, size_of::<V::Element>());
    // SAFETY: the caller's promise.
    unsafe {
        match cover.count(vector) {
            Some(count) => load_first(simd, source, count),
            None => load(simd, source),
        }
    }
}

/// # Safety
/// The vector's elements are writable.
#[inline(always)]
unsafe fn write<S: Simd, V: SimdBase<S>>(
    values: V,
    target: Input,
    cover: &impl Cover,
    vector: usize,
) {
    let target = address(target, cover, vector, size_of::<V::Element>());
    // SAFETY: the caller's promise.
    unsafe {
        match cover.count(vector) {
            Some(count) => store_first(target, values, count),
            None => store(target, values),
        }
    }
}
