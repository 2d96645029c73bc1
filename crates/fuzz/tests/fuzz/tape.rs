//! An input's bytes read as choices, which are mostly sensible and sometimes extreme.

use axiswise::DType;

pub struct Tape<'a>(pub &'a [u8]);

/// Each is too large for any memory, so that no choice asks for a long but legitimate job.
const HUGE: [usize; 8] =
    [1 << 48, 1 << 56, (1 << 60) + 1, 1 << 62, (1 << 63) - 1, 1 << 63, (1 << 63) + 1, usize::MAX];

impl Tape<'_> {
    /// Zero, once the bytes are used up.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.split_off_first().map_or(0, |&byte| usize::from(byte) % bound)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn list<T>(&mut self, count: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| item(self)).collect()
    }

    pub fn size(&mut self) -> usize {
        match self.below(16) {
            15 => self.pick(&HUGE),
            14 => self.below(70),
            roll => [1, 2, 3, 4, 0, 5, 1][roll % 7],
        }
    }

    pub fn signed(&mut self) -> isize {
        let size = self.size() as isize;
        if self.one_in(3) { size.wrapping_neg() } else { size }
    }

    pub fn axis(&mut self, rank: usize) -> isize {
        if self.one_in(16) { self.signed() } else { self.below(rank.max(1)) as isize }
    }

    pub fn axes(&mut self, rank: usize) -> Vec<isize> {
        let mut axes: Vec<_> = (0..rank as isize).filter(|_| self.one_in(2)).collect();
        axes.extend(self.one_in(8).then(|| self.axis(rank)));
        let turn = self.below(axes.len().max(1));
        axes.rotate_left(turn);
        axes
    }

    pub fn shape(&mut self) -> Vec<usize> {
        let rank = self.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4, 6]);
        let mut shape = self.list(rank, Tape::size);
        if self.one_in(24) {
            shape.resize(self.pick(&[63, 64, 65]), 1);
            shape.rotate_left(self.pick(&[0, 1, 6]));
        }
        shape
    }

    /// In elements: mostly those of a row-major array, with either sign.
    pub fn strides(&mut self, shape: &[usize]) -> Vec<isize> {
        let mut dense = 1isize;
        let mut strides = vec![0; shape.len()];
        for (stride, &extent) in strides.iter_mut().zip(shape).rev() {
            *stride = match self.below(8) {
                7 | 6 => self.signed(),
                5 => dense.wrapping_neg(),
                _ => dense,
            };
            dense = dense.wrapping_mul(extent.max(1) as isize);
        }
        strides
    }

    pub fn float(&mut self) -> f64 {
        self.pick(&[0.5, 1.0, 0.0, 0.25, 2.0, -1.0, 5e-324, 1e308, f64::INFINITY, f64::NAN])
    }

    pub fn dtype(&mut self) -> DType {
        if self.one_in(2) { self.pick(&DType::ALL) } else { DType::F32 }
    }
}
