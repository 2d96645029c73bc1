//! Expressions that are planned once and run many times.

use super::Expr;
use super::cpu::{Call, Executable};
use super::operation::Operation;
use super::planner::{Graph, Signature, Task, explain, flatten, schedule};
use crate::{Context, Error, Operand, Result, Tensor, TensorRef};
use std::{fmt, marker::PhantomData};

/// A plan for some expressions, which serves inputs of any sizes and layouts. Any number of threads
/// can run one at once.
///
/// ```
/// use axiswise::{DType, Expr, Over, Program, View};
/// let x = Expr::placeholder("x", DType::F32, ["rows", "columns"]);
/// let rows = Over::axis(1).keepdims(true);
/// let e = (&x - x.max(rows)).exp();
/// let softmax = Program::new([&x], [&e / e.sum(rows)])?;
/// assert_eq!(softmax.passes(), 1);
///
/// let logits = View::new(&[3.0f32; 8], &[2, 4])?;
/// assert_eq!(softmax.run(&[(&logits).into()])?[0].to_vec::<f32>()?, [0.25; 8]);
/// # Ok::<(), axiswise::Error>(())
/// ```
pub struct Program<'a> {
    graph: Graph,
    tasks: Vec<Task>,
    signature: Signature,
    executable: Executable,
    borrows: PhantomData<&'a TensorRef>,
}

impl<'a> Program<'a> {
    /// Plans `outputs`. The `inputs` are their placeholders and parameters, in a call's order.
    pub fn new<'e>(
        inputs: impl IntoIterator<Item = &'e Expr<'a>>,
        outputs: impl IntoIterator<Item = impl Into<Expr<'a>>>,
    ) -> Result<Self>
    where
        'a: 'e,
    {
        let inputs: Vec<_> = inputs.into_iter().cloned().collect();
        Program::plan(&inputs, &outputs.into_iter().map(Into::into).collect::<Vec<_>>())
    }

    fn plan(inputs: &[Expr<'a>], outputs: &[Expr<'a>]) -> Result<Self> {
        let graph = flatten(inputs, outputs)?;
        let (signature, tasks) = (Signature::new(&graph)?, schedule(&graph));
        let executable = Executable::new(&graph, &tasks);
        Ok(Program { graph, tasks, signature, executable, borrows: PhantomData })
    }

    /// Runs on the global context, as [`Context::run`] does.
    #[inline]
    pub fn run(&self, inputs: &[Operand<'_>]) -> Result<Vec<Tensor>> {
        Context::global()?.run(self, inputs)
    }

    /// Puts the last output in `last`, and the others in `earlier`.
    fn run_with(
        &self,
        context: &Context,
        inputs: &[Operand<'_>],
        earlier: &mut Vec<Tensor>,
        last: &mut Option<Tensor>,
    ) -> Result<()> {
        let mut binding = self.signature.unbound(&self.graph);
        let is_closed = self.executable.is_closed;
        if !is_closed {
            self.signature.bind(&mut binding, inputs)?;
        }
        self.executable.repeat(Call { context, binding: &binding }, &self.tasks, inputs, last)?;
        if last.is_some() {
            return Ok(());
        }
        if is_closed {
            self.signature.bind(&mut binding, inputs)?;
        }
        let call = Call { context, binding: &binding };
        self.executable
            .run(call, &self.tasks, inputs, &mut |output| earlier.extend(last.replace(output)))
    }

    /// The number of passes over memory. Views are none.
    pub fn passes(&self) -> usize {
        let is_view = |task: &&Task| matches!(task, Task::Single(id) if matches!(self.graph[*id].operation, Operation::View(_)));
        self.tasks.len() - self.tasks.iter().filter(is_view).count()
    }

    /// Lists the passes, what each computes, and what it leaves in memory.
    pub fn explain(&self) -> String {
        explain(&self.graph, &self.tasks)
    }
}

impl fmt::Debug for Program<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.explain())
    }
}

impl Context {
    /// Gives a new tensor for each output of `program`. The `inputs` have their placeholders'
    /// dtypes and ranks, and their shapes bind the symbols.
    pub fn run(&self, program: &Program<'_>, inputs: &[Operand<'_>]) -> Result<Vec<Tensor>> {
        let (mut outputs, mut last) = (Vec::with_capacity(program.graph.outputs.len()), None);
        program.run_with(self, inputs, &mut outputs, &mut last)?;
        outputs.extend(last);
        Ok(outputs)
    }

    /// As [`run`](Self::run), for a program with one output. It allocates no list.
    #[inline]
    pub fn run_one(&self, program: &Program<'_>, inputs: &[Operand<'_>]) -> Result<Tensor> {
        if program.graph.outputs.len() != 1 {
            let expected = "1 with `run_one`, and any number with `run`";
            return Err(Error::argument(
                "the number of outputs",
                program.graph.outputs.len(),
                expected,
            ));
        }
        let mut only = None;
        program.run_with(self, inputs, &mut Vec::new(), &mut only)?;
        Ok(only.expect("each output has a result"))
    }

    /// Evaluates expressions together, so that they share their common parts and their passes.
    ///
    /// ```
    /// use axiswise::{Context, View};
    /// let x = View::new(&[1.0f32, -3.0], &[2])?;
    /// let size = x.lazy().abs();
    /// let [largest, total] = Context::global()?.evaluate([size.max(..), size.sum(..)])?;
    /// assert_eq!((largest.item::<f32>()?, total.item::<f32>()?), (3.0, 4.0));
    /// # Ok::<(), axiswise::Error>(())
    /// ```
    pub fn evaluate<const N: usize>(&self, outputs: [Expr<'_>; N]) -> Result<[Tensor; N]> {
        let results = self.run(&Program::plan(&[], &outputs)?, &[])?;
        Ok(results.try_into().expect("each output has a result"))
    }
}

impl Expr<'_> {
    /// Evaluates an expression without placeholders, on the global context.
    pub fn eval(&self) -> Result<Tensor> {
        Context::global()?.evaluate([self.clone()]).map(|[result]| result)
    }

    /// The listing of [`Program::explain`], for an expression without placeholders.
    pub fn explain(&self) -> Result<String> {
        Ok(Program::new([], [self])?.explain())
    }
}
