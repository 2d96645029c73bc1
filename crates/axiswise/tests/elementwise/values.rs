//! Every operation on every dtype, against the oracle and across instruction sets.

use crate::oracle::check;
use crate::support::{Dice, Stored, assert_same, serial_contexts};
use axiswise::{
    Binary, Complex, Context, DType, DType::*, Error, Op, Operand, Result, Tensor, Unary, View,
    bf16, f16,
};

/// Whether the second operand must be a positive integer.
pub fn divides(op: Op) -> bool {
    use Binary::*;
    matches!(op, Op::Binary(FloorDivide | TruncDivide | Remainder | Fmod | Pow))
}

fn check_everywhere(op: Op, inputs: &[Stored]) {
    let views: Vec<_> = inputs.iter().map(Stored::view).collect();
    let operands: Vec<Operand<'_>> = views.iter().map(Operand::from).collect();
    let dtypes: Vec<_> = inputs.iter().map(|input| input.dtype).collect();
    let values = &dtypes[usize::from(op == Op::Select)..];
    let common = values.iter().copied().reduce(DType::promote).unwrap();
    let mut results = serial_contexts().map(|context| context.map(op, &operands));
    match results.next().unwrap() {
        Err(Error::UnsupportedDType { dtype, supported, .. }) => {
            assert!(dtype == common && !supported.contains(&common), "{op:?} {dtypes:?}")
        }
        first => {
            let (first, case) = (first.unwrap(), format!("{op:?} {dtypes:?}"));
            check(op, &operands, &first, &case);
            results.for_each(|other| assert_same(&other.unwrap(), &first, &case));
        }
    }
}

#[test]
fn unary_functions_on_every_narrow_value_and_samples_of_the_rest() {
    let mut dice = Dice::new(1);
    for dtype in DType::ALL {
        let bytes = match dtype {
            F16 | BF16 => (0..=u16::MAX).flat_map(u16::to_ne_bytes).collect(),
            _ if dtype.size() == 1 => (0..=u8::MAX).collect(),
            _ => dice.elements(dtype, 4099, false),
        };
        let input = [Stored::run(bytes, dtype)];
        Unary::ALL.into_iter().for_each(|op| check_everywhere(Op::Unary(op), &input));
    }
}

#[test]
fn binary_functions_on_every_pair_of_dtypes() {
    let mut dice = Dice::new(2);
    for op in Binary::ALL.map(Op::Binary) {
        for (a, b) in DType::ALL.into_iter().flat_map(|a| DType::ALL.map(|b| (a, b))) {
            let count = if a == b { 4099 } else { 131 };
            let left = Stored::run(dice.elements(a, count, false), a);
            let mut right = Stored::run(dice.elements(b, count, divides(op)), b);
            if divides(op) && b.is_integer() && op != Op::Binary(Binary::Pow) {
                // Every other divisor is negative, and many of those are -1.
                for element in right.bytes.chunks_mut(b.size()).step_by(2) {
                    element.iter_mut().for_each(|byte| *byte = !*byte);
                    element[0] |= 1;
                }
            }
            check_everywhere(op, &[left, right]);
        }
    }
}

#[test]
fn binary_functions_on_every_pair_of_bytes_and_the_edges_of_the_halves() {
    use Binary::*;
    let edges = |n: u16| {
        [0, 0x3F80, 0x7C00, 0x7F80, 0x8000, 0xBF80, 0xFC00, 0xFF80][usize::from(n / 3)] + n % 3
    };
    let halves: Vec<Vec<u8>> =
        (0..24).map(|n| edges(n).wrapping_sub(1).to_ne_bytes().into()).collect();
    let bytes: Vec<Vec<u8>> = (0..=u8::MAX).map(|byte| vec![byte]).collect();
    for (dtype, values) in [(F8E4M3, &bytes), (F8E5M2, &bytes), (F16, &halves), (BF16, &halves)] {
        let left = values.iter().flat_map(|value| value.repeat(values.len())).collect();
        let pair = [left, values.concat().repeat(values.len())].map(|all| Stored::run(all, dtype));
        let arithmetic = [Add, Subtract, Multiply, Divide];
        for op in
            arithmetic.into_iter().chain([Maximum, Minimum, Equal, NotEqual, Less, GreaterEqual])
        {
            check_everywhere(Op::Binary(op), &pair);
        }
    }
}

