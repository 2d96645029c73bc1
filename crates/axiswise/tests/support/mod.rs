//! Contexts, and seeded tensors of any dtype and layout.
#![allow(dead_code, reason = "each test binary uses a part")]

use axiswise::{
    Context, DType, F8E4M3, F8E5M2, Isa, Kind, Scalar, TensorRef, View, ViewMut, bf16, f16,
};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::sync::LazyLock;

/// Every instruction set on 1, 2 and 7 threads.
pub static CONTEXTS: LazyLock<Vec<Context>> = LazyLock::new(|| {
    let build = |isa, threads| Context::builder().isa(isa).threads(threads).build().unwrap();
    // On 64-bit Arm the baseline is NEON.
    let distinct = Isa::available().skip(cfg!(target_arch = "aarch64").into());
    distinct.flat_map(|isa| [1, 2, 7].map(|threads| build(isa, threads))).collect()
});

pub fn serial_contexts() -> impl Iterator<Item = &'static Context> {
    CONTEXTS.iter().filter(|context| context.threads() == 1)
}

pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        let spread = (seed + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_le_bytes();
        Dice(TestRng::from_seed(RngAlgorithm::XorShift, &spread.repeat(2)))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() >> 8) as usize % bound
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One real element: any bits, an edge of the dtype, or an everyday value.
    fn part(&mut self, dtype: DType, everyday: bool) -> u64 {
        let (bits, top) = (self.0.next_u64(), 1u64 << (8 * dtype.size() - 1));
        let value = match (self.below(8), dtype.kind()) {
            (_, Kind::Bool) => return self.pick(&[0, 0, 0, 1, 1, 200]),
            (0 | 1, _) if !everyday => return bits,
            (2, _) if !everyday => return self.pick(&[0, 1, top, top - 1, top + 1, u64::MAX]),
            (3, Kind::Float) if !everyday => self.pick(&[f64::INFINITY, -f64::INFINITY, 0.5, -2.5]),
            (4, _) => self.below(9) as f64 - 4.0,
            (_, Kind::Float) => (bits >> 11) as f64 / (1u64 << 49) as f64 - 8.0,
            _ => self.below(140) as f64 - 70.0,
        };
        match dtype {
            DType::F8E4M3 => F8E4M3::from_f64(value).to_bits().into(),
            DType::F8E5M2 => F8E5M2::from_f64(value).to_bits().into(),
            DType::F16 => f16::from_f64(value).to_bits().into(),
            DType::BF16 => bf16::from_f64(value).to_bits().into(),
            DType::F32 => (value as f32).to_bits().into(),
            DType::F64 => value.to_bits(),
            _ => value as i64 as u64,
        }
    }

    /// The bytes of `count` elements. With `positive`, integers are from 1 to the signed maximum.
    pub fn elements(&mut self, dtype: DType, count: usize, positive: bool) -> Vec<u8> {
        const PERIOD: usize = 4999;
        let real = dtype.real();
        let mut bytes = Vec::new();
        for _ in 0..count.min(PERIOD) * dtype.size() / real.size() {
            let mut part = self.part(real, dtype.is_complex());
            if positive && !dtype.is_inexact() {
                part = (part & (u64::MAX >> (65 - 8 * real.size()))).max(1);
            }
            bytes.extend(&part.to_le_bytes()[..real.size()]);
        }
        bytes = bytes.repeat(count.div_ceil(PERIOD));
        bytes.truncate(count * dtype.size());
        bytes
    }

    /// Up to four axes, tiny, narrow and wide, and now and then enough elements for threads.
    pub fn shape(&mut self) -> Vec<usize> {
        let mut left = self.pick(&[40, 300, 3000, 90_000]);
        let mut shape: Vec<usize> = Vec::new();
        for axes_after in (0..self.pick(&[0, 1, 2, 2, 2, 2, 3, 3, 3, 4])).rev() {
            let most = if axes_after == 0 { left } else { self.pick(&[4, 4, 20, 130, 400]) };
            let extent = if self.one_in(150) { 0 } else { 1 + self.below(most.min(left)) };
            left /= extent.max(1);
            shape.insert(self.below(shape.len() + 1), extent);
        }
        shape
    }

    /// A shape that broadcasts to `shape`.
    pub fn part_of(&mut self, shape: &[usize]) -> Vec<usize> {
        if !self.one_in(3) {
            return shape.to_vec();
        }
        let skipped = if self.one_in(3) { self.below(shape.len() + 1) } else { 0 };
        shape[skipped..].iter().map(|&extent| if self.one_in(2) { 1 } else { extent }).collect()
    }
}

