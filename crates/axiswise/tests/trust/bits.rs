//! Elements and hashes made by integer arithmetic alone, which no CPU or library can change.

use axiswise::{DType, Kind, TensorRef};

pub fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word ^ 0x2545_F491_4F6C_DD1D) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

/// The `n`th number of a seeded sequence.
pub fn random(seed: u64, n: u64) -> u64 {
    mix(mix(mix(seed, 1), n), 2)
}

/// What an array is filled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Values {
    /// Floats from 1/16 to 16 and integers up to 100, of either sign.
    Everyday,
    /// Anything finite.
    Wide,
    /// Everyday ones among zeros, subnormals, extremes, infinities and NaNs.
    Special,
    /// Everyday ones above zero.
    Positive,
    /// Integers from 0 to [`SEGMENTS`], exclusive.
    Ids,
}

pub const SEGMENTS: usize = 7;

/// A float format's bits of fraction, its exponent's bias, and its largest finite magnitude.
fn format(dtype: DType) -> (u32, u64, u64) {
    match dtype {
        DType::F8E4M3 => (3, 7, 0x7E),
        DType::F8E5M2 => (2, 15, 0x7B),
        DType::F16 => (10, 15, 0x7BFF),
        DType::BF16 => (7, 127, 0x7F7F),
        DType::F32 => (23, 127, 0x7F7F_FFFF),
        _ => (52, 1023, 0x7FEF_FFFF_FFFF_FFFF),
    }
}

impl Values {
    /// The bits of one element of a real `dtype`.
    pub fn element(self, dtype: DType, bits: u64) -> u64 {
        let (roll, top) = (mix(bits, 3), 1 << (8 * dtype.size() - 1));
        let special = |edges: &[u64]| edges[(roll >> 8) as usize % edges.len()];
        let is_special = self == Values::Special && roll.is_multiple_of(12);
        if dtype.is_float() {
            let (fraction, bias, largest) = format(dtype);
            let sign = if self == Values::Positive { 0 } else { bits & top };
            return sign
                | match self {
                    _ if is_special => special(&[0, 0, 1, 3, largest, largest + 1, top - 1]),
                    Values::Wide => bits % (largest + 1),
                    _ => (bias - 4 + (roll >> 61)) << fraction | bits & ((1 << fraction) - 1),
                };
        }
        match (self, dtype.kind()) {
            (Values::Ids, _) => bits % SEGMENTS as u64,
            (Values::Positive, _) => 1 + bits % 100,
            (_, Kind::Bool) => special(&[0, 0, 1, 1, 1, 200]),
            _ if is_special => special(&[0, top, top - 1, u64::MAX]),
            (Values::Wide, _) => bits,
            _ => (bits % 201).wrapping_sub(100),
        }
    }
}

/// Adds a row-major tensor to a hash. All NaNs count as one.
pub fn hash(state: u64, x: &TensorRef) -> u64 {
    fn words<const N: usize>(mut state: u64, bytes: &[u8], highest_number: u64) -> u64 {
        for element in bytes.as_chunks::<N>().0 {
            let mut word = [0; 8];
            word[..N].copy_from_slice(element);
            let bits = u64::from_le_bytes(word);
            let is_nan = bits & (u64::MAX >> (65 - 8 * N)) > highest_number;
            state = mix(state, if is_nan { u64::MAX } else { bits });
        }
        state
    }
    let (real, bytes) = (x.dtype().real(), x.as_bytes().unwrap());
    let header = x.shape().iter().fold(mix(state, x.dtype() as u64), |h, &n| mix(h, n as u64));
    let highest_number = match real {
        DType::F8E4M3 => format(real).2,
        _ if real.is_float() => format(real).2 + 1,
        _ => u64::MAX,
    };
    match real.size() {
        1 => words::<1>(header, bytes, highest_number),
        2 => words::<2>(header, bytes, highest_number),
        4 => words::<4>(header, bytes, highest_number),
        _ => words::<8>(header, bytes, highest_number),
    }
}

#[test]
fn the_hash_sees_every_bit_but_a_nans() {
    let of = |x: f32| hash(0, &axiswise::View::new(&[1.0, x], &[2]).unwrap());
    assert_eq!(of(f32::NAN), of(f32::from_bits(0xFF80_0001)));
    assert_ne!(of(f32::NAN), of(f32::INFINITY));
    assert_ne!(of(0.0), of(-0.0));
    assert_ne!(of(1.0), of(1f32.next_up()));
}
