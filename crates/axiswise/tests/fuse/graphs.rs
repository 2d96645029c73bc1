//! Random graphs have the bits of their separate steps.

use crate::placeholder;
use crate::support::{CONTEXTS, Dice, Stored, assert_same};
use axiswise::{Binary, Context, Conversion, DType, Error, Expr, Op, Operand, Over, Program};
use axiswise::{Reduction, Result, Scalar, Tensor, TensorRef, Unary};

/// An expression, and its value when each step is an eager call on widened operands.
struct Twin {
    lazy: Expr<'static>,
    eager: Tensor,
}

fn widened(x: &TensorRef) -> Tensor {
    x.astype(if x.dtype().is_narrow_float() { DType::F32 } else { x.dtype() }).unwrap()
}

const CHAINED: [Op; 11] = {
    use {Binary::*, Op::Binary as B, Op::Unary as U, Unary::*};
    [
        B(Add),
        B(Subtract),
        B(Multiply),
        B(Divide),
        U(Square),
        U(Abs),
        U(Negative),
        U(Sqrt),
        U(Round),
        U(Exp),
        U(Tanh),
    ]
};

struct Grower {
    dice: Dice,
    twins: Vec<Twin>,
    parameter: (Expr<'static>, f64),
}

impl Grower {
    fn pick(&mut self) -> usize {
        let recent = self.dice.pick(&[1, 3, usize::MAX]).min(self.twins.len());
        self.twins.len() - 1 - self.dice.below(recent)
    }

    fn map(&mut self) -> Option<(Expr<'static>, Result<Tensor>)> {
        let all: Vec<Op> = Op::all().filter(|&op| op != Op::Binary(Binary::Nextafter)).collect();
        let choices = if self.dice.one_in(3) { &all[..] } else { &CHAINED };
        let op = self.dice.pick(choices);
        let tensor_at = self.dice.below(op.arity());
        let picks: Vec<_> = (0..op.arity()).map(|_| (self.pick(), self.dice.below(12))).collect();
        let (mut lazy, mut eager) = (Vec::new(), Vec::new());
        for (place, (twin, roll)) in picks.into_iter().enumerate() {
            let number = |value: Scalar| (Expr::from(value), Operand::from(value));
            let Twin { lazy: expr, eager: tensor } = &self.twins[twin];
            let (expr, operand) = match if place == tensor_at { 11 } else { roll } {
                0 => number(2.into()),
                1 => number((-0.3).into()),
                2 => (self.parameter.0.clone(), self.parameter.1.into()),
                3 if tensor.rank() > 0 => (expr.size(0) + 1, (tensor.shape()[0] as i64 + 1).into()),
                _ => (expr.clone(), tensor.into()),
            };
            lazy.push(expr);
            eager.push(operand);
        }
        // The sign of a computed NaN is not promised.
        if let (Op::Binary(Binary::Copysign) | Op::Unary(Unary::Signbit), Some(Operand::Tensor(x))) =
            (op, eager.last())
            && x.isnan().is_ok_and(|nan| nan.any(..).unwrap().item::<bool>().unwrap())
        {
            return None;
        }
        let context = Context::global().unwrap();
        if context
            .map_output(op, &eager)
            .is_ok_and(|(_, shape)| shape.iter().product::<usize>() > 100_000)
        {
            return None;
        }
        let eager = context.map(op, &eager);
        // These depend on values, so the expression meets them only when it runs.
        let is_late = matches!(
            eager,
            Err(Error::DivisionByZero { .. }
                | Error::NegativeExponent { .. }
                | Error::ScalarOutOfRange { .. }
                | Error::ShapeMismatch { .. })
        );
        (!is_late).then(|| (Expr::map(op, &lazy.iter().collect::<Vec<_>>()), eager))
    }