/// Bytes with a layout over them.
#[derive(Clone)]
pub struct Stored {
    pub bytes: Vec<u8>,
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    pub swapped: bool,
}

impl Stored {
    pub fn run(bytes: Vec<u8>, dtype: DType) -> Stored {
        let (shape, strides) = (vec![bytes.len() / dtype.size()], vec![dtype.size() as isize]);
        Stored { bytes, dtype, shape, strides, offset: 0, swapped: false }
    }

    /// Axes in any order, flipped, gapped, misaligned or byte-swapped.
    pub fn random(dice: &mut Dice, dtype: DType, shape: &[usize], positive: bool) -> Stored {
        let plain = dice.one_in(3);
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if !plain && dice.one_in(2) {
            (1..order.len()).for_each(|place| order.swap(place, dice.below(place + 1)));
        }
        let (mut strides, mut span, mut first) = (vec![0; shape.len()], 1, 0);
        for axis in order {
            if !plain && span < 100_000 {
                span = span * dice.pick(&[1, 1, 1, 1, 1, 2, 3]) + dice.pick(&[0, 0, 0, 0, 0, 1]);
            }
            let (extent, flipped) = (shape[axis].max(1), !plain && dice.one_in(4));
            strides[axis] = (span * dtype.size()) as isize * if flipped { -1 } else { 1 };
            first += if flipped { span * (extent - 1) } else { 0 };
            span *= extent;
        }
        let (lead, swapped) = (dice.pick(&[0, 0, 1, 16, 40]), !plain && dice.one_in(8));
        let mut elements = dice.elements(dtype, span, positive);
        if swapped {
            elements.chunks_mut(dtype.real().size()).for_each(<[u8]>::reverse);
        }
        let (bytes, offset) = ([vec![7; lead], elements].concat(), lead + first * dtype.size());
        Stored { bytes, dtype, shape: shape.to_vec(), strides, offset, swapped }
    }

    pub fn view(&self) -> View<'_> {
        let Stored { bytes, dtype, shape, strides, offset, swapped } = self;
        let view = View::from_bytes(bytes, *dtype, shape, strides, *offset).unwrap();
        if *swapped { view.byte_swapped() } else { view }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        let Stored { bytes, dtype, shape, strides, offset, swapped } = self;
        let view = ViewMut::from_bytes(bytes, *dtype, shape, strides, *offset).unwrap();
        if *swapped { view.byte_swapped() } else { view }
    }

    /// Whether the bytes between the elements are those of `before`.
    pub fn keeps_gaps_of(&self, before: &Stored) -> bool {
        let mut starts = vec![self.offset];
        for (&extent, &stride) in self.shape.iter().zip(&self.strides) {
            let along = |&start: &usize| {
                (0..extent as isize).map(move |index| start.wrapping_add_signed(index * stride))
            };
            starts = starts.iter().flat_map(along).collect();
        }
        let mut restored = self.bytes.clone();
        for element in starts.into_iter().map(|start| start..start + self.dtype.size()) {
            restored[element.clone()].copy_from_slice(&before.bytes[element]);
        }
        restored == before.bytes
    }
}

/// Whether the bits are equal, a NaN's aside.
pub fn same(a: Scalar, b: Scalar) -> bool {
    let same_part = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    match (a, b) {
        (Scalar::Float(a), Scalar::Float(b)) => same_part(a, b),
        (Scalar::Complex(a), Scalar::Complex(b)) => same_part(a.re, b.re) && same_part(a.im, b.im),
        _ => a == b,
    }
}

#[track_caller]
pub fn assert_same(got: &TensorRef, want: &TensorRef, case: &str) {
    assert_eq!((got.dtype(), got.shape()), (want.dtype(), want.shape()), "{case}");
    if got.as_bytes().is_some() && got.as_bytes() == want.as_bytes() {
        return;
    }
    for (index, (got, want)) in got.scalars().zip(want.scalars()).enumerate() {
        assert!(same(got, want), "{case}: element {index} is {got}, not {want}");
    }
}
