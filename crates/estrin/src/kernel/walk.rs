//! An array's elements in the order in which a run computes them.

#![allow(unsafe_code)]

use smallvec::SmallVec;

use super::view::View;

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// In bytes.
    stride: isize,
}

/// A view, broadcast to a run's shape and numbered from 0. A *row* is a stretch of these numbers
/// along the fastest axis, where the elements are evenly spaced.
pub(super) struct Walk {
    start: *mut u8,
    /// Of an element, in bytes.
    pub size: usize,
    /// The fastest axis, merged with all the next ones that continue it.
    row: Axis,
    /// The other axes, the fastest first, and merged likewise.
    outer: SmallVec<[Axis; 2]>,
}

// SAFETY: a walk is only an address. Each use of the address is `unsafe`, and has its own reason.
unsafe impl Sync for Walk {}

/// Which way `Walk::copy` goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    ToBuffer,
    FromBuffer,
}

impl Walk {
    /// `order` has the axes of `shape` that are longer than 1, the fastest first.
    pub fn new(view: &View, shape: &[usize], order: &[usize]) -> Walk {
        let size = view.dtype.size();
        let mut axes = order.iter().map(|&axis| Axis {
            length: shape[axis],
            stride: view.stride_along(axis, shape.len()),
        });
        let mut row = axes.next().unwrap_or(Axis { length: 1, stride: size as isize });
        let mut outer = SmallVec::<[Axis; 2]>::new();
        for axis in axes {
            let inner = outer.last_mut().unwrap_or(&mut row);
            if inner.stride.checked_mul(inner.length as isize) == Some(axis.stride) {
                inner.length *= axis.length;
            } else {
                outer.push(axis);
            }
        }
        Walk { start: view.start, size, row, outer }
    }

    pub fn row_length(&self) -> usize {
        self.row.length
    }

    /// Whether the elements of a row lie side by side.
    pub fn has_packed_rows(&self) -> bool {
        self.row.stride == self.size as isize
    }

    /// Whether each row repeats one element.
    pub fn has_constant_rows(&self) -> bool {
        self.row.stride == 0
    }

    /// The address of element `number`, and how many elements its row has from there on.
    pub fn locate(&self, number: usize) -> (*mut u8, usize) {
        let (mut rows, column) = match self.outer.is_empty() {
            true => (0, number),
            false => (number / self.row.length, number % self.row.length),
        };
        let mut offset = column as isize * self.row.stride;
        for axis in &self.outer {
            offset += (rows % axis.length) as isize * axis.stride;
            rows /= axis.length;
        }
        (self.start.wrapping_offset(offset), self.row.length - column)
    }

    /// Copies `count` elements from number `first` on, to or from a packed buffer.
    ///
    /// # Safety
    ///
    /// The walk has these elements, the buffer has room for them, and the two do not overlap. The
    /// source may be read and the destination may be written.
    pub unsafe fn copy(&self, first: usize, count: usize, buffer: *mut u8, direction: Direction) {
        // SAFETY: the caller's promise is passed on, with the element's true size.
        unsafe {
            match self.size {
                1 => self.copy_as::<[u8; 1]>(first, count, buffer.cast(), direction),
                2 => self.copy_as::<[u8; 2]>(first, count, buffer.cast(), direction),
                4 => self.copy_as::<[u8; 4]>(first, count, buffer.cast(), direction),
                8 => self.copy_as::<[u8; 8]>(first, count, buffer.cast(), direction),
                _ => self.copy_as::<[u8; 16]>(first, count, buffer.cast(), direction),
            }
        }
    }

    /// # Safety
    ///
    /// As for `copy`. `T` is an array of an element's bytes, and so needs no alignment.
    unsafe fn copy_as<T: Copy>(
        &self,
        first: usize,
        count: usize,
        buffer: *mut T,
        direction: Direction,
    ) {
        // Rows may be as short as 2, so the next one along the second axis is found by a step, and
        // not by the divisions of `locate`.
        let second = self.outer.first().copied().unwrap_or(Axis { length: 1, stride: 0 });
        let mut done = 0;
        while done < count {
            let (mut at, mut left) = self.locate(first + done);
            let mut rows = second.length;
            if rows > 1 {
                rows -= (first + done) / self.row.length % second.length;
            }
            while rows > 0 && done < count {
                let length = left.min(count - done);
                // SAFETY: the row has `length` elements from `at` on, and the buffer has room.
                unsafe { self.copy_row(at.cast(), length, buffer.add(done), direction) };
                let skipped = (self.row.length - left) as isize * self.row.stride;
                at = at.wrapping_offset(second.stride - skipped);
                (done, left, rows) = (done + length, self.row.length, rows - 1);
            }
        }
    }

    /// # Safety
    ///
    /// As for `copy_as`, with `length` elements of one row from `at` on.
    #[inline(always)]
    unsafe fn copy_row<T: Copy>(
        &self,
        at: *mut T,
        length: usize,
        buffer: *mut T,
        direction: Direction,
    ) {
        let element = |index: usize| at.wrapping_byte_offset(index as isize * self.row.stride);
        // SAFETY: every index is below `length`.
        unsafe {
            match direction {
                Direction::ToBuffer if self.has_constant_rows() => {
                    let value = at.read();
                    (0..length).for_each(|index| buffer.add(index).write(value));
                }
                Direction::ToBuffer if self.has_packed_rows() && length > 8 => {
                    buffer.copy_from_nonoverlapping(at, length);
                }
                Direction::ToBuffer => {
                    (0..length).for_each(|index| buffer.add(index).write(element(index).read()));
                }
                Direction::FromBuffer => {
                    (0..length).for_each(|index| element(index).write(buffer.add(index).read()));
                }
            }
        }
    }
}
