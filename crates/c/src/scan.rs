//! Scans.

use crate::arguments::{Answer, Elements, answer, context_or_default, output, required};
use crate::codes::SCANS;
use crate::status::{Status, status};
use axiswise::{Along, Context, dlpack::DLTensor};

/// `axiswise_scan_options`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Options {
    exclusive: bool,
    reverse: bool,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_scan(
    context: Option<&Context>,
    op: u32,
    x: Option<&DLTensor>,
    axis: i32,
    options: Option<&Options>,
    out: Option<&DLTensor>,
) -> Status {
    status("axiswise_scan", || {
        let places = &mut (None, None);
        // SAFETY: the header's conditions on tensors.
        let (x, out) =
            unsafe { (required("x", x)?.view_in(&mut places.0)?, output(out, &mut places.1)?) };
        let Options { exclusive, reverse } = options.copied().unwrap_or_default();
        let along = Along::axis(axis as isize).exclusive(exclusive).reverse(reverse);
        context_or_default(context)?.scan_into(SCANS.decode(op)?, x, along, out)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn axiswise_scan_shape(
    op: u32,
    x: Option<&DLTensor>,
    axis: i32,
    result: Answer<'_>,
) -> Status {
    status("axiswise_scan_shape", || {
        let place = &mut None;
        // SAFETY: the header's conditions on tensors; the query reads no element.
        let x = unsafe { Elements::Ignored.view(required("x", x)?, place) }?;
        answer(result, Context::global()?.scan_output(SCANS.decode(op)?, x, axis as isize)?)
    })
}
