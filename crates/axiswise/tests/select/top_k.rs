//! `top_k` and `bottom_k` against a stable sort.

use crate::inputs::*;
use crate::support::{Dice, same};
use axiswise::{Context, Scalar, TensorRef, View};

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
fn sorted_and_tied_long_lanes() {
    for elements in awkward(70_001) {
        for (k, largest) in [(1, true), (10, false), (10, true), (700, true)] {
            check(&View::new(&elements, &[elements.len()]).unwrap(), k, 0, largest);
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