    /// Only reductions whose result does not depend on the order of the elements.
    fn reduce(&mut self, twin: usize) -> Option<(Expr<'static>, Result<Tensor>)> {
        use Reduction::*;
        let (dice, Twin { lazy, eager }) = (&mut self.dice, &self.twins[twin]);
        let op = dice.pick(&[
            Sum,
            Sum,
            Mean,
            Max,
            Max,
            Min,
            ArgMax,
            ArgMin,
            Any,
            All,
            CountNonzero,
            NanMax,
            NanMean,
        ]);
        let axes: Vec<isize> = match dice.below(3) {
            0 if eager.rank() > 0 => vec![-1],
            _ => (0..eager.rank() as isize).filter(|_| dice.one_in(2)).collect(),
        };
        let over = Over::axes(axes).keepdims(!dice.one_in(3));
        if matches!(op, Sum | Mean | NanMean) && eager.dtype().is_float() {
            let whole = eager.clip(-8, 8).unwrap().round().unwrap();
            let sum = lazy.clip(-8, 8).round().reduce(op, over) + 0.0;
            return Some((sum, whole.reduce(op, over).and_then(|sum| sum + 0.0)));
        }
        let result = eager.reduce(op, over);
        let is_exact = op != Mean && op != NanMean && !(op == Sum && eager.dtype().is_complex());
        (is_exact && !matches!(result, Err(Error::EmptyReduction { .. })))
            .then(|| (lazy.reduce(op, over), result))
    }

    fn view(&mut self, twin: usize) -> Option<(Expr<'static>, Result<Tensor>)> {
        let (dice, Twin { lazy, eager }) = (&mut self.dice, &self.twins[twin]);
        let (mut shape, view) = (eager.shape().to_vec(), eager.view());
        let axis = dice.below(shape.len().max(1));
        let (lazy, view) = match dice.below(5) {
            _ if shape.is_empty() || shape[axis] < 3 => return None,
            0 => (lazy.transpose(), Ok(view.transpose())),
            1 => (lazy.flip(axis as isize), view.flip(axis as isize)),
            2 => (lazy.slice(axis as isize, 1.., 1), view.slice(axis as isize, 1.., 1)),
            3 => (
                lazy.slice(axis as isize, -1.., 1),
                view.slice(axis as isize, shape[axis] - 1.., 1),
            ),
            _ => {
                shape.insert(axis + 1, 1);
                return Some((lazy.unsqueeze(axis as isize + 1), eager.to_shape(&shape)));
            }
        };
        Some((lazy, view.unwrap().to_tensor()))
    }

