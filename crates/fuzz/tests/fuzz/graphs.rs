//! Expression graphs, right and wrong: built, planned, explained and run.

use crate::calls::{SERIAL, along, op, over};
use crate::campaign::{accept, trace};
use crate::tape::Tape;
use crate::views::places;
use axiswise::{Dim, Expr, Normalization, Operand, Order, Program, Reduction, Scan, View};

const SYMBOLS: [&str; 3] = ["l", "m", "n"];

struct Builder<'a> {
    tape: Tape<'a>,
    nodes: Vec<Expr<'static>>,
    /// Whether running it may be a long job by rights.
    is_long: bool,
}

impl Builder<'_> {
    fn node(&mut self) -> Expr<'static> {
        let recent = self.tape.pick(&[1, 3, 256]).min(self.nodes.len());
        self.nodes[self.nodes.len() - 1 - self.tape.below(recent)].clone()
    }

    fn operand(&mut self) -> Expr<'static> {
        match self.tape.below(10) {
            9 => self.tape.float().into(),
            8 => (self.tape.signed() as i64).into(),
            _ => self.node(),
        }
    }

    fn dim(&mut self) -> Dim {
        let (x, tape) = (self.node(), &mut self.tape);
        let (size, number) = (x.size(tape.axis(2)), tape.signed() as i64);
        self.is_long |= number.unsigned_abs() > 5;
        let extent = match tape.below(8) {
            0 | 1 => return (number.unsigned_abs() as usize).into(),
            2 => return tape.pick(&SYMBOLS).into(),
            3 => size * number,
            4 => size + number,
            5 => size.floor_divide(number),
            _ => size,
        };
        Dim::try_from(&extent).unwrap_or_else(|_| 1.into())
    }

    fn dims(&mut self) -> Vec<Dim> {
        (0..self.tape.below(4)).map(|_| self.dim()).collect()
    }

    fn step(&mut self) -> Expr<'static> {
        let (x, [a, b]) = (self.node(), [self.operand(), self.operand()]);
        let (rank, tape) = (x.shape().map_or(0, <[Dim]>::len), &mut self.tape);
        match tape.below(24) {
            0 | 1 => x + a,
            2..=4 => {
                let op = op(tape);
                let arity = if tape.one_in(32) { tape.below(4) } else { op.arity() };
                Expr::map(op, &[&x, &a, &b][..arity])
            }
            5 => x.astype(tape.dtype()),
            6..=8 => x.reduce(tape.pick(Reduction::ALL), over(tape, rank)),
            9 => x.reduce_where(tape.pick(Reduction::ALL), over(tape, rank), a.greater(b)),
            10 => &x - x.reduce(tape.pick(Reduction::ALL), over(tape, rank).keepdims(true)),
            11 => x.scan(tape.pick(Scan::ALL), along(tape, rank)),
            12 => {
                let [weight, bias] = [a, b].map(|operand| tape.one_in(3).then_some(operand));
                x.normalize_with(tape.pick(Normalization::ALL), tape.axis(rank), weight, bias)
            }
            13 => {
                let (values, indices) = x.top_k(tape.size(), tape.axis(rank));
                if tape.one_in(2) { values } else { indices }
            }
            14 => x.quantile([tape.float()], over(tape, rank)),
            15 => x.permute(&tape.list(rank, |tape| tape.axis(rank))),
            16 => x.transpose(),
            17 => x.unsqueeze(tape.axis(rank + 1)),
            18 => x.squeeze(tape.axis(rank)),
            19 => x.slice(tape.axis(rank), tape.signed()..tape.signed(), tape.signed()),
            20 => x.index(tape.axis(rank), tape.signed()),
            21 => x.size(tape.axis(rank)),
            22 => x.reshape(self.dims()),
            _ => x.broadcast(self.dims()),
        }
    }
}

#[test]
fn a_reduction_may_read_no_tensor() -> axiswise::Result<()> {
    let p = Expr::parameter("p");
    let program =
        Program::new([&p], [p.broadcast([3, 50_000]).sum(1), p.broadcast([2]).argmax(0)])?;
    let results = program.run(&[0.5.into()])?;
    assert_eq!((results[0].to_vec::<f64>()?, results[1].item::<i64>()?), (vec![25_000.0; 3], 0));
    Ok(())
}

pub fn graph(data: &[u8]) {
    let mut tape = Tape(data);
    let sizes = SYMBOLS.map(|_| tape.pick(&[2, 3, 5, 17, 1, 0]));
    let (mut inputs, mut views) = (Vec::new(), Vec::new());
    for _ in 0..1 + tape.below(2) {
        let (dtype, mut dims, mut shape) = (tape.dtype(), Vec::<Dim>::new(), Vec::new());
        for axis in tape.pick(&[1, 0, 1, 2, 3])..3 {
            let (dim, extent) = match tape.below(8) {
                7 => (1.into(), 1),
                6 => (sizes[axis].into(), sizes[axis]),
                _ => (SYMBOLS[axis].into(), sizes[axis]),
            };
            dims.push(dim);
            shape.push(if tape.one_in(32) { tape.below(4) } else { extent });
        }
        let bytes = shape.iter().product::<usize>() * dtype.size();
        if bytes > crate::pages::PAGE {
            return;
        }
        let strides = tape.pick(&[Order::RowMajor, Order::ColumnMajor]).byte_strides(&shape, dtype);
        // SAFETY: `places` gives that many bytes, which nothing writes.
        let bytes = unsafe { std::slice::from_raw_parts(places([bytes, 0], &mut tape)[0], bytes) };
        views.push(View::from_bytes(bytes, dtype, &shape, &strides, 0).unwrap());
        inputs.push(Expr::placeholder("x", dtype, dims));
    }
    inputs.insert(0, Expr::parameter("p"));
    let parameter = Operand::from(tape.float());
    let operands: Vec<_> = [parameter].into_iter().chain(views.iter().map(Operand::from)).collect();

    let mut builder = Builder { tape, nodes: inputs.clone(), is_long: false };
    for _ in 0..builder.tape.below(16) {
        let node = builder.step();
        if node.dtype().is_ok() || builder.tape.one_in(32) {
            builder.nodes.push(node);
        }
    }
    let outputs: Vec<_> = (0..1 + builder.tape.below(2)).map(|_| builder.node()).collect();
    let Ok(program) = Program::new(&inputs, &outputs) else { return };
    let explanation = program.explain();
    trace(format_args!("{explanation}{views:?}"));
    if builder.is_long {
        return;
    }
    let Ok(results) = SERIAL.run(&program, &operands) else { return };
    accept();
    assert_eq!(results.len(), outputs.len());
    for (result, output) in results.iter().zip(&outputs) {
        let dims = output.shape().unwrap();
        let fits = |(dim, &extent): (&Dim, &usize)| dim.fixed().is_none_or(|fixed| fixed == extent);
        let has_shape = dims.len() == result.rank() && dims.iter().zip(result.shape()).all(fits);
        assert!(has_shape, "a result's shape is not its expression's: {result:?}\n{explanation}");
        assert!(output.dtype() == Ok(result.dtype()), "nor its dtype: {result:?}\n{explanation}");
    }
}
