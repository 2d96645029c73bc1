//! Runs every link on one block.

use crate::access::{Format, Half, Own, address, nearest_i8, write};
use crate::repeat::{each, unrolled};
use crate::{Action, LOCALS, MOST_SPACED, Place, Run};
use crate::{cover::Cover, float::Float, states::Parts};
use axiswise_cast::Target;
use axiswise_dtype::{bf16, f16};
use axiswise_math as math;
use axiswise_simd::{f32x16, first_lanes, prelude::*, register_bytes};
use axiswise_span::{Block, Input, Spacing};
use std::mem::{MaybeUninit, transmute_copy};

/// The most vectors in a block.
pub const MOST: usize = 8;

pub type Locals<V> = MaybeUninit<[[V; MOST]; LOCALS + MOST_SPACED]>;

/// Whether a link loads its operands before it looks at its action.
const fn shares_loads<S: Simd, C: Cover, const ROLLED: bool>() -> bool {
    ROLLED || !(C::ONE_ROW || C::ONE_COLUMN && register_bytes::<S>() == 64)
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
    let (operands, links) = (run.operands, run.links);
    let zero = V::splat(simd, Default::default());
    // SAFETY: the caller's promise covers each link's place.
    unsafe {
        for link in &*links {
            // Each arm reads what it needs of the link. Here, all would pay for it.
            macro_rules! operand {
                () => {
                    *operands.add(link.place.index() as usize)
                };
            }
            macro_rules! load {
                ($format:ty, $how:ident $input:expr, $cover:ident, $k:ident $(, $ends:expr)?) => {
                    <$format as Format<S, V>>::$how(simd, $input, &$cover, $k $(, $ends)?)
                };
            }
            macro_rules! from_place {
                ($k:ident, |$x:ident| $then:expr) => {
                    if let Place::Local(local) = link.place {
                        each!($k => {
                            let $x: V = locals.add(local as usize * MOST + $k).read();
                            $then
                        })
                    } else if let Place::Constant(_) = link.place {
                        let $x = <Own as Format<S, V>>::splat(simd, Input::scalar(operand!().data), &cover, 0);
                        each!($k => $then)
                    } else if operand!().splat {
                        let input = operand!();
                        each!($k => {
                            let $x = load!(Own, splat input, cover, $k);
                            $then
                        })
                    } else {
                        let input = operand!();
                        each!($k => {
                            let $x = load!(Own, adjacent input, cover, $k);
                            $then
                        })
                    }
                };
            }
            // Where speed matters less than the time to compile, all actions share their loads.
            let [mut xs, mut ws] = [[zero; N]; 2];
            if const { shares_loads::<S, C, ROLLED>() } && link.action.reads_place() {
                from_place!(k, |x| xs[k] = x);
                if link.action.has_first() {
                    let first = *operands.add(link.first as usize);
                    each!(k => ws[k] = load!(Own, adjacent first, cover, k))
                }
            }
            macro_rules! with_place {
                (|$a:pat_param, $x:ident| $result:expr) => {
                    if const { shares_loads::<S, C, ROLLED>() } {
                        each!(k => a[k] = match (a[k], xs[k]) { ($a, $x) => $result })
                    } else {
                        from_place!(k, |$x| a[k] = match a[k] { $a => $result })
                    }
                };
                (|$a:pat_param, $w:ident, $x:ident| $result:expr) => {
                    if const { shares_loads::<S, C, ROLLED>() } {
                        each!(k => a[k] = match (a[k], ws[k], xs[k]) { ($a, $w, $x) => $result })
                    } else {
                        let first = *operands.add(link.first as usize);
                        from_place!(k, |$x| a[k] = match (a[k], load!(Own, adjacent first, cover, k)) { ($a, $w) => $result })
                    }
                };
            }
            macro_rules! apply {
                (|$a:ident| $result:expr) => {
                    each!(k => {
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
                    each!(k => {
                        let $a = a[k];
                        values[k] = $value
                    });
                    if const { !C::ONE_ROW } && cover.count(N - 1) != Some(V::LEN) {
                        each!(k => {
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
                            each!(k => joined = $join(joined, values[k]));
                        }
                        *part = joined;
                    } else if const { C::ONE_COLUMN } && parts.overwrites && cover.first()[1] == 0 {
                        each!(k => *cover.address(first, k, parts.strides(size)).cast() = values[k])
                    } else {
                        each!(k => if !cover.is_empty(k) {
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
                    each!(k => local.add(k).write(a[k]))
                }
                Action::Store => store!(cover, size, |a| a),
                Action::StoreF16 => narrow!(f16),
                Action::StoreBF16 => narrow!(bf16),
                Action::StoreI8 => narrow!(i8),
                Action::RoundToI8 => {
                    if const { V::SINGLE } {
                        store!(cover.hidden(), 1, |a| nearest_i8(transmute_copy::<V, f32x16<S>>(
                            &a
                        )))
                    }
                }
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
                Action::Exp => unrolled!(k => a[k] = math::exp(a[k])),
                Action::Tanh => {
                    if const { V::SINGLE } {
                        unrolled!(k => a[k] = math::tanh(a[k]))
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
