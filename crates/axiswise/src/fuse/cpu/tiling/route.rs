//! How code reaches each of its ports: where the tensor lies, or through the scratch.
#![allow(unsafe_code)]

use super::plane::Plane;
use crate::fuse::cpu::code::{Code, Port, Work};
use crate::fuse::cpu::{lookout::Lookout, machine::Frame};
use crate::{Isa, TensorRef, plan::Stage};
use axiswise_chain::{Direction, Links, MOST_SPACED};
use axiswise_span::{Input, Spacing, Span};
use smallvec::SmallVec;

/// With fewer elements, a stage takes longer to start than it saves.
const STAGED_FROM: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Route {
    pub port: Port,
    /// From the tensor's element 0 to the first that the loops visit.
    pub origin: isize,
    /// From row to row and from column to column.
    pub strides: [isize; 2],
    /// From one element to the next, as the code sees them.
    pub step: isize,
    pub spacing: Spacing,
    /// Whether its layout keeps the code from reading it where it lies. Its byte order may too.
    pub is_moved: bool,
    /// Where in the scratch it is staged, with its stage.
    pub staged: Option<(usize, Stage)>,
    /// For an output that is streamed from the scratch: where it lies there as in its tensor.
    bypass: Option<usize>,
    pub lookout: Option<Lookout>,
}

/// With `flat`, the code is to see the rows of a tile as one.
pub(super) fn routes(code: &Code, plane: &Plane, flat: bool) -> Vec<Route> {
    let (mut spaced, [rows, columns]) = (0, plane.extents());
    let route = |(index, &port): (usize, &Port)| {
        let strides = plane.strides(index);
        let (count, step) = match plane.direction {
            Direction::Along if port.is_lane => (rows, strides[0]),
            Direction::Whole if port.is_lane => (1, 0),
            _ => (columns, strides[1]),
        };
        let step = if count == 1 { port.dtype.size() as isize } else { step };
        let joins = !flat || port.is_lane || strides[0] == columns as isize * step;
        let spacing = match Spacing::of(step, port.dtype.size()) {
            _ if !joins => None,
            _ if port.splats(step) => Some(Spacing::Adjacent),
            Some(Spacing::Adjacent) => Some(Spacing::Adjacent),
            // Staging it once is quicker than gathering it in each chain.
            _ if plane.len() >= STAGED_FROM && readers(code, index) > 1 => None,
            spacing => {
                spacing.filter(|_| port.is_chained && spaced < MOST_SPACED).inspect(|_| spaced += 1)
            }
        };
        let origin = plane.kept.origin()[index] + plane.reduced.origin()[index];
        let (is_moved, spacing) = (spacing.is_none(), spacing.unwrap_or(Spacing::Adjacent));
        Route {
            port,
            origin,
            strides,
            step,
            spacing,
            is_moved,
            staged: None,
            bypass: None,
            lookout: None,
        }
    };
    code.ports.iter().enumerate().map(route).collect()
}

/// The chains that read a port.
fn readers(code: &Code, port: usize) -> usize {
    code.chains().filter(|chain| chain.links.reads(port as u32)).count()
}

impl Route {
    /// Whether it is an output of which each tile is one stretch of memory.
    pub fn fills_stretch(&self, [rows, columns]: [usize; 2]) -> bool {
        let size = self.port.dtype.size() as isize;
        let is_dense = self.strides == [columns as isize * size, size]
            || self.strides == [size, rows as isize * size];
        self.port.is_output && !self.port.is_lane && is_dense
    }

    /// Takes scratch at `used` for tiles of `count` elements, if it needs any. An output that
    /// `bypasses` the caches [fills a stretch](Self::fills_stretch).
    pub fn stage(&mut self, tensor: &TensorRef, count: usize, bypasses: bool, used: &mut usize) {
        let dtype = self.port.dtype;
        let mut take = || std::mem::replace(used, *used + count * dtype.size());
        if self.is_moved || tensor.swapped || bypasses {
            let slot = take();
            self.staged = Some((slot, Stage::new(dtype, tensor.swapped, dtype)));
            self.bypass = bypasses.then(|| if self.is_moved { take() } else { slot });
            (self.step, self.spacing) = (dtype.size() as isize, Spacing::Adjacent);
        }
    }

    /// Where a staged port's rows start in the scratch, and their stride. If it `moves`, an input is first read from
    /// `data`, or an output written there.
    ///
    /// # Safety
    /// The tile at `data` lies within the tensor, and the frame has the scratch of the tiling.
    #[inline(never)]
    pub unsafe fn transfer(
        &self,
        isa: Isa,
        frame: &Frame,
        extents: [usize; 2],
        data: *mut u8,
        moves: bool,
    ) -> (*const u8, isize) {
        let Some((slot, stage)) = &self.staged else { unreachable!("the port is staged") };
        let ([rows, columns], strides) = match self.port.is_lane {
            true => ([1, frame.lanes()], [0, self.strides[0] + self.strides[1]]),
            false => (extents, self.strides),
        };
        let scratch = |offset| frame.registers[0].0.wrapping_add(offset);
        let staged = Input::rows(scratch(*slot), columns as isize * self.step);
        // SAFETY: the caller's promise.
        unsafe {
            if moves && !self.port.is_output {
                stage.gather(isa, data, strides, rows, columns, scratch(*slot), staged.row_stride);
            } else if moves {
                let target = self.bypass.map_or(data, scratch);
                if self.bypass != Some(*slot) {
                    stage.scatter(
                        isa,
                        staged.data,
                        staged.row_stride,
                        rows,
                        columns,
                        target,
                        strides,
                    );
                }
                if self.bypass.is_some() {
                    let span = Span {
                        stream: true,
                        ..Span::row(rows * columns, data, [Input::row(target); 3])
                    };
                    axiswise_cast::copy_kernel(self.port.dtype).call(isa, &span);
                }
            }
        }
        (staged.data, staged.row_stride)
    }

    #[inline(always)]
    pub fn splats(&self) -> bool {
        self.step == 0
    }
}

/// By step: the links for a chain whose own do not suit its operands.
pub(super) fn fit_chains(code: &Code, routes: &[Route]) -> Vec<Option<Links>> {
    let spacings = routes.iter().zip(0..).map(|(route, slot)| (slot, route.spacing));
    let spacings: SmallVec<[_; MOST_SPACED]> =
        spacings.filter(|&(_, spacing)| spacing != Spacing::Adjacent).collect();
    if spacings.is_empty() {
        return Vec::new();
    }
    let fit = |work: &Work| match work {
        Work::Chain(chain) => chain.links.spaced(&spacings),
        _ => None,
    };
    code.steps.iter().map(|step| fit(&step.work)).collect()
}
