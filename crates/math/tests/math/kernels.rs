//! Each vector function as a kernel over slices.
#![allow(unsafe_code)]

use axiswise_math::{self as math, Real, ScalarReal, complex};
use axiswise_simd::{Dispatch, Isa, Kernel, Simd, VECTOR_BYTES, f32x16, f64x8, load, store};
use std::mem::transmute_copy;

/// Every pointer is valid for `bytes` bytes, a whole number of vectors.
#[derive(Clone, Copy)]
struct Buffers {
    inputs: [*const u8; 4],
    outputs: [*mut u8; 2],
    bytes: usize,
}

trait Lanewise {
    fn apply<S: Simd, V: Real<S>>(inputs: [V; 4]) -> impl AsRef<[V]>;
}

struct Loop<F, const SINGLE: bool>(F);

impl<F: Lanewise, const SINGLE: bool> Kernel for Loop<F, SINGLE> {
    type Args = Buffers;

    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, buffers: &Buffers) {
        // SAFETY: the caller's promise.
        unsafe {
            if SINGLE {
                each_vector::<S, f32x16<S>, F>(simd, *buffers)
            } else {
                each_vector::<S, f64x8<S>, F>(simd, *buffers)
            }
        }
    }
}

#[inline(always)]
unsafe fn each_vector<S: Simd, V: Real<S>, F: Lanewise>(simd: S, buffers: Buffers) {
    for at in (0..buffers.bytes / VECTOR_BYTES).map(|vector| vector * VECTOR_BYTES) {
        // SAFETY: a whole vector lies at `at` in every buffer.
        unsafe {
            let [a, b, c, d] = buffers.inputs;
            let results = F::apply::<S, V>([
                load(simd, a.add(at)),
                load(simd, b.add(at)),
                load(simd, c.add(at)),
                load(simd, d.add(at)),
            ]);
            for (output, result) in buffers.outputs.iter().zip(results.as_ref()) {
                store(output.add(at), *result);
            }
        }
    }
}

/// A vector function, compiled for both widths and every instruction set.
pub struct Function {
    pub name: &'static str,
    single: Dispatch<Buffers>,
    double: Dispatch<Buffers>,
}

impl Function {
    /// Runs on slices of one length, which is a multiple of 16.
    pub fn run<T: ScalarReal>(&self, isa: Isa, inputs: &[&[T]], outputs: &mut [&mut [T]]) {
        let len = inputs[0].len();
        assert!(len.is_multiple_of(16) && Isa::available().any(|available| available == isa));
        assert!(inputs.iter().all(|x| x.len() == len) && outputs.iter().all(|x| x.len() == len));
        let targets: Vec<_> = outputs.iter_mut().map(|output| output.as_mut_ptr()).collect();
        let buffers = Buffers {
            inputs: std::array::from_fn(|i| inputs[i % inputs.len()].as_ptr().cast()),
            outputs: std::array::from_fn(|i| targets[i % targets.len()].cast()),
            bytes: size_of_val(inputs[0]),
        };
        let kernel = if size_of::<T>() == 4 { self.single } else { self.double };
        // SAFETY: checked above.
        unsafe { kernel.call(isa, &buffers) }
    }
}

macro_rules! functions {
    ($($name:ident: |$inputs:pat_param| $outputs:expr;)*) => {$(
        pub fn $name() -> Function {
            struct Body;
            impl Lanewise for Body {
                #[inline(always)]
                fn apply<S: Simd, V: Real<S>>($inputs: [V; 4]) -> impl AsRef<[V]> {
                    $outputs
                }
            }
            Function {
                name: stringify!($name),
                single: Dispatch::of::<Loop<Body, true>>(),
                double: Dispatch::of::<Loop<Body, false>>(),
            }
        }
    )*};
}

functions! {
    exp: |[x, ..]| [math::exp(x)];
    expm1: |[x, ..]| [math::expm1(x)];
    log: |[x, ..]| [math::log(x)];
    log1p: |[x, ..]| [math::log1p(x)];
    log2: |[x, ..]| [math::log2(x)];
    log10: |[x, ..]| [math::log10(x)];
    sin: |[x, ..]| [math::sin(x)];
    cos: |[x, ..]| [math::cos(x)];
    tan: |[x, ..]| [math::tan(x)];
    asin: |[x, ..]| [math::asin(x)];
    acos: |[x, ..]| [math::acos(x)];
    atan: |[x, ..]| [math::atan(x)];
    sinh: |[x, ..]| [math::sinh(x)];
    cosh: |[x, ..]| [math::cosh(x)];
    asinh: |[x, ..]| [math::asinh(x)];
    acosh: |[x, ..]| [math::acosh(x)];
    atanh: |[x, ..]| [math::atanh(x)];
    atan2: |[y, x, ..]| [math::atan2(y, x)];
    tanh: |[x, ..]| [math::tanh(x)];
    erf: |[x, ..]| [math::erf(x)];
    sigmoid: |[x, ..]| [math::sigmoid(x)];
    silu: |[x, ..]| [math::silu(x)];
    softplus: |[x, ..]| [math::softplus(x)];
    gelu: |[x, ..]| [math::gelu(x)];
    gelu_tanh: |[x, ..]| [math::gelu_tanh(x)];
    pow: |[x, y, ..]| [math::pow(x, y)];
    logaddexp: |[x, y, ..]| [math::logaddexp(x, y)];
    fmod: |[x, y, ..]| [math::fmod(x, y)];
    remainder: |[x, y, ..]| [math::remainder(x, y)];
    trunc_divide: |[x, y, ..]| [math::trunc_divide(x, y)];
    floor_divide: |[x, y, ..]| [math::floor_divide(x, y)];
    complex_abs: |[a, b, ..]| [complex::abs((a, b))];
    complex_reciprocal: |[a, b, ..]| <[V; 2]>::from(complex::reciprocal((a, b)));
    complex_exp: |[a, b, ..]| <[V; 2]>::from(complex::exp((a, b)));
    complex_log: |[a, b, ..]| <[V; 2]>::from(complex::log((a, b)));
    complex_sign: |[a, b, ..]| <[V; 2]>::from(complex::sign((a, b)));
    complex_sqrt: |[a, b, ..]| <[V; 2]>::from(complex::sqrt((a, b)));
    complex_multiply: |[a, b, c, d]| <[V; 2]>::from(complex::multiply((a, b), (c, d)));
    complex_divide: |[a, b, c, d]| <[V; 2]>::from(complex::divide((a, b), (c, d)));
}

/// Its parts are `f64` in either width, so only that one can be run.
pub fn complex_pow() -> Function {
    struct Body;
    impl Lanewise for Body {
        #[inline(always)]
        fn apply<S: Simd, V: Real<S>>(inputs: [V; 4]) -> impl AsRef<[V]> {
            assert!(!V::SINGLE);
            // SAFETY: `V` is `f64x8`.
            unsafe {
                let [a, b, c, d]: [f64x8<S>; 4] = transmute_copy(&inputs);
                transmute_copy::<_, [V; 2]>(&<[_; 2]>::from(complex::pow((a, b), (c, d))))
            }
        }
    }
    let kernel = Dispatch::of::<Loop<Body, false>>();
    Function { name: "complex_pow", single: Dispatch::scalar(|_| unreachable!()), double: kernel }
}
