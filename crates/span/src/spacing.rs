//! The steps along a row that a kernel can take.

use axiswise_simd::Isa;

/// How the elements of a row lie. Its value is the step from one to the next, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// Each follows the last.
    Adjacent = 1,
    /// Each comes before the last.
    Reversed = -1,
    /// One element's gap lies between them.
    EverySecond = 2,
}

impl Spacing {
    /// The spacing of elements of `size` bytes that are `stride` bytes apart.
    #[inline(always)]
    pub fn of(stride: isize, size: usize) -> Option<Spacing> {
        match size as isize {
            size if stride == size => Some(Spacing::Adjacent),
            size if stride == -size => Some(Spacing::Reversed),
            size if stride == 2 * size => Some(Spacing::EverySecond),
            _ => None,
        }
    }

    /// Whether a kernel whose blocks have `lanes` elements reads such rows a block at a time.
    #[inline(always)]
    pub fn is_quick(self, isa: Isa, columns: usize, lanes: usize) -> bool {
        self == Spacing::Adjacent || (isa != Isa::Baseline && columns >= lanes)
    }
}
