//! Code with the numbers of one call, and what its tiles report.

use super::code::{Code, Variable};
use crate::elementwise::call::{failed, refused};
use crate::fuse::operation::{Class, Operation};
use crate::fuse::planner::Binding;
use crate::{Binary, Context, Op, Result, Scalar};
use axiswise_chain::{Direction, Folding};
use axiswise_map::{Argument, Check, Constant};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{borrow::Cow, sync::OnceLock};

/// Threads share it.
pub(super) struct Bound<'a> {
    pub context: &'a Context,
    pub code: &'a Code,
    pub constants: Cow<'a, [Constant]>,
    pub failure: OnceLock<(Op, Check)>,
    pub doubt: AtomicBool,
}

impl<'a> Bound<'a> {
    #[inline(always)]
    pub fn new(context: &'a Context, code: &'a Code, binding: &Binding<'_>) -> Result<Self> {
        let mut bound = Bound::unbound(context, code);
        bound.bind(binding).map(|()| bound)
    }

    /// With stand-ins for the numbers that vary.
    #[inline(always)]
    pub fn unbound(context: &'a Context, code: &'a Code) -> Self {
        let (constants, doubt) = (Cow::from(&code.constants), AtomicBool::new(false));
        Bound { context, code, constants, failure: OnceLock::new(), doubt }
    }

    #[inline(always)]
    pub fn bind(&mut self, binding: &Binding<'_>) -> Result<()> {
        for variable in &self.code.variables {
            self.constants.to_mut()[variable.constant] = constant(variable, binding)?;
        }
        Ok(())
    }

    /// Whether a fold may have left its range. The outputs then hold anything.
    #[inline]
    pub fn is_in_doubt(&self) -> bool {
        self.doubt.load(Relaxed)
    }

    /// Whether the outputs are right, or what went wrong in a tile.
    #[inline(always)]
    pub fn outcome(&self) -> Result<bool> {
        match self.failure.get() {
            _ if self.is_in_doubt() => Ok(false),
            Some(&(op, check)) => Err(failed(op, check)),
            None => Ok(true),
        }
    }

    #[inline]
    pub fn folding(&self, direction: Direction, states: *mut u8, length: usize) -> Folding {
        Folding { direction, states, length: length as f64, sums: None, doubt: &self.doubt }
    }
}

fn constant(variable: &Variable, binding: &Binding<'_>) -> Result<Constant> {
    let (graph, (user, place)) = (binding.graph, variable.user);
    let (user, id) = (&graph[user], graph[user].arguments[place]);
    match (&user.operation, binding.number(id)) {
        // An integer may be out of range, and `nextafter` rounds its target.
        (&Operation::Map(op), number)
            if graph[id].class == Class::Weak
                && (!matches!(number, Scalar::Float(_)) || op == Op::Binary(Binary::Nextafter)) =>
        {
            let mut arguments = graph.arguments(op, &user.arguments);
            arguments[place] = Argument::Scalar(number);
            Ok(op.prepare(&arguments).map_err(|refusal| refused(op, refusal))?.constants[place])
        }
        (_, number) => Ok(Constant::new(number, variable.dtype)),
    }
}
