//! Memory of the executor's own, aligned to a cache line.

#![allow(unsafe_code)]

use std::collections::TryReserveError;

use estrin_plan::{Shape, element_count, shape_text};

use super::view::View;
use super::walk::{Direction, Walk};
use crate::{DType, Error, ErrorKind};

pub(super) const CACHE_LINE: usize = 64;

/// Bytes that are not yet written. They are aligned by hand, since `malloc` is slow to do it.
#[derive(Default)]
pub(super) struct Room(Vec<u8>);

impl Room {
    pub fn new(bytes: usize) -> Result<Room, TryReserveError> {
        let mut room = Room::default();
        room.0.try_reserve_exact(bytes.saturating_add(CACHE_LINE - 1))?;
        #[cfg(target_os = "linux")]
        room.ask_for_huge_pages(bytes);
        Ok(room)
    }

    /// As NumPy does. A large array is new memory, and faulting it in 4 KiB at a time would take
    /// longer than most kernels do.
    #[cfg(target_os = "linux")]
    fn ask_for_huge_pages(&mut self, bytes: usize) {
        const HUGE_PAGE: usize = 2 << 20;
        if bytes >= 2 * HUGE_PAGE {
            let lead = self.start().addr().wrapping_neg() % HUGE_PAGE;
            let (start, length) = (self.start().wrapping_add(lead), bytes - lead);
            // SAFETY: the pages are the room's own, and the advice changes none of their bytes.
            unsafe {
                libc::madvise(start.cast(), length - length % HUGE_PAGE, libc::MADV_HUGEPAGE)
            };
        }
    }

    /// It is the first byte of a cache line.
    pub fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().map_addr(|it| it.next_multiple_of(CACHE_LINE))
    }
}

/// A row-major array, whose elements are not yet written.
pub(super) struct Buffer {
    pub view: View,
    _room: Room,
}

impl Buffer {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Buffer, Error> {
        let bytes = element_count(shape).unwrap_or(usize::MAX).saturating_mul(dtype.size());
        let mut room = Room::new(bytes).map_err(|_| {
            let shape = shape_text(shape);
            Error::new(format!(
                "there is not enough memory for an array of {dtype} of shape {shape}"
            ))
            .of_kind(ErrorKind::Memory)
        })?;
        Ok(Buffer { view: View::row_major(dtype, room.start(), shape), _room: room })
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
