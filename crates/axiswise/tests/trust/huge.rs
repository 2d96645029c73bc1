//! Arrays with more elements than 32 bits can count. Pages that stay zero take no memory.

use crate::pages::{Flush, Guarded};
use axiswise::{
    Along, Binary, Bins, Context, DType, Over, Result, Scalar, Scan, Tensor, TensorRef,
};
use axiswise::{View, ViewMut};

const SIDE: usize = (1 << 16) + 3;
const LEN: usize = SIDE * SIDE;
/// The elements that are not zero: one early, and two past 2³².
const MARKS: [(usize, u8); 3] = [(5, 1), ((1 << 32) + 9, 200), (LEN - 2, 7)];

fn marked() -> Guarded {
    let mut memory = Guarded::new(1, LEN);
    MARKS.iter().for_each(|&(place, value)| memory.bytes(LEN, Flush::End)[place] = value);
    memory
}

fn integers(x: Result<Tensor>) -> Vec<usize> {
    x.unwrap().scalars().map(|value| value.to_f64() as usize).collect()
}

fn at(x: &TensorRef, place: usize) -> usize {
    integers(x.view().slice(0, place..=place, 1).unwrap().to_tensor())[0]
}

#[test]
#[ignore = "reads 4 GiB many times"]
fn reductions_count_and_index() -> Result<()> {
    let mut memory = marked();
    let bytes = &*memory.bytes(LEN, Flush::End);
    let (x, peak) = (View::new(bytes, &[LEN])?, MARKS[1].0);
    assert_eq!(at(&x, peak), 200);
    assert_eq!(integers(x.sum(..)), [208]);
    assert_eq!(x.mean(..)?.item::<f64>()?, 208.0 / LEN as f64);
    assert_eq!(integers(x.argmax(..)), [peak]);
    assert_eq!(integers(x.view().flip(0)?.argmax(..)), [LEN - 1 - peak]);
    assert!(x.argmax(Over::all().dtype(DType::U32)).is_err());
    assert_eq!(integers(x.lazy().equal(0).count_nonzero(..).eval()), [LEN - 3]);
    let mask = View::from_bytes(bytes, DType::Bool, &[LEN], &[1], 0)?;
    assert_eq!(integers(x.min(Over::all().mask(&mask).initial(255))), [1]);

    let square = x.reshape(&[SIDE, SIDE])?;
    let (rows, columns) = (square.sum(1)?, square.argmax(0)?);
    for (place, value) in MARKS {
        assert_eq!(
            [at(&rows, place / SIDE), at(&columns, place % SIDE)],
            [value.into(), place / SIDE]
        );
    }
    assert_eq!(integers(square.transpose().argmax(..)), [peak % SIDE * SIDE + peak / SIDE]);
    Ok(())
}

#[test]
#[ignore = "reads 4 GiB many times"]
fn selection_counts_and_indexes() -> Result<()> {
    let mut memory = marked();
    let x = View::new(memory.bytes(LEN, Flush::End), &[LEN])?;
    assert_eq!(integers(Ok(x.top_k(3, 0)?.indices)), [MARKS[1].0, MARKS[2].0, MARKS[0].0]);
    assert_eq!(integers(Ok(x.histogram(Bins::within(2, 0.0, 256.0))?.counts)), [LEN - 1, 1]);
    assert_eq!(integers(x.quantile([0.5, 1.0], 0)), [0, 200]);
    let counts = x.bincount(None, 0)?;
    assert_eq!([at(&counts, 0), at(&counts, 200)], [LEN - 3, 1]);
    Ok(())
}

#[test]
#[ignore = "writes 4 GiB"]
fn scans_and_maps_reach_the_end() -> Result<()> {
    let (context, mut memory) = (Context::global()?, marked());
    let mut x = ViewMut::new(memory.bytes(LEN, Flush::End), &[LEN])?;
    context.scan_in_place(Scan::CumSum, &mut x, Along::axis(0))?;
    let [early, peak, late] = MARKS.map(|(place, _)| place);
    let places = [early - 1, early, peak - 1, peak, late - 1, late, LEN - 1];
    assert_eq!(places.map(|place| at(&x, place)), [0, 1, 1, 201, 201, 208, 208]);

    context.binary_in_place(Binary::Add, &mut x, 40)?;
    assert_eq!(places.map(|place| at(&x, place)), [40, 41, 41, 241, 241, 248, 248]);
    assert_eq!(integers(x.count_nonzero(..)), [LEN]);
    let total =
        40 * LEN + MARKS.map(|(at, value)| (LEN - at) * value as usize).iter().sum::<usize>();
    assert_eq!(integers(x.sum(..)), [total]);
    Ok(())
}

#[test]
fn a_repeated_element_is_counted_past_32_bits() -> Result<()> {
    let x = View::new(&[3u8, 0], &[2, 1])?.broadcast(&[2, LEN])?;
    assert_eq!(integers(x.sum(1)), [3 * LEN, 0]);
    assert_eq!(integers(x.argmin(..)), [LEN]);
    let summary = x.summary()?;
    assert_eq!((summary.zeros, summary.mean), (LEN as u64, Some(Scalar::Float(1.5))));
    Ok(())
}