#[test]
fn division_of_integers_around_the_limit_of_f32() {
    let (mut dice, limit) = (Dice::new(4), 1usize << 24);
    for (dtype, op) in
        [I32, U32].into_iter().flat_map(|d| [(d, Binary::Remainder), (d, Binary::TruncDivide)])
    {
        for most in [limit, limit + 2] {
            let mut draw = |least: usize, spread: usize| {
                let mut value = || {
                    let sign = if dtype == I32 && dice.one_in(2) { -1 } else { 1 };
                    sign * (least + dice.below(spread)) as i32
                };
                Stored::run((0..4099).flat_map(|_| value().to_ne_bytes()).collect(), dtype)
            };
            check_everywhere(Op::Binary(op), &[draw(most - 64, 64), draw(1, 9)]);
            check_everywhere(Op::Binary(op), &[draw(most - 64, 64), draw(most - 64, 64)]);
        }
    }
}

#[test]
fn division_of_wide_integers_around_the_limit_of_f64() {
    let (mut dice, limit) = (Dice::new(6), 1i64 << 50);
    for (dtype, op) in
        [I64, U64].into_iter().flat_map(|d| [(d, Binary::Remainder), (d, Binary::Fmod)])
    {
        let mut draw = |least: i64| {
            let mut value = || {
                let sign = if dtype == I64 && dice.one_in(2) { -1 } else { 1 };
                sign * (least + dice.below(64) as i64)
            };
            Stored::run((0..1031).flat_map(|_| value().to_ne_bytes()).collect(), dtype)
        };
        for (a, b) in
            [(limit - 62, 1), (limit - 62, limit - 62), (1, limit - 62), (limit - 62, limit / 3)]
        {
            check_everywhere(Op::Binary(op), &[draw(a), draw(b)]);
        }
    }
}

#[test]
fn widened_functions_round_as_their_f64_forms_do() -> Result<()> {
    use Unary::*;
    let (mut dice, context) = (Dice::new(5), Context::global()?);
    let mut draw = || {
        let mut value = |n: u32| match n % 3 {
            0 => f32::from_bits(dice.below(u32::MAX as usize) as u32),
            1 => f32::from_bits(1f32.to_bits() - 2000 + dice.below(4000) as u32),
            _ => dice.below(1 << 24) as f32 / 2097152.0 - 4.0,
        };
        Tensor::from_vec((0..60_000).map(&mut value).collect(), &[60_000])
    };
    let singles = [draw()?, draw()?];
    let doubles = [singles[0].astype(F64)?, singles[1].astype(F64)?];
    let unary = [Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh].map(Op::Unary);
    for op in unary.into_iter().chain([Binary::Atan2, Binary::Hypot].map(Op::Binary)) {
        let [got, want] = [&singles, &doubles]
            .map(|pair| context.map(op, &pair.each_ref().map(Operand::from)[..op.arity()]));
        for (got, want) in got?.to_vec::<f32>()?.into_iter().zip(want?.to_vec::<f64>()?) {
            let near = [1.0 - 1e-14, 1.0 + 1e-14].map(|factor| ((want * factor) as f32).to_bits());
            assert!(
                near.contains(&got.to_bits()) || (got.is_nan() && want.is_nan()),
                "{op:?}: {got} for {want}"
            );
        }
    }
    Ok(())
}

#[test]
fn where_and_clip_on_every_dtype() {
    let mut dice = Dice::new(3);
    for (op, dtype) in [Op::Select, Op::Clip].into_iter().flat_map(|op| DType::ALL.map(|d| (op, d)))
    {
        for other in DType::ALL {
            let count = if dtype == other { 4099 } else { 131 };
            let dtypes = if dice.one_in(2) { [other, dtype, dtype] } else { [dtype, dtype, other] };
            check_everywhere(op, &dtypes.map(|d| Stored::run(dice.elements(d, count, false), d)));
        }
    }
}

