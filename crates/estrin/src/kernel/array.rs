//! The arrays that a kernel reads and writes: views, with the borrows that make them safe.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use estrin_plan::{Shape, element_count, shape_text};

use super::shape::misfit;
use super::view::{Strides, View};
use crate::{DType, Error, counted};

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that an array can hold. The 16-bit floats are those of the `half` crate. A complex
/// number is `[real, imaginary]`, or with the feature `num-complex` that crate's `Complex`.
pub trait Element: sealed::Sealed + Copy {
    /// What estrin calls it.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($ty:ty: $dtype:ident),*) => {$(
        impl sealed::Sealed for $ty {}
        impl Element for $ty {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}
elements!(
    bool: Bool, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64,
    half::f16: F16, half::bf16: BF16, f32: F32, f64: F64, [f32; 2]: C64, [f64; 2]: C128
);
#[cfg(feature = "num-complex")]
elements!(num_complex::Complex32: C64, num_complex::Complex64: C128);

/// An argument of [`Kernel::run`](crate::Kernel::run).
#[derive(Clone, Debug)]
pub struct Input<'a> {
    pub(super) source: Source,
    borrow: PhantomData<&'a [u8]>,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    View(View),
    /// The index of an output of the same run.
    Output(usize),
}

impl<'a> Input<'a> {
    /// An array of one dimension.
    pub fn new<T: Element>(elements: &'a [T]) -> Input<'a> {
        Input::of(View::row_major(T::DTYPE, elements.as_ptr().cast_mut().cast(), &[elements.len()]))
    }

    /// One value, for every element of the result.
    pub fn scalar<T: Element>(value: &'a T) -> Input<'a> {
        Input::of(View::row_major(T::DTYPE, std::ptr::from_ref(value).cast_mut().cast(), &[]))
    }

    /// The array whose element `(i, j, ...)` is
    /// `elements[first + i * strides[0] + j * strides[1] + ...]`. A stride may be negative or zero.
    ///
    /// ```
    /// let table = [1.0, 10.0, 2.0, 20.0, 3.0, 30.0];
    /// let second_column_upwards = estrin::Input::strided(&table, 5, &[3], &[-2])?;
    /// # Ok::<(), estrin::Error>(())
    /// ```
    pub fn strided<T: Element>(
        elements: &'a [T],
        first: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Input<'a>, Error> {
        view_within(std::ptr::from_ref(elements).cast_mut(), first, shape, strides).map(Input::of)
    }

    /// What the output at `index` holds before the run, to compute in place.
    ///
    /// ```
    /// use estrin::{Input, Options, Output, Program};
    ///
    /// let square = Program::from_formula("x * x")?.compile(&[], &Options::default())?;
    /// let mut x = [2.0, 3.0];
    /// square.run(&[Input::from_output(0)], &mut [Output::new(&mut x)])?;
    /// assert_eq!(x, [4.0, 9.0]);
    /// # Ok::<(), estrin::Error>(())
    /// ```
    pub fn from_output(index: usize) -> Input<'a> {
        Input { source: Source::Output(index), borrow: PhantomData }
    }

    /// An array that another library owns. `start` is its element `(0, 0, ...)`, and need not be
    /// aligned. It may overlap the outputs of a run in any way.
    ///
    /// # Safety
    ///
    /// There is a stride for each axis. Throughout `'a`, every element is initialized and readable,
    /// and nothing writes to one during a run but that run itself.
    #[inline]
    pub unsafe fn from_raw_parts(
        dtype: DType,
        start: *const u8,
        shape: &[usize],
        byte_strides: &[isize],
    ) -> Input<'a> {
        Input::of(raw_view(dtype, start.cast_mut(), shape, byte_strides))
    }

