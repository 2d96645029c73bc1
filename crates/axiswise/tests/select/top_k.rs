//! `top_k` and `bottom_k` against a stable sort.

use crate::inputs::*;
use crate::support::{Dice, same};
use axiswise::{Context, DType, Scalar, TensorRef, View};

fn check(x: &TensorRef, k: usize, axis: isize, largest: bool) {
    let case = format!("{k} of {} along {axis}, largest: {largest}", describe(x));
    let choose = if largest { Context::top_k } else { Context::bottom_k };
    let [values, indices] = everywhere(&case, |context| {
        let top = choose(context, x, k, axis).unwrap();
        [top.values, top.indices]
    });
    let mut shape = x.shape().to_vec();
    shape[axis as usize] = k;
    assert_eq!((values.dtype(), values.shape(), indices.shape()), (x.dtype(), &*shape, &*shape));
    let results = lanes(&values, &[axis]).into_iter().zip(lanes(&indices, &[axis]));
    for (lane, (values, indices)) in lanes(x, &[axis]).iter().zip(results) {
        let mut order: Vec<usize> = (0..lane.len()).collect();
        order.sort_by(|&a, &b| {
            if largest { compare(&lane[b], &lane[a]) } else { compare(&lane[a], &lane[b]) }
        });
        for (place, &index) in order[..k].iter().enumerate() {
            assert_eq!(indices[place], Scalar::Int(index as i128), "{case}: place {place}");
            assert!(same(values[place], lane[index]), "{case}: place {place}");
        }
    }
}

#[test]
fn any_dtype_layout_and_k() {
    for seed in 0..400 {
        let dice = &mut Dice::new(seed);
        let input = Input::any(dice, ordered_dtype(seed));
        let x = input.view();
        let axis = dice.below(x.rank());
        let most = dice.pick(&[2, 12, 12, 40, 300, usize::MAX]).min(x.shape()[axis]);
        check(&x, most - dice.below(most / 2 + 1), axis as isize, dice.one_in(2));
    }
}

#[test]
fn repeated_lanes_each_get_their_leaders() -> axiswise::Result<()> {
    let values: Vec<i32> = (0..150).map(|i| i * 37 % 101).collect();
    check(&*View::new(&values, &[3, 1, 50])?.broadcast(&[4, 3, 7, 50])?, 5, 3, true);
    Ok(())
}

#[test]
fn sorted_and_tied_long_lanes() {
    for elements in awkward(70_001) {
        for (k, largest) in [(1, true), (10, false), (10, true), (700, true)] {
            check(&View::new(&elements, &[elements.len()]).unwrap(), k, 0, largest);
        }
    }
}

#[test]
fn sorted_tied_and_periodic_rows() {
    for len in [7, 32, 33, 100, 300, 1000] {
        // All that is large falls into one of the groups that a floor is estimated from.
        let periodic = (0..len).map(|at| if at % 16 == 3 { at as f32 } else { -1.0 / at as f32 });
        let rows = [awkward(len).concat(), periodic.collect()].concat();
        for dtype in [DType::F32, DType::F64] {
            let x = View::new(&rows, &[9, len]).unwrap().astype(dtype).unwrap();
            for (k, largest) in [(1, true), (4, false), (10, true), (12, true)] {
                check(&x, k.min(len), 1, largest);
                check(&x.view().slice(0, 7.., 1).unwrap(), k.min(len), 1, largest);
            }
        }
    }
}

#[test]
fn the_ends_of_an_integer_range_are_found() {
    for len in [5, 500] {
        for (fill, largest) in [(i64::MIN, true), (i64::MAX, true), (i64::MAX, false)] {
            check(&View::new(&vec![fill; 3 * len], &[3, len]).unwrap(), 4, 1, largest);
        }
    }
}
