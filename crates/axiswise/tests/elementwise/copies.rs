//! Casts and copies between layouts. The cast kernels' own tests cover their rounding.

use crate::support::{CONTEXTS, Dice, Stored, assert_same};
use axiswise::{Context, Conversion, DType, F8E5M2, Order, Result, Tensor, View, ViewMut};

/// The elements in row-major order, read one at a time.
fn packed(stored: &Stored) -> Stored {
    let mut starts = vec![stored.offset];
    for (&extent, &stride) in stored.shape.iter().zip(&stored.strides) {
        let along =
            |&at: &usize| (0..extent as isize).map(move |i| at.wrapping_add_signed(i * stride));
        starts = starts.iter().flat_map(along).collect();
    }
    let element = |&start: &usize| &stored.bytes[start..][..stored.dtype.size()];
    let mut bytes: Vec<u8> = starts.iter().flat_map(element).copied().collect();
    if stored.swapped {
        bytes.chunks_mut(stored.dtype.real().size()).for_each(<[u8]>::reverse);
    }
    Stored::run(bytes, stored.dtype)
}

#[test]
fn any_layout_converts_as_a_plain_run_does() -> Result<()> {
    for seed in 0..700 {
        let mut dice = Dice::new(9000 + seed);
        let (shape, from) = (dice.shape(), dice.pick(&DType::ALL));
        let to = Some(dice.pick(&DType::ALL)).filter(|to| to.is_complex() || !from.is_complex());
        let (to, saturate) = (to.filter(|_| dice.one_in(2)).unwrap_or(from), dice.one_in(4));
        let conversion = Conversion::to(to).saturate(saturate);
        let own = dice.part_of(&shape);
        let x = Stored::random(&mut dice, from, &own, false);
        let want = packed(&x).view().astype(conversion)?.reshape(&own)?;
        let want = want.view().broadcast(&shape)?;

        let before = Stored::random(&mut dice, to, &shape, false);
        let order = dice.pick(&[None, Some(Order::RowMajor), Some(Order::ColumnMajor)]);
        let (mut first_out, mut first_new) = (None::<Stored>, None::<Tensor>);
        for context in CONTEXTS.iter() {
            let case = format!("seed {seed} on {context:?}");
            let new = context.astype(&*x.view().broadcast(&shape)?, conversion.order(order))?;
            assert!(order.is_none_or(|order| new.is_contiguous(order)), "{case}");
            assert_same(&new, first_new.as_deref().unwrap_or(&want), &case);
            first_new.get_or_insert(new);

            let mut out = before.clone();
            context.astype_into(&x.view(), saturate, &mut out.view_mut())?;
            if first_out.as_ref().is_none_or(|first| first.bytes != out.bytes) {
                assert_same(&out.view(), &want, &case);
                assert!(out.keeps_gaps_of(&before), "{case}");
                first_out = Some(out);
            }
        }
    }
    Ok(())
}

#[test]
fn saturation_is_a_choice() -> Result<()> {
    let x = View::new(&[1e6f32, f32::NEG_INFINITY], &[2])?;
    let values = |to| x.astype(to)?.to_vec::<F8E5M2>().map(|v| [v[0].to_f32(), v[1].to_f32()]);
    let to = Conversion::to(DType::F8E5M2);
    assert_eq!(values(to)?, [f32::INFINITY, f32::NEG_INFINITY]);
    assert_eq!(values(to.saturate(true))?, [57344.0, -57344.0]);
    Ok(())
}

#[test]
fn a_copy_of_foreign_bools_holds_only_zeros_and_ones() -> Result<()> {
    let x = View::from_bytes(&[0, 2, 255, 0], DType::Bool, &[2, 2], &[1, 2], 0)?;
    assert_eq!(x.copy(Order::RowMajor)?.as_slice::<bool>()?, [false, true, true, false]);
    Ok(())
}

#[test]
fn a_number_fills_an_output() -> Result<()> {
    let (context, mut elements) = (Context::global()?, [1u8; 5]);
    let mut out = ViewMut::new(&mut elements, &[5])?.slice(0, .., 2)?;
    context.copy_into(200, &mut out)?;
    assert!(context.copy_into(256, &mut out).is_err());
    assert!(context.copy_into(0.5, &mut out).is_err());
    assert_eq!(elements, [200, 1, 200, 1, 200]);
    Ok(())
}

#[test]
fn to_shape_takes_strides_that_reshape_cannot() -> Result<()> {
    let x = View::new(&[1, 2, 3, 4, 5, 6], &[2, 3])?.transpose();
    assert!(x.clone().reshape(&[2, 3]).is_err());
    let reshaped = x.to_shape(&[2, 3])?;
    assert_eq!((reshaped.shape(), reshaped.as_slice()?), (&[2, 3][..], &[1, 4, 2, 5, 3, 6][..]));
    assert!(x.to_shape(&[4]).is_err());
    Ok(())
}
