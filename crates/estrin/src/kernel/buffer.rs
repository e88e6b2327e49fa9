//! Memory of the executor's own, aligned to a cache line.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use estrin_plan::{Shape, element_count, shape_text};

use super::view::View;
use super::walk::{Direction, Walk};
use crate::{DType, Error, ErrorKind};

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct CacheLine(#[expect(dead_code)] MaybeUninit<[u8; 64]>);

impl CacheLine {
    pub fn count_for(bytes: usize) -> usize {
        bytes.div_ceil(size_of::<CacheLine>())
    }
}

/// A row-major array, whose elements are not yet written.
pub(super) struct Buffer {
    pub view: View,
    _lines: Vec<CacheLine>,
}

impl Buffer {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Buffer, Error> {
        let bytes = element_count(shape).unwrap_or(usize::MAX).saturating_mul(dtype.size());
        let mut lines = Vec::<CacheLine>::new();
        lines.try_reserve_exact(CacheLine::count_for(bytes)).map_err(|_| {
            let shape = shape_text(shape);
            Error::new(format!(
                "there is not enough memory for an array of {dtype} of shape {shape}"
            ))
            .of_kind(ErrorKind::Memory)
        })?;
        Ok(Buffer { view: View::row_major(dtype, lines.as_mut_ptr().cast(), shape), _lines: lines })
    }

    /// # Safety
    ///
    /// `source` may be read.
    pub unsafe fn copy_of(source: &View) -> Result<Buffer, Error> {
        // An element that repeats along an axis is copied once.
        let distinct =
            |(&length, &stride): (&usize, &isize)| if stride == 0 { length.min(1) } else { length };
        let shape: Shape = source.shape.iter().zip(&source.strides).map(distinct).collect();
        // SAFETY: as the caller promises.
        let mut copy = unsafe { Buffer::packed(source, &shape) }?;
        copy.view = copy.view.broadcast_to(&source.shape);
        Ok(copy)
    }

    /// A copy of the first so many elements along each axis.
    ///
    /// # Safety
    ///
    /// `source` may be read, and has them.
    pub unsafe fn packed(source: &View, shape: &[usize]) -> Result<Buffer, Error> {
        let (copy, walk) = (Buffer::new(source.dtype, shape)?, Walk::row_major(source, shape));
        // SAFETY: the walk has these elements of the source, and the new memory has room for them.
        unsafe { walk.copy(0, shape.iter().product(), copy.view.start, Direction::ToBuffer) };
        Ok(copy)
    }
}
