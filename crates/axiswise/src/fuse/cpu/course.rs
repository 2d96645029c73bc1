//! What each thread remembers of the passes that it has run.

use super::{tiling::Resident, way::Way};
use crate::TensorRef;
use std::cell::Cell;

/// A course replaces the one that has its slot.
const SLOTS: usize = 64;

thread_local! {
    static COURSES: [Cell<Option<Box<Course>>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
}

/// All that a course depends on.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    /// A number that no other pass has had.
    pub pass: u64,
    pub reads: &'a [&'a TensorRef],
    /// The pass's shape, unless the reads tell it.
    pub shape: &'a [usize],
}

/// How a pass runs on tensors that lie in one way. It points at no data.
pub(super) struct Course {
    pass: u64,
    /// The rest of its key. The tensors have no data.
    reads: Vec<TensorRef>,
    shape: Vec<usize>,
    /// The results, without their data.
    pub writes: Vec<TensorRef>,
    /// The program's only output, if the pass makes it and its layout owns no memory, and its number of elements.
    pub only: Option<(TensorRef, usize)>,
    pub way: Way,
    /// For a call that leaves a doubt.
    pub careful: Option<Way>,
    pub resident: Option<Box<Resident>>,
}

impl Key<'_> {
    #[inline(always)]
    fn slot(self) -> usize {
        let ends = |x: &&TensorRef| {
            let (shape, stride) = (x.shape(), x.byte_strides().last().copied().unwrap_or(0));
            shape.iter().fold(stride as usize, |sum, extent| sum.rotate_left(21) ^ extent)
        };
        let mixed = (self.reads.first().map_or(0, ends) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed >> 58).wrapping_add(self.pass) as usize % SLOTS
    }

    #[inline(always)]
    fn is_of(self, course: &Course) -> bool {
        let lies_alike = |(x, own): (&&TensorRef, &TensorRef)| {
            (x.dtype, x.swapped) == (own.dtype, own.swapped)
                && same(x.shape(), own.shape())
                && same(x.byte_strides(), own.byte_strides())
        };
        course.pass == self.pass
            && self.reads.iter().zip(&course.reads).all(lies_alike)
            && same(self.shape, &course.shape)
    }

    /// Calls `run` with the course that this thread has for the key, if it has one. The course is
    /// off its slot meanwhile, since a foreign pool may start another call on this thread.
    #[inline(always)]
    pub fn with<T>(
        self,
        run: impl FnOnce(Option<&mut Course>, &mut Option<Box<Course>>) -> T,
    ) -> T {
        let slot = self.slot();
        let (mut kept, mut new) = (COURSES.try_with(|all| all[slot].take()).ok().flatten(), None);
        let outcome = run(kept.as_deref_mut().filter(|course| self.is_of(course)), &mut new);
        if new.is_some() {
            kept = new;
        }
        // On a thread that is ending, the unused closure drops the course.
        let _ = COURSES.try_with(|all| all[slot].set(kept));
        outcome
    }

    pub fn course(
        self,
        writes: Vec<TensorRef>,
        only: Option<(TensorRef, usize)>,
        way: Way,
    ) -> Box<Course> {
        let read = |x: &&TensorRef| TensorRef {
            data: std::ptr::null_mut(),
            layout: x.layout.clone(),
            ..**x
        };
        let (reads, shape) = (self.reads.iter().map(read).collect(), self.shape.to_vec());
        Box::new(Course {
            pass: self.pass,
            reads,
            shape,
            writes,
            only,
            way,
            careful: None,
            resident: None,
        })
    }
}

/// As `==`, without its call of `memcmp`.
#[inline(always)]
fn same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    match (a, b) {
        ([a, b], [c, d]) => a == c && b == d,
        _ => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b),
    }
}
