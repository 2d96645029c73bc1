//! The `ndarray` feature: right values, no copies, and memory freed as it was allocated.
#![allow(unsafe_code)]

use axiswise::{AsTensor, Binary, Complex, Context, DType, Element, Order, Tensor, View};
use axiswise::{Error, F8E4M3, bf16};
use ndarray::{Array, Array1, Array2, Array3, ArrayD, Ix1, Ix2, ShapeBuilder, array, s};
use std::alloc::{GlobalAlloc, Layout, System};

/// Records each layout ahead of its block, and aborts if another is given to free it.
struct Strict;

#[global_allocator]
static ALLOCATOR: Strict = Strict;

fn padded(layout: Layout) -> (Layout, usize) {
    let ahead = layout.align().max(size_of::<Layout>());
    (Layout::from_size_align(layout.size() + ahead, ahead).unwrap(), ahead)
}

// SAFETY: each block lies inside one from the system, at a multiple of its alignment.
unsafe impl GlobalAlloc for Strict {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (whole, ahead) = padded(layout);
        // SAFETY: the record fits in the bytes ahead.
        unsafe {
            let block = System.alloc(whole).add(ahead);
            block.cast::<Layout>().sub(1).write(layout);
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (whole, ahead) = padded(layout);
        // SAFETY: `alloc` made the block, for this layout.
        unsafe {
            if block.cast::<Layout>().sub(1).read() != layout {
                std::process::abort();
            }
            System.dealloc(block.sub(ahead), whole);
        }
    }
}

fn cube() -> Array3<i32> {
    Array::from_iter(0..60).into_shape_with_order((3, 4, 5)).unwrap()
}

#[track_caller]
fn assert_handed_over<T: Element>(tensor: Tensor) {
    let (address, shape) = (tensor.as_ptr(), tensor.shape().to_vec());
    let expected = ArrayD::from_shape_vec(shape, tensor.to_vec::<T>().unwrap()).unwrap();
    let array: ArrayD<T> = tensor.into_array().unwrap();
    assert_eq!(array.as_ptr().cast(), address);
    assert!(array == expected && array.clone() == expected);
}

#[test]
fn any_view_is_read_in_place() {
    let (a, row) = (cube(), array![1, 2, 3, 4, 5]);
    let views = [
        a.view(),
        a.t(),
        a.slice(s![..;-1, 1..;2, ..;-2]),
        a.slice(s![.., ..0, ..]),
        row.broadcast((2, 3, 5)).unwrap(),
    ];
    for view in views {
        let x = view.as_tensor().unwrap();
        assert_eq!((x.as_ptr().cast(), x.shape()), (view.as_ptr(), view.shape()));
        assert_eq!(x.multiply(2).unwrap().into_array(), Ok(&view * 2));
    }
    let outliving = View::try_from(a.slice(s![2, 3, 3..])).unwrap();
    assert_eq!(outliving.to_vec::<i32>().unwrap(), [58, 59]);
}

#[test]
fn a_part_of_an_array_can_be_the_output() {
    let (mut out, x) = (Array2::<f32>::zeros((2, 3).f()), array![1.0f32, 2.0]);
    let mut column = out.slice_mut(s![..;-1, 1]);
    let (x, mut column) = (x.as_tensor().unwrap(), column.as_tensor_mut().unwrap());
    Context::global().unwrap().binary_into(Binary::Add, &x, 10, &mut column).unwrap();
    assert_eq!(out, array![[0.0, 12.0, 0.0], [0.0, 11.0, 0.0]]);
}

#[test]
fn results_of_every_alignment_and_size_are_handed_over() {
    fn check<T: Element>(x: &View<'_>) {
        // The second result reuses the buffer of the first, if the pool has not mixed them up.
        drop(x.astype(T::DTYPE).unwrap());
        assert_handed_over::<T>(x.astype(T::DTYPE).unwrap());
    }
    for len in [1, 100, 70_000, 600_000] {
        let values = Array1::from_iter((0..len).map(|n| n as u8));
        let x = values.as_tensor().unwrap();
        check::<bool>(&x);
        check::<F8E4M3>(&x);
        check::<bf16>(&x);
        check::<f32>(&x);
        check::<u64>(&x);
        check::<Complex<f32>>(&x);
        check::<Complex<f64>>(&x);
    }
}

#[test]
fn rearranged_tensors_are_handed_over() {
    let a = cube();
    let pooled = || a.as_tensor().unwrap().copy(Order::ColumnMajor).unwrap();
    let adopted =
        || Tensor::from_vec_in((0..60).collect(), &[3, 4, 5], Order::ColumnMajor).unwrap();
    for make in [&pooled as &dyn Fn() -> Tensor, &adopted] {
        assert_handed_over::<i32>(make());
        assert_handed_over::<i32>(make().permute(&[1, 2, 0]).unwrap().flip(1).unwrap());
        assert_handed_over::<i32>(make().slice(2, 1..3, -1).unwrap());
        assert_handed_over::<i32>(make().slice(2, 4.., 1).unwrap());
    }
    assert_handed_over::<u8>(Tensor::zeros(DType::U8, &[]).unwrap());
}

#[test]
fn other_tensors_are_copied_or_refused() {
    let x = || Tensor::from_vec(vec![1u8, 2, 3], &[3]).unwrap();
    assert_eq!(x().slice(0, .., 2).unwrap().into_array(), Ok(array![1u8, 3]));
    assert_eq!(x().slice(0, ..0, 1).unwrap().into_array(), Ok(Array1::<u8>::zeros(0)));
    assert!(matches!(x().into_array::<i8, Ix1>(), Err(Error::ElementType { .. })));
    assert!(x().into_array::<u8, Ix2>().unwrap_err().to_string().contains("use 1, or `ArrayD`"));

    let foreign = View::from_bytes(&[0, 7], DType::Bool, &[2], &[1], 0).unwrap();
    let truths: Array1<bool> = foreign.to_tensor().unwrap().into_array().unwrap();
    assert_eq!(truths.mapv(u8::from), array![0, 1]);
}
