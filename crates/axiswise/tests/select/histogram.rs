//! Histograms against a search of their edges.

use crate::inputs::*;
use crate::support::Dice;
use axiswise::{Bins, TensorRef, View};

fn check(x: &TensorRef, bins: Bins<'_>) -> Vec<f64> {
    let case = format!("{bins:?} of {}", describe(x));
    let [counts, edges] = everywhere(&case, |context| {
        let histogram = context.histogram(x, bins).unwrap();
        [histogram.counts, histogram.edges]
    });
    let edges = edges.to_vec::<f64>().unwrap();
    assert!(edges.is_sorted(), "{case}");
    let mut want = vec![0; edges.len() - 1];
    for value in x.scalars().map(|value| value.to_f64()) {
        if (edges[0]..=edges[want.len()]).contains(&value) {
            let bin = edges[1..want.len()].partition_point(|&edge| edge <= value);
            want[bin] += 1;
        }
    }
    assert_eq!(counts.to_vec::<i64>().unwrap(), want, "{case}");
    edges
}

#[test]
fn any_dtype_layout_and_bins() {
    for seed in 0..300 {
        let dice = &mut Dice::new(seed);
        let (dtype, count) = (ordered_dtype(seed), dice.pick(&[1, 3, 10, 31, 64, 127, 128, 2000]));
        let input = Input::any(dice, dtype);
        let (low, high) =
            dice.pick(&[(-4.0, 4.0), (-0.3, 0.7), (0.0, 256.0), (1.0, 1.0), (-3e38, 3e38)]);
        let edges = [f64::NEG_INFINITY, -2.5, 0.0, 0.0, 0.1, 1.0, 1e30, f64::INFINITY];
        let bins = match dice.below(4) {
            0 => Bins::Edges(&edges[dice.below(3)..5 + dice.below(4)]),
            1 if !dtype.is_float() => count.into(),
            _ => Bins::within(count, low, high),
        };
        check(&input.view(), bins);
    }
}

#[test]
fn elements_on_and_beside_each_edge() {
    let ranges = [
        (-4.0, 4.0),
        (0.0, 1.0),
        (-1e-3, 7.3),
        (1e6, 1e6 + 3.0),
        (0.0, 1e-44),
        (-f64::MAX, f64::MAX),
    ];
    for ((low, high), count) in
        ranges.into_iter().flat_map(|range| [7, 50, 64, 1000].map(|n| (range, n)))
    {
        let bins = Bins::within(count, low, high);
        let edges = check(&View::new(&[0.0f64], &[1]).unwrap(), bins);
        let near: Vec<f64> =
            edges.iter().flat_map(|&at| [at.next_down(), at, at.next_up()]).collect();
        check(&View::new(&near, &[near.len()]).unwrap(), bins);
        let single = edges.iter().map(|&at| at as f32);
        let near: Vec<f32> = single.flat_map(|at| [at.next_down(), at, at.next_up()]).collect();
        check(&View::new(&near, &[near.len()]).unwrap(), bins);
        check(&View::new(&near, &[near.len()]).unwrap(), Bins::Edges(&edges));
    }
}

#[test]
fn edges_follow_numpy() {
    let edges =
        |elements: &[f64], bins| check(&View::new(elements, &[elements.len()]).unwrap(), bins);
    assert_eq!(edges(&[], 2.into()), [0.0, 0.5, 1.0]);
    assert_eq!(edges(&[3.0, 3.0], 2.into()), [2.5, 3.0, 3.5]);
    assert_eq!(edges(&[0.0, 1.0], 10.into())[7], 0.7000000000000001);
    let single = View::new(&[0.7f32], &[1]).unwrap();
    assert_eq!(check(&single, Bins::within(10, 0.0, 1.0))[7], f64::from(0.7f32));
}
