//! Runs every link on one block.

use crate::access::{Format, Half, Own, address, write};
use crate::{Action, LOCALS, MOST_SPACED, Place, Run};
use crate::{cover::Cover, float::Float, states::Parts};
use axiswise_cast::Target;
use axiswise_dtype::{bf16, f16};
use axiswise_math as math;
use axiswise_simd::{f32x16, first_lanes, prelude::*};
use axiswise_span::{Block, Input, Spacing};
use std::mem::{MaybeUninit, transmute_copy};

/// The most vectors in a block.
pub const MOST: usize = 8;

pub type Locals<V> = MaybeUninit<[[V; MOST]; LOCALS + MOST_SPACED]>;

/// Repeats `$body` for each `$vector` below `N`. The compiler would leave a long loop rolled up,
/// and then keep the accumulator in memory.
macro_rules! unrolled {
    ($vector:ident => $body:expr) => {
        if const { ROLLED } {
            for $vector in 0..N {
                $body;
            }
        } else {
            unrolled!($vector => $body; 0 1 2 3 4 5 6 7)
        }
    };
    ($vector:ident => $body:expr; $($index:literal)*) => {{$(
        if const { $index < N } {
            let $vector = $index % N;
            $body;
        }
    )*}};
}

/// What the accumulator `a` holds before is never read.
///
/// # Safety
/// `run` meets its conditions, the cover's first `N` vectors lie within it, and `parts` are its
/// folds' for those vectors.
#[inline(always)]
pub unsafe fn execute<S: Simd, V: Float<S>, C: Cover, const N: usize, const ROLLED: bool>(
    simd: S,
    run: &Run,
    cover: C,
    (a, locals): (&mut [V; N], &mut Locals<V>),
    parts: &Parts,
) {
    let (locals, size) = (locals.as_mut_ptr().cast::<V>(), size_of::<V::Element>());
    let zero = V::splat(simd, Default::default());
    // SAFETY: the caller's promise covers each link's place.
    unsafe {
        for link in &*run.links {
            // Each arm reads what it needs of the link. Here, all would pay for it.
            macro_rules! operand {
                () => {
                    *run.operands.add(link.place.index() as usize)
                };
            }
            macro_rules! each {
                ($k:ident, $a:pat_param, $x:ident = $value:expr, $result:expr) => {
                    unrolled!($k => {
                        let ($a, $x): (V, V) = (a[$k], $value);
                        a[$k] = $result;
                    })
                };
            }
            macro_rules! load {
                ($format:ty, $how:ident $input:expr, $cover:ident, $k:ident $(, $ends:expr)?) => {
                    <$format as Format<S, V>>::$how(simd, $input, &$cover, $k $(, $ends)?)
                };
            }
            macro_rules! with_place {
                (|$a:pat_param, $x:ident| $result:expr) => {
                    with_place!(k, |$a, $x| $result)
                };
                (|$a:pat_param, $w:ident, $x:ident| $result:expr) => {{
                    let first = *run.operands.add(link.first as usize);
                    with_place!(k, |$a, $x| {
                        let $w = load!(Own, adjacent first, cover, k);
                        $result
                    })
                }};
                ($k:ident, |$a:pat_param, $x:ident| $result:expr) => {{
                    if let Place::Local(local) = link.place {
                        each!($k, $a, $x = locals.add(local as usize * MOST + $k).read(), $result)
                    } else if const { !C::ONE_ROW } && matches!(link.place, Place::Constant(_)) {
                        let constant = <Own as Format<S, V>>::splat(simd, Input::scalar(operand!().data), &cover, 0);
                        each!($k, $a, $x = constant, $result)
                    } else if operand!().splat {
                        let input = operand!();
                        each!($k, $a, $x = load!(Own, splat input, cover, $k), $result)
                    } else {
                        let input = operand!();
                        each!($k, $a, $x = load!(Own, adjacent input, cover, $k), $result)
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
            macro_rules! gather {
                ($format:ty) => {{
                    let (input, cover) = (operand!(), cover.hidden());
                    if link.spacing == Spacing::Reversed {
                        unrolled!(k => a[k] = load!($format, reversed input, cover, k))
                    } else {
                        unrolled!(k => a[k] = load!($format, every_second input, cover, k, k == N - 1))
                    }
                }};
            }
            macro_rules! widen {
                ($format:ty) => {
                    if const { V::SINGLE } {
                        let (input, cover) = (operand!(), cover.hidden());
                        if link.spacing != Spacing::Adjacent {
                            gather!(Half<$format>)
                        } else if input.splat {
                            unrolled!(k => a[k] = load!(Half<$format>, splat input, cover, k))
                        } else {
                            unrolled!(k => a[k] = load!(Half<$format>, adjacent input, cover, k))
                        }
                    }
                };
            }
            macro_rules! store {
                ($cover:expr, $size:expr, |$a:ident| $packed:expr) => {{
                    let (target, cover) = (operand!(), $cover);
                    let first = address(target, &cover, 0, $size as isize);
                    if const { C::ONE_ROW }
                        && run.stream.is_some()
                        && matches!(link.place, Place::Output(_))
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
                    if const { V::SINGLE } {
                        store!(cover.hidden(), size_of::<$format>(), |a| {
                            <$format>::narrow(simd, transmute_copy::<V, f32x16<S>>(&a))
                        })
                    }
                };
            }
            macro_rules! feed {
                (|$a:ident| $value:expr, $identity:expr, $join:path) => {{
                    let (first, mut values) = (parts.of_fold(link.place.index()), *a);
                    unrolled!(k => {
                        let $a = a[k];
                        values[k] = $value
                    });
                    if const { !C::ONE_ROW } && cover.count(N - 1) != Some(V::LEN) {
                        unrolled!(k => {
                            let counted = first_lanes::<S, V::Mask>(simd, cover.count(k).unwrap_or(0));
                            values[k] = counted.select(values[k], $identity)
                        })
                    }
                    if cover.is_down() == parts.is_down {
                        let part = cover.address(first, 0, parts.strides(size)).cast::<V>();
                        let mut joined = *part;
                        // Wide and tall blocks join in fours, on every instruction set.
                        if const { C::ONE_ROW || C::ONE_COLUMN } {
                            for &[p, q, r, s] in values.as_chunks().0 {
                                joined = $join(joined, $join($join(p, q), $join(r, s)));
                            }
                        } else {
                            unrolled!(k => joined = $join(joined, values[k]));
                        }
                        *part = joined;
                    } else if const { C::ONE_COLUMN } && parts.overwrites && cover.first()[1] == 0 {
                        unrolled!(k => *cover.address(first, k, parts.strides(size)).cast() = values[k])
                    } else {
                        unrolled!(k => if !cover.is_empty(k) {
                            let part = cover.address(first, k, parts.strides(size)).cast::<V>();
                            *part = $join(*part, values[k]);
                        })
                    }
                }};
            }

            match link.action {
                Action::Load => with_place!(|_, x| x),
                Action::LoadSpaced => gather!(Own),
                Action::LoadF16 => widen!(f16),
                Action::LoadBF16 => widen!(bf16),
                Action::Store if matches!(link.place, Place::Local(_)) => {
                    let local = locals.add(link.place.index() as usize * MOST);
                    unrolled!(k => local.add(k).write(a[k]))
                }
                Action::Store => store!(cover, size, |a| a),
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
                Action::Tanh => {
                    if const { V::SINGLE } {
                        apply!(|a| math::tanh(a))
                    }
                }
                Action::Difference => with_place!(|_, w, x| w - x),
                Action::SquaredDifference => with_place!(|_, w, x| (w - x) * (w - x)),
                Action::AbsDifference => with_place!(|_, w, x| (w - x).abs()),
                Action::Product => with_place!(|_, w, x| w * x),
                Action::AddProduct => with_place!(|a, w, x| a + w * x),
                Action::LoadAbs => with_place!(|_, x| x.abs()),
                Action::LoadSquare => with_place!(|_, x| x * x),
                Action::FeedSum => feed!(|a| a, zero, V::add),
                Action::FeedSquares => feed!(|a| a.telling_square(), zero, V::add),
                Action::FeedMax => feed!(|a| a.key(false), V::least_key(simd), V::greater_key),
                Action::FeedMin => feed!(|a| a.key(true), V::least_key(simd), V::greater_key),
                Action::FeedPeak => feed!(|a| a, zero, V::greater_key),
            }
        }
    }
}
