//! Joins links that one loop can run, so that the values between them stay in registers.

use crate::{Action, Action::*, Link, Place, Target};
use std::iter::repeat;

/// How many links a join looks back over.
const REACH: usize = 12;

/// The action for a `first` whose value is the input at `position` of a `second`. Its inputs are
/// those of the first and then the second's others. Where it has a pattern, a letter stands for each:
/// `c` must be a constant, `v` may be anything, and `=` must repeat the first input, and is dropped.
fn compound(first: Action, second: Action, position: usize) -> Option<(Action, &'static [u8])> {
    Some(match (first, second, if second.commutes() { 0 } else { position }) {
        (Multiply, Add, 0) => (MultiplyAdd, b""),
        (Multiply, Multiply, 0) => (MultiplyTwice, b""),
        (Add, Multiply, 0) => (AddMultiply, b""),
        (Subtract, Multiply, 0) => (SubtractMultiply, b""),
        (Subtract, Divide, 0) => (SubtractDivide, b""),
        (Subtract, Square, 0) => (SubtractSquare, b""),
        (Subtract, Exp, 0) => (SubtractExp, b""),
        (Multiply, Tanh, 0) => (ScaleTanh, b"vc"),
        (MultiplyTwice, MultiplyAdd, 0) => (Cubic, b"vc==="),
        (Add, MultiplyTwice, 2) => (Gate, b"vcvc"),
        (Multiply, MultiplyAdd, 2) => (Blend, b"vcvc"),
        (Blend, Add, 0) => (BlendAdd, b"vcvcc"),
        (Round, StoreI8, 0) => (RoundToI8, b""),
        (Multiply, RoundToI8, 0) => (MultiplyToI8, b""),
        (Square, FeedSum, 0) => (FeedSquares, b""),
        (Multiply, FeedSum, 0) => (FeedProducts, b""),
        (SubtractSquare, FeedSum, 0) => (FeedDistance, b""),
        (Abs, FeedPeak, 0) => (FeedPeak, b""),
        (Subtract, FeedPeak, 0) => (FeedPeakDifference, b""),
        _ => return None,
    })
}

/// In `links`, each of the `locals` is written once.
pub(crate) fn joined(links: &[Link], locals: usize) -> Vec<Link> {
    let mut uses = vec![0usize; locals];
    for &input in links.iter().flat_map(Link::inputs) {
        if let Place::Local(local) = input {
            uses[local as usize] += 1;
        }
    }
    let mut done: Vec<Link> = Vec::with_capacity(links.len());
    for &(mut link) in links {
        while let Some((index, both)) = with_producer(&done, &link, &uses) {
            done.remove(index);
            link = both;
        }
        done.push(link);
        join_gram(&mut done);
    }
    done
}

/// The latest of `earlier` that `second` can take in, and the link for both.
fn with_producer(earlier: &[Link], second: &Link, uses: &[usize]) -> Option<(usize, Link)> {
    earlier.iter().enumerate().rev().take(REACH).find_map(|(index, first)| {
        let Target::Local(local) = first.target else { return None };
        let value = Place::Local(local);
        let position = second.inputs().iter().position(|&input| input == value)?;
        let (action, pattern) = compound(first.action, second.action, position)?;
        let others = second.inputs().iter().filter(|&&input| input != value);
        let inputs = first.inputs().iter().chain(others).zip(pattern.iter().chain(repeat(&b'v')));
        let suits = |(&input, letter): (&Place, &u8)| match letter {
            b'c' => matches!(input, Place::Constant(_)),
            b'=' => input == first.inputs()[0],
            _ => true,
        };
        let can_join =
            uses[local as usize] == 1 && inputs.clone().all(suits) && can_wait(&earlier[index..]);
        let kept = inputs.filter(|&(_, &letter)| letter != b'=').map(|(&input, _)| input);
        can_join.then(|| (index, Link::new(action, kept, second.target)))
    })
}

/// Whether the first of `links` may run after the others, which must not write what it reads.
fn can_wait(links: &[Link]) -> bool {
    links[1..].iter().all(|link| match link.target {
        Target::Operand(operand) => !links[0].inputs().contains(&Place::Operand(operand)),
        _ => true,
    })
}

/// Feeds the sums of w·x, w² and x² from one load of each, once the last of them has come.
fn join_gram(links: &mut Vec<Link>) {
    let recent = links.len().saturating_sub(REACH)..links.len();
    let gram = recent.clone().find_map(|products| {
        let (FeedProducts, &[w, x]) = (links[products].action, links[products].inputs()) else {
            return None;
        };
        let squares = |input| {
            let is_it = |link: &Link| link.action == FeedSquares && link.inputs() == [input];
            recent.clone().find(|&index| is_it(&links[index]))
        };
        let found = [products, squares(w)?, squares(x)?];
        (w != x && found.iter().all(|&index| can_wait(&links[index..]))).then_some(([w, x], found))
    });
    let Some((inputs, mut found)) = gram else { return };
    let folds = found.map(|index| match links[index].target {
        Target::Folds([fold, ..]) => fold,
        _ => unreachable!("each feeds a fold"),
    });
    found.sort_unstable();
    for index in found.into_iter().rev() {
        links.remove(index);
    }
    links.push(Link::new(FeedGram, inputs, Target::Folds(folds)));
}
