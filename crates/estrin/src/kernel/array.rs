//! The arrays that a kernel reads and writes.

#![allow(unsafe_code)]

use super::shape_text;
use crate::{DType, Error};

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that an array can hold. A complex number is `[real, imaginary]`, and the 16-bit
/// floats are those of the `half` crate.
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

/// An argument of [`Kernel::run`](crate::Kernel::run).
#[derive(Clone, Debug)]
pub struct Input<'a> {
    pub(crate) dtype: DType,
    pub(crate) bytes: &'a [u8],
    pub(crate) shape: Vec<usize>,
    /// The first index varies fastest, as in Fortran.
    pub(crate) column_major: bool,
}

impl<'a> Input<'a> {
    /// An array of one dimension.
    pub fn new<T: Element>(elements: &'a [T]) -> Input<'a> {
        // SAFETY: no `Element` has padding.
        let bytes =
            unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) };
        Input { dtype: T::DTYPE, bytes, shape: vec![elements.len()], column_major: false }
    }

    /// One value, for every element of the result.
    pub fn scalar<T: Element>(value: &'a T) -> Input<'a> {
        Input { shape: Vec::new(), ..Input::new(std::slice::from_ref(value)) }
    }

    /// The same elements in another shape, with the last index varying fastest.
    pub fn with_shape(self, shape: &[usize]) -> Result<Input<'a>, Error> {
        let count = self.bytes.len() / self.dtype.size();
        if element_count(shape) != Some(count) {
            let shape = shape_text(shape);
            return Err(Error::new(format!("the shape {shape} is not that of {count} elements")));
        }
        Ok(Input { shape: shape.to_vec(), ..self })
    }
}

/// A result of [`Kernel::run`](crate::Kernel::run), written with the last index varying fastest.
#[derive(Debug)]
pub struct Output<'a> {
    pub(crate) dtype: DType,
    pub(crate) bytes: &'a mut [u8],
}

impl<'a> Output<'a> {
    /// Room for as many elements as the [broadcast shape](crate::broadcast_shape) has.
    pub fn new<T: Element>(elements: &'a mut [T]) -> Output<'a> {
        let (start, length) = (elements.as_mut_ptr().cast(), size_of_val(elements));
        // SAFETY: no `Element` has padding, and any bits are a value of all of them but `bool`.
        // Only a kernel whose result has this type writes here, and it writes 0 or 1 for a `bool`.
        Output { dtype: T::DTYPE, bytes: unsafe { std::slice::from_raw_parts_mut(start, length) } }
    }
}

pub(crate) fn element_count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))
}