    fn grow(&mut self) {
        let (twin, dtype) = (self.pick(), self.dice.pick(&DType::ALL));
        let to = Conversion::to(dtype).saturate(self.dice.one_in(4));
        let grown = match self.dice.below(20) {
            0..=3 => self.reduce(twin),
            4 | 5 => self.view(twin),
            6 => Some((self.twins[twin].lazy.astype(to), self.twins[twin].eager.astype(to))),
            _ => self.map(),
        };
        let Some((lazy, eager)) = grown else { return };
        assert_eq!(lazy.dtype().is_ok(), eager.is_ok(), "{lazy:?} beside {eager:?}");
        if let Ok(eager) = eager {
            self.twins.push(Twin { lazy, eager: widened(&eager) });
        }
    }
}

#[test]
fn random_graphs_match_their_steps() {
    use DType::*;
    for seed in 0..1500 {
        let mut dice = Dice::new(seed);
        let (shape, usual) = (dice.shape(), dice.pick(&[F32, F32, F32, F64, BF16, F16, I32]));
        let stored: Vec<_> = (0..1 + dice.below(3))
            .map(|index| {
                let dtype = if dice.one_in(5) { dice.pick(&DType::ALL) } else { usual };
                let shape = if index == 0 { shape.clone() } else { dice.part_of(&shape) };
                let mut stored = Stored::random(&mut dice, dtype, &shape, false);
                stored
                    .strides
                    .iter_mut()
                    .for_each(|stride| *stride *= isize::from(!dice.one_in(15)));
                stored
            })
            .collect();
        let views: Vec<_> = stored.iter().map(Stored::view).collect();
        let twin = |x: &TensorRef| Twin {
            lazy: placeholder("x", x.dtype(), x.shape()),
            eager: widened(x),
        };
        let twins: Vec<_> = views.iter().map(|view| twin(view)).collect();
        let parameter = (Expr::parameter("p"), dice.pick(&[0.1, 2.0, -1e10]));
        let inputs: Vec<_> =
            twins.iter().map(|twin| twin.lazy.clone()).chain([parameter.0.clone()]).collect();
        let operands: Vec<_> =
            views.iter().map(Operand::from).chain([parameter.1.into()]).collect();

        let mut grower = Grower { dice, twins, parameter };
        (0..grower.dice.pick(&[3, 8, 20, 45])).for_each(|_| grower.grow());
        let outputs: Vec<_> = (0..1 + grower.dice.below(3)).map(|_| grower.pick()).collect();
        let outputs: Vec<_> = outputs.into_iter().map(|twin| &grower.twins[twin]).collect();
        let program = Program::new(&inputs, outputs.iter().map(|twin| &twin.lazy)).unwrap();
        let case = format!("seed {seed}, shape {shape:?}\n{}", program.explain());
        let wanted: Vec<_> = outputs
            .iter()
            .map(|twin| twin.eager.astype(twin.lazy.dtype().unwrap()).unwrap())
            .collect();
        for context in CONTEXTS.iter().skip(seed as usize % 2).step_by(2) {
            let results =
                context.run(&program, &operands).unwrap_or_else(|error| panic!("{error}: {case}"));
            results.iter().zip(&wanted).for_each(|(got, want)| assert_same(got, want, &case));
        }
    }
}

#[test]
fn narrow_floats_round_once_unless_asked() -> Result<()> {
    let x = Tensor::from_vec(vec![axiswise::f16::from_f32(2048.0)], &[1])?;
    let value = |expr: Expr<'_>| Ok::<_, Error>(expr.eval()?.item::<axiswise::f16>()?.to_f32());
    assert_eq!(value(x.lazy() + 1 + 1)?, 2050.0);
    assert_eq!(value((x.lazy() + 1).astype(DType::F16) + 1)?, 2048.0);
    assert_eq!(value(x.lazy() * 1024 / 4096)?, 512.0);
    assert_eq!(value(x.lazy().nextafter(f64::INFINITY))?, 2050.0);
    Ok(())
}

#[test]
fn rounding_to_bytes_matches_its_steps() -> Result<()> {
    let special = [f32::NAN, -f32::NAN, f32::INFINITY, f32::MIN, 3e9, -0.0, 0.49999997];
    let values: Vec<f32> = (-600..600).map(|n| n as f32 / 4.0).chain(special).collect();
    let x = Tensor::from_vec(values, &[1200 + special.len()])?;
    let (bytes, want) = (x.lazy().round().astype(DType::I8), x.round()?.astype(DType::I8)?);
    for context in CONTEXTS.iter() {
        let [alone] = context.evaluate([bytes.clone()])?;
        assert_same(&alone, &want, "stored once");
        let [stored, used] = context.evaluate([bytes.clone(), bytes.abs()])?;
        assert_same(&stored, &want, "stored twice");
        assert_same(&used, &*want.abs()?, "read again");
    }
    Ok(())
}

#[test]
fn routines_match_their_eager_calls() -> Result<()> {
    let (x, w) = (crate::wave(&[5, 7]), crate::wave(&[7]));
    let (lazy, eager) = (x.lazy().abs(), x.abs()?);
    let (positive, row) = (x.greater(0)?, axiswise::Row::axis(1).weight(&w).eps(0.5));
    let masked = Over::axis(1).mask(&positive);
    let longer = axiswise::Along::axis(0).include_initial(true);
    let pairs = [
        (lazy.cumsum(longer) + 1, eager.cumsum(longer)? + 1),
        (lazy.layer_norm(row), eager.layer_norm(row)),
        (lazy.top_k(2, 1).0, Ok(eager.top_k(2, 1)?.values)),
        (lazy.bottom_k(3, 0).1, Ok(eager.bottom_k(3, 0)?.indices)),
        (&lazy - lazy.median(0), &eager - eager.median(0)),
        (lazy.quantile([0.2, 0.9], 1), eager.quantile([0.2, 0.9], 1)),
        (lazy.mean(masked), eager.mean(masked)),
        (lazy.min(masked.initial(1.5)), eager.min(masked.initial(1.5))),
        (lazy.greater(1).sum(masked), eager.greater(1)?.sum(masked)),
        (lazy.greater(1).all(masked), eager.greater(1)?.all(masked)),
        (lazy.transpose().reshape([35]), eager.view().transpose().to_shape(&[35])),
        (lazy.index(0, -2), eager.view().slice(0, 3..4, 1)?.to_shape(&[7])),
    ];
    for (lazy, eager) in pairs {
        assert_same(&*lazy.eval()?, &*eager?, &lazy.explain()?);
    }
    Ok(())
}