    /// The same elements in another shape, with the last index varying fastest. They must lie side
    /// by side in that order, as those of [`Input::new`] do.
    pub fn with_shape(self, shape: &[usize]) -> Result<Input<'a>, Error> {
        let view = self.view().filter(|view| view.is_row_major());
        let view = view.ok_or_else(|| misfit("only a contiguous array can take another shape"))?;
        let count = element_count(&view.shape).expect("a contiguous array fits in memory");
        if element_count(shape) != Some(count) {
            let shape = shape_text(shape);
            return Err(misfit(format!("the shape {shape} is not that of {count} elements")));
        }
        Ok(Input::of(View::row_major(view.dtype, view.start, shape)))
    }

    #[inline]
    fn of(view: View) -> Input<'a> {
        Input { source: Source::View(view), borrow: PhantomData }
    }

    pub(super) fn output(&self) -> Option<usize> {
        match self.source {
            Source::Output(index) => Some(index),
            Source::View(_) => None,
        }
    }

    pub(super) fn view(&self) -> Option<&View> {
        match &self.source {
            Source::View(view) => Some(view),
            Source::Output(_) => None,
        }
    }
}

/// A result of [`Kernel::run`](crate::Kernel::run).
#[derive(Debug)]
pub struct Output<'a> {
    pub(super) view: View,
    /// It is a slice, and takes any shape with as many elements.
    pub(super) is_flat: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Output<'a> {
    /// Room for as many elements as the [result](crate::Kernel::output_shapes) has. They are
    /// written with the last index varying fastest.
    pub fn new<T: Element>(elements: &'a mut [T]) -> Output<'a> {
        let view = View::row_major(T::DTYPE, elements.as_mut_ptr().cast(), &[elements.len()]);
        Output { is_flat: true, ..Output::of(view) }
    }

    /// As [`Input::strided`], but each index must have its own element. The inputs broadcast to
    /// this shape.
    pub fn strided<T: Element>(
        elements: &'a mut [T],
        first: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Output<'a>, Error> {
        let view = view_within(elements, first, shape, strides)?;
        if !shape.contains(&0) && view.may_overlap_itself() {
            return Err(misfit("an output's stride must step past all that its smaller ones span"));
        }
        Ok(Output::of(view))
    }

    /// As [`Input::from_raw_parts`]. The inputs broadcast to this shape. An element that outputs
    /// share takes any one of its results.
    ///
    /// # Safety
    ///
    /// There is a stride for each axis. Throughout `'a`, every element is writable, and nothing
    /// reads or writes one during a run but that run itself.
    #[inline]
    pub unsafe fn from_raw_parts(
        dtype: DType,
        start: *mut u8,
        shape: &[usize],
        byte_strides: &[isize],
    ) -> Output<'a> {
        Output::of(raw_view(dtype, start, shape, byte_strides))
    }

    #[inline]
    fn of(view: View) -> Output<'a> {
        Output { view, is_flat: false, borrow: PhantomData }
    }
}

#[inline]
fn raw_view(dtype: DType, start: *mut u8, shape: &[usize], strides: &[isize]) -> View {
    View { dtype, start, shape: Shape::from_slice(shape), strides: Strides::from_slice(strides) }
}

/// A view with strides in elements, if each of its elements is one of `elements`.
fn view_within<T: Element>(
    elements: *mut [T],
    first: usize,
    shape: &[usize],
    strides: &[isize],
) -> Result<View, Error> {
    if shape.len() != strides.len() {
        let (shape, strides) = (shape_text(shape), counted(strides.len(), "stride"));
        return Err(misfit(format!("the shape {shape} cannot have {strides}")));
    }
    let (mut lowest, mut highest) = (first as i128, first as i128);
    for (&length, &stride) in shape.iter().zip(strides) {
        let end = if stride < 0 { &mut lowest } else { &mut highest };
        *end = end.saturating_add(length.saturating_sub(1) as i128 * stride as i128);
    }
    if !shape.contains(&0) && (lowest < 0 || highest >= elements.len() as i128) {
        let count = counted(elements.len(), "element");
        return Err(misfit(format!("a view from {lowest} to {highest} leaves its {count}")));
    }
    let start = elements.cast::<T>().wrapping_add(first).cast();
    Ok(raw_view(T::DTYPE, start, shape, &in_bytes::<T>(strides)))
}

/// A stride overflows only on an axis with one index at most, where it is never used.
pub(super) fn in_bytes<T>(strides: &[isize]) -> Strides {
    strides.iter().map(|stride| stride.wrapping_mul(size_of::<T>() as isize)).collect()
}
