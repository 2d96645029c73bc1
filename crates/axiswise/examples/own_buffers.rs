//! A runtime keeps its own tensors: column-major, of a dtype known at run time, and from its own
//! pool. axiswise borrows them, and allocates no result.

use axiswise::{Binary, Context, DType, Op, Order, Over, Reduction, Result, View, ViewMut};

/// The runtime's tensor.
struct Value {
    bytes: Vec<u8>,
    dtype: DType,
    shape: Vec<usize>,
}

impl Value {
    fn view(&self) -> Result<View<'_>> {
        View::from_bytes(&self.bytes, self.dtype, &self.shape, &self.strides(), 0)
    }

    fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        let strides = self.strides();
        ViewMut::from_bytes(&mut self.bytes, self.dtype, &self.shape, &strides, 0)
    }

    fn strides(&self) -> Vec<isize> {
        Order::ColumnMajor.byte_strides(&self.shape, self.dtype)
    }
}

struct Runtime {
    context: Context,
    pool: Vec<Vec<u8>>,
}

impl Runtime {
    fn allocate(&mut self, (dtype, shape): (DType, Vec<usize>)) -> Value {
        let mut bytes = self.pool.pop().unwrap_or_default();
        bytes.resize(shape.iter().product::<usize>() * dtype.size(), 0);
        Value { bytes, dtype, shape }
    }

    fn release(&mut self, value: Value) {
        self.pool.push(value.bytes);
    }

    fn reduce(&mut self, op: Reduction, x: &Value, axis: isize) -> Result<Value> {
        let (x, over) = (x.view()?, || Over::axes([axis]).keepdims(true));
        let mut out = self.allocate(self.context.reduce_output(op, &x, over())?);
        self.context.reduce_into(op, &x, over(), &mut out.view_mut()?)?;
        Ok(out)
    }

    fn binary(&mut self, op: Binary, a: &Value, b: &Value) -> Result<Value> {
        let (op, a, b) = (Op::Binary(op), a.view()?, b.view()?);
        let operands = [(&a).into(), (&b).into()];
        let mut out = self.allocate(self.context.map_output(op, &operands)?);
        self.context.map_into(op, &operands, &mut out.view_mut()?)?;
        Ok(out)
    }
}

fn main() -> Result<()> {
    let mut runtime = Runtime { context: Context::builder().build()?, pool: Vec::new() };
    // Three columns of two rows.
    let bytes = [1.0f32, 3.0, 10.0, 20.0, 5.0, 5.0].iter().flat_map(|x| x.to_ne_bytes()).collect();
    let x = Value { bytes, dtype: DType::F32, shape: vec![2, 3] };

    let means = runtime.reduce(Reduction::Mean, &x, 0)?;
    let centred = runtime.binary(Binary::Subtract, &x, &means)?;
    let recycled = means.bytes.as_ptr();
    runtime.release(means);
    let largest = runtime.reduce(Reduction::Max, &centred, 1)?;
    println!("centred {:?}, largest in each row {:?}", centred.view()?, largest.view()?);

    assert_eq!(centred.view()?.to_vec::<f32>()?, [-1.0, -5.0, 0.0, 1.0, 5.0, 0.0]);
    assert_eq!(largest.view()?.to_vec::<f32>()?, [0.0, 5.0]);
    assert_eq!(largest.bytes.as_ptr(), recycled);
    Ok(())
}
