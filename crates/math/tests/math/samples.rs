//! Seeded arguments, and running a function on them.

use crate::kernels::Function;
use axiswise_math::ScalarReal;
use axiswise_simd::Isa;
use fastrand::Rng;

/// Where one argument is drawn from.
#[derive(Clone, Copy)]
pub enum Range {
    /// Every finite encoding is as likely as any other.
    Any,
    Positive,
    Uniform(f64, f64),
    /// Either side of a point, at distances from 2⁻⁶⁰ to 1.
    Near(f64),
    /// Either sign, within a factor of 256 of the smallest normal number.
    Tiny,
    /// Either sign, within a factor of 256 of the largest number.
    Huge,
    /// Multiples of a step, by up to a count.
    Multiples(f64, i64),
}

impl Range {
    fn draw<T: ScalarReal>(self, rng: &mut Rng) -> f64 {
        let (smallest, largest) = limits::<T>();
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        let value = match self {
            Range::Any if size_of::<T>() == 4 => f32::from_bits(rng.u32(..)).into(),
            Range::Any => f64::from_bits(rng.u64(..)),
            Range::Positive => Range::Any.draw::<T>(rng).abs(),
            Range::Uniform(low, high) => low + (high - low) * rng.f64(),
            Range::Near(point) => point + sign * libm::exp2(-60.0 * rng.f64()),
            Range::Tiny => sign * smallest * libm::exp2(16.0 * rng.f64() - 8.0),
            Range::Huge => sign * largest * libm::exp2(-8.0 * rng.f64()),
            Range::Multiples(step, count) => step * rng.i64(-count..=count) as f64,
        };
        let value = round::<T>(value);
        if value.is_finite() { value } else { self.draw::<T>(rng) }
    }
}

/// The smallest normal number and the largest finite one.
pub fn limits<T>() -> (f64, f64) {
    match size_of::<T>() {
        4 => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
        _ => (f64::MIN_POSITIVE, f64::MAX),
    }
}

pub fn round<T: ScalarReal>(value: f64) -> f64 {
    T::from_f64(value).to_f64()
}

/// Arguments from each of the `ranges`, as values of `T`.
pub fn draw<T: ScalarReal, const N: usize>(ranges: &[[Range; N]]) -> Vec<[f64; N]> {
    let count = std::env::var("AXISWISE_MATH_SAMPLES").map_or(150, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    let cases = ranges.iter().flat_map(|ranges| std::iter::repeat_n(ranges, count));
    cases.map(|ranges| ranges.map(|range| range.draw::<T>(&mut rng))).collect()
}

/// Whether the bits are equal, or both are NaN.
pub fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// The results, once shown to be the same on every instruction set and beside other neighbours.
pub fn evaluate<T: ScalarReal, const N: usize>(
    function: &Function,
    cases: &[[f64; N]],
) -> Vec<[f64; 2]> {
    let mut order: Vec<usize> = (0..cases.len().next_multiple_of(16)).collect();
    order.iter_mut().for_each(|case| *case %= cases.len());
    let mut results: Vec<Option<[f64; 2]>> = vec![None; cases.len()];
    let mut rng = Rng::with_seed(2);
    for isa in Isa::available().flat_map(|isa| [isa; 2]) {
        let inputs: [Vec<T>; N] = std::array::from_fn(|i| {
            order.iter().map(|&case| T::from_f64(cases[case][i])).collect()
        });
        let [mut first, mut second] = [(); 2].map(|()| vec![T::default(); order.len()]);
        function.run(isa, &inputs.each_ref().map(Vec::as_slice), &mut [&mut first, &mut second]);
        for (lane, &case) in order.iter().enumerate() {
            let result = [first[lane].to_f64(), second[lane].to_f64()];
            let earlier = *results[case].get_or_insert(result);
            assert!(
                same(result[0], earlier[0]) && same(result[1], earlier[1]),
                "{}{:?} is {result:?} on {isa}, and was {earlier:?}",
                function.name,
                cases[case]
            );
        }
        rng.shuffle(&mut order);
    }
    results.into_iter().flatten().collect()
}

/// Asserts that no case's error exceeds `bound`.
pub fn assert_within<T, const N: usize>(
    name: &str,
    bound: f64,
    errors: impl Iterator<Item = ([f64; N], f64)>,
) {
    let (case, error) = errors.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap();
    let report = format!("{name} of {}: {error:.3} at {case:?}", std::any::type_name::<T>());
    println!("{report}");
    assert!(error <= bound, "{report} exceeds {bound}");
}

/// Declares a test that runs its body with `T` as `f32` and as `f64`.
macro_rules! both_widths {
    ($(fn $name:ident() $body:block)*) => {$(
        #[test]
        fn $name() {
            fn body<T: axiswise_math::ScalarReal>() $body
            body::<f32>();
            body::<f64>();
        }
    )*};
}

pub(crate) use both_widths;
