//! The views of the `ndarray` crate as inputs and outputs.

#![allow(unsafe_code)]

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use super::array::in_bytes;
use crate::{Element, Input, Output};

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Input<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Input<'a> {
        let strides = in_bytes::<T>(view.strides());
        // SAFETY: `view` borrows just these elements for `'a`.
        unsafe { Input::from_raw_parts(T::DTYPE, view.as_ptr().cast(), view.shape(), &strides) }
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayViewMut<'a, T, D>> for Output<'a> {
    fn from(mut view: ArrayViewMut<'a, T, D>) -> Output<'a> {
        let (start, strides) = (view.as_mut_ptr().cast(), in_bytes::<T>(view.strides()));
        // SAFETY: `view` borrows just these elements for `'a`, and nothing else does.
        unsafe { Output::from_raw_parts(T::DTYPE, start, view.shape(), &strides) }
    }
}
