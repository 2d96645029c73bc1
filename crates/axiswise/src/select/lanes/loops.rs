//! A nest whose two innermost loops are plain numbers, since tiles are cut from those.

use crate::plan::LoopNest;

#[derive(Clone, Copy)]
pub struct Loop {
    pub extent: usize,
    /// The input's stride, in bytes.
    pub step: isize,
    /// The output's stride, in elements.
    pub output: isize,
}

pub struct Loops {
    pub inner: Loop,
    pub second: Loop,
    /// Few layouts have more.
    others: Option<Box<LoopNest>>,
    /// How often the inner loop runs.
    pub runs: usize,
}

impl Loops {
    const UNIT: Loop = Loop { extent: 1, step: 0, output: 0 };
    pub const NONE: Loops =
        Loops { inner: Loops::UNIT, second: Loops::UNIT, others: None, runs: 1 };

    /// Adds a loop of extent other than 1 around the others, or lengthens one that it continues.
    #[inline(always)]
    pub fn wrap(&mut self, outer: Loop) {
        let continues = |Loop { extent, step, output }| {
            let span = |stride: isize| stride.checked_mul(extent as isize);
            span(step) == Some(outer.step) && span(output) == Some(outer.output)
        };
        if self.inner.extent == 1 {
            self.inner = outer;
        } else if self.runs == 1 && continues(self.inner) {
            self.inner.extent *= outer.extent;
        } else {
            if self.runs == 1 {
                self.second = outer;
            } else if self.others.is_none() && continues(self.second) {
                self.second.extent *= outer.extent;
            } else {
                self.others = Some(wrapped(self.others.take(), outer));
            }
            self.runs *= outer.extent;
        }
    }

    /// Where a run of the inner loop starts, in the input and in the output.
    #[inline(always)]
    pub fn start(&self, run: usize) -> [isize; 2] {
        let (visit, place) = divide(run, self.second.extent);
        let [input, output] = self.others.as_deref().map_or([0; 2], |nest| start(nest, visit));
        [input + place as isize * self.second.step, output + place as isize * self.second.output]
    }
}

#[inline(never)]
fn wrapped(nest: Option<Box<LoopNest>>, outer: Loop) -> Box<LoopNest> {
    let mut nest = nest.unwrap_or_else(|| Box::new(LoopNest::empty(2)));
    nest.wrap(outer.extent, |operand| [outer.step, outer.output][operand]);
    nest
}

#[inline(never)]
fn start(nest: &LoopNest, visit: usize) -> [isize; 2] {
    let offsets = nest.offsets(visit);
    [offsets[0], offsets[1]]
}

/// The quotient and remainder, without a division in the usual case.
#[inline(always)]
pub fn divide(value: usize, divisor: usize) -> (usize, usize) {
    if value < divisor { (0, value) } else { (value / divisor, value % divisor) }
}
