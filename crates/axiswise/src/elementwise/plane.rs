//! Chooses the loops that become a tile's rows and columns.

use crate::plan::LoopNest;

/// A tile with fewer elements would be all overhead.
const TINY: usize = 64;
/// A side of a transpose is lengthened if its runs have fewer bytes.
const SHORT_RUNS: [usize; 2] = [256, 1024];

/// The rows or the columns.
///
/// A transpose needs long runs in both directions. Where its loop is short, a side is *folded*: it
/// takes in the loop that continues the run, and each step of that one is a *sheet* of the first.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// The loop from one element to the next.
    pub level: usize,
    /// The loop that tiles cut: `level`, or the one that is folded in.
    pub step_level: usize,
    pub steps: usize,
    /// Elements in each step.
    pub sheet: usize,
}

pub(super) struct Plane {
    /// The rows, then the columns.
    pub sides: [Side; 2],
    /// Whether a port is denser down the rows than across the columns.
    pub transposed: bool,
}

/// Maps a pair. Unlike an array's `map`, it always inlines.
#[inline(always)]
pub(super) fn both<T, U>([rows, columns]: [T; 2], function: impl Fn(T) -> U) -> [U; 2] {
    [function(rows), function(columns)]
}

/// A port's stride in a loop. Past the last one, loops have extent 1.
#[inline(always)]
pub(super) fn stride(nest: &LoopNest, port: usize, level: usize) -> isize {
    if level < nest.depth() { nest.strides(level)[port] } else { 0 }
}

impl Plane {
    /// For ports whose elements have at most `size` bytes.
    #[inline(always)]
    pub fn choose(nest: &LoopNest, size: usize) -> Plane {
        let extent = |level: usize| nest.extents().get(level).copied().unwrap_or(1);
        let side = |level| Side { level, step_level: level, steps: extent(level), sheet: 1 };
        let others = 1..nest.depth();
        let crossing = (0..nest.origin().len()).find_map(|port| {
            let step = |&level: &usize| stride(nest, port, level).unsigned_abs();
            let densest = others.clone().filter(|level| step(level) != 0).min_by_key(step)?;
            (step(&densest) < step(&0)).then_some((port, densest))
        });
        let mut sides = [side(crossing.map_or(1, |(_, level)| level)), side(0)];
        if let Some((port, _)) = crossing {
            let shorter = usize::from(sides[1].steps <= sides[0].steps);
            for axis in [shorter, 1 - shorter] {
                let (port, Side { level, steps, .. }) = ([port, 0][axis], sides[axis]);
                let continues = |&next: &usize| {
                    stride(nest, port, next) == steps as isize * stride(nest, port, level)
                        && !sides.iter().any(|side| side.covers(next))
                };
                if steps.saturating_mul(size) < SHORT_RUNS[axis]
                    && let Some(next) = others.clone().find(continues)
                {
                    sides[axis] = Side { level, sheet: steps, ..side(next) };
                }
            }
        }
        if sides[0].len() * sides[1].len() < TINY
            && let Some(longest) = others.max_by_key(|&level| extent(level))
            && extent(longest) >= 4 * sides[0].len()
        {
            return Plane { sides: [side(longest), side(0)], transposed: false };
        }
        Plane { sides, transposed: crossing.is_some() }
    }

    /// The other loops, and how many of their visits are faster in memory than the rows' steps.
    #[inline(always)]
    pub fn outer(&self, nest: &LoopNest) -> (LoopNest, usize) {
        let (mut outer, mut faster) = (LoopNest::empty(nest.origin().len()), 1);
        for (level, &extent) in nest.extents().iter().enumerate() {
            if !self.sides.iter().any(|side| side.covers(level)) {
                outer.wrap(extent, |port| stride(nest, port, level));
                faster *= if level < self.sides[0].step_level { extent } else { 1 };
            }
        }
        (outer, faster)
    }

    #[inline(always)]
    pub fn is_folded(&self) -> bool {
        self.sides.iter().any(|side| side.sheet > 1)
    }
}

impl Side {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.steps * self.sheet
    }

    #[inline(always)]
    fn covers(&self, level: usize) -> bool {
        level == self.level || level == self.step_level
    }
}