#[test]
fn clip_between_any_of_the_special_values() -> Result<()> {
    let special = [f32::NAN, f32::INFINITY, 1.0, 0.5, 0.0].map(|value| [value, -value]).concat();
    for dtype in [F8E4M3, F8E5M2, F16, BF16, F32, F64] {
        let values = View::new(&special, &[10])?.astype(dtype)?;
        let [x, low, high] =
            [0, 1, 2].map(|axis| values.view().broadcast_in_dim(&[10; 3], &[axis]));
        let (x, low, high) = (x?, low?, high?);
        let want = x.maximum(&low)?.minimum(&high)?;
        for context in serial_contexts() {
            assert_same(
                &*context.clip(&x, &low, &high)?,
                &want,
                &format!("{dtype} on {context:?}"),
            );
        }
    }
    Ok(())
}

#[test]
fn results_have_the_documented_dtypes() -> Result<()> {
    let context = Context::global()?;
    let of = |dtype| View::from_bytes(&[1; 16], dtype, &[], &[], 0).unwrap();
    for (op, a, b, result) in [
        (Binary::Add, U8, I8, I16),
        (Binary::Add, F16, BF16, F32),
        (Binary::Add, I8, BF16, BF16),
        (Binary::Add, U8, F8E4M3, F32),
        (Binary::Multiply, I32, F32, F64),
        (Binary::Multiply, F64, Complex64, Complex128),
        (Binary::Divide, U8, U8, F64),
        (Binary::FloorDivide, I16, I16, I16),
        (Binary::Atan2, U8, I8, F32),
        (Binary::Hypot, F8E5M2, F8E5M2, F8E5M2),
        (Binary::Less, U64, I64, Bool),
    ] {
        assert_eq!(context.binary(op, of(a), of(b))?.dtype(), result, "{op} of {a} and {b}");
    }
    assert_eq!(of(U8).add(1)?.dtype(), U8);
    assert_eq!(of(Bool).add(1)?.dtype(), I64);
    assert_eq!(of(I8).add(0.5)?.dtype(), F64);
    assert_eq!(of(BF16).add(0.1)?.dtype(), BF16);
    assert_eq!(of(F32).add(Complex::new(0.0, 1.0))?.dtype(), Complex64);
    assert_eq!([of(I16).exp()?.dtype(), of(I32).exp()?.dtype()], [F32, F64]);
    assert_eq!(of(Complex64).abs()?.dtype(), F32);
    Ok(())
}

#[test]
fn hard_cases() -> Result<()> {
    let small = [f16::from_f32(1.0 / 1024.0)];
    assert_eq!(View::new(&small, &[])?.multiply(98304)?.item::<f16>()?, f16::from_f32(96.0));

    let w = [Complex::new(2f32.powi(127), 2f32.powi(127))];
    let w = View::new(&w, &[])?;
    assert_eq!(w.divide(&w)?.item::<Complex<f32>>()?, Complex::new(1.0, 0.0));

    let z = [Complex::new(f64::INFINITY, 1.0)];
    let doubled = (2.0 * View::new(&z, &[])?)?.item::<Complex<f64>>()?;
    assert_eq!(doubled, Complex::new(f64::INFINITY, 2.0));

    assert_eq!((View::new(&[i32::MIN], &[])? / -1)?.item::<i32>()?, i32::MIN);
    let above = View::new(&[(1u64 << 63) + 1], &[])?.greater(View::new(&[i64::MAX], &[])?)?;
    assert!(above.item::<bool>()?);

    let bytes = View::new(&[0u8, 255], &[2])?;
    assert_eq!(bytes.less(256)?.to_vec::<bool>()?, [true, true]);
    assert_eq!(bytes.equal(-1)?.to_vec::<bool>()?, [false, false]);
    assert_eq!(bytes.clip(-5, 300)?.to_vec::<u8>()?, [0, 255]);
    assert_eq!(bytes.clip(Some(7), None::<u8>)?.to_vec::<u8>()?, [7, 255]);
    assert_eq!(bytes.clip(Operand::Absent, 7)?.to_vec::<u8>()?, [0, 7]);

    // The scalar is an f32 in arithmetic: as a bf16 it would be a tie, and round down to 256.
    let sum = View::new(&[bf16::from_f32(256.0)], &[])?.add(1.001)?;
    assert_eq!(sum.item::<bf16>()?, bf16::from_f32(258.0));
    Ok(())
}
