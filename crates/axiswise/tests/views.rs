//! Views are checked once, and rearranging them copies nothing.

use axiswise::{DType, Error, Order, Result, Tensor, View, ViewMut};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn counting(shape: &[usize]) -> Tensor {
    Tensor::from_vec((0..shape.iter().product::<usize>() as i32).collect(), shape).unwrap()
}

#[test]
fn rearranging_keeps_the_memory() -> Result<()> {
    let x = counting(&[2, 3, 4]);
    let y = x.view().permute(&[2, 0, 1])?.flip(0)?.slice(2, 1.., 1)?.slice(0, .., 2)?;
    assert_eq!(y.to_vec::<i32>()?, [7, 11, 19, 23, 5, 9, 17, 21]);
    assert_eq!(y.as_ptr(), x.as_ptr().wrapping_add(7 * 4));
    let merged = x.view().slice(2, .., 2)?.reshape(&[12])?;
    assert_eq!((merged.as_ptr(), merged.byte_strides()), (x.as_ptr(), &[8][..]));
    assert!(x.view().transpose().reshape(&[24]).is_err());
    Ok(())
}

#[test]
fn a_column_major_tensor_has_the_same_indices() -> Result<()> {
    let x = Tensor::from_vec_in(vec![1, 2, 3, 4, 5, 6], &[2, 3], Order::ColumnMajor)?;
    assert_eq!(x.to_vec::<i32>()?, [1, 3, 5, 2, 4, 6]);
    Ok(())
}

#[test]
fn impossible_views_are_refused() {
    assert!(View::new(&[0u8; 5], &[2, 3]).is_err());
    assert!(matches!(Tensor::zeros(DType::U8, &[1; 65]), Err(Error::RankTooHigh { rank: 65 })));
    assert!(matches!(Tensor::zeros(DType::F64, &[1 << 31, 1 << 31]), Err(Error::TooLarge { .. })));
    assert!(matches!(Tensor::zeros(DType::U8, &[1 << 55]), Err(Error::OutOfMemory { .. })));
    assert!(ViewMut::strided(&mut [0u8; 4], &[2, 2], &[1, 1], 0).is_err());
    assert!(matches!(counting(&[2]).to_vec::<f32>(), Err(Error::ElementType { .. })));
}

fn axis() -> impl Strategy<Value = (usize, isize)> {
    let extent = prop_oneof![8 => 0..5usize, 1 => Just(usize::MAX), 1 => Just(1 << 62)];
    let stride = prop_oneof![8 => -9..10isize, 1 => Just(isize::MIN), 1 => Just(isize::MAX)];
    (extent, stride)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_view_exists_only_within_its_slice(axes in prop::collection::vec(axis(), 0..4), offset in 0..45usize) {
        let data: Vec<i64> = (0..40).collect();
        let (shape, strides): (Vec<usize>, Vec<isize>) = axes.iter().copied().unzip();
        let made = View::strided(&data, &shape, &strides, offset);
        let reach = |sign: i128| {
            let spans = axes.iter().map(|&(extent, stride)| (extent as i128 - 1) * stride as i128 * sign);
            offset as i128 + sign * spans.map(|span| span.clamp(0, 1000)).sum::<i128>()
        };
        let inside = reach(-1) >= 0 && reach(1) < 40;
        let tame = axes.iter().all(|&(extent, stride)| extent < 5 && stride.unsigned_abs() < 10);
        match made {
            Ok(view) if view.is_empty() => prop_assert_eq!(view.sum(..)?.item::<i64>()?, 0),
            Ok(view) => {
                prop_assert!(inside);
                prop_assert_eq!(view.min(..)?.item::<i64>()?, reach(-1) as i64);
                prop_assert_eq!(view.max(..)?.item::<i64>()?, reach(1) as i64);
            }
            Err(_) => prop_assert!(!(inside && tame)),
        }
    }
}
