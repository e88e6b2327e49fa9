//! An array's elements in the order in which a run computes them.

#![allow(unsafe_code)]

use estrin_plan::Shape;
use smallvec::SmallVec;

use super::simd::with_widest_simd;
use super::view::View;

#[derive(Clone, Copy, PartialEq)]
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
    #[inline]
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

    /// With the last index varying fastest.
    pub fn row_major(view: &View, shape: &[usize]) -> Walk {
        Walk::new(
            view,
            shape,
            &(0..shape.len()).rev().filter(|&it| shape[it] > 1).collect::<Shape>(),
        )
    }

    /// Moves all its elements by so many bytes.
    pub fn shift(&mut self, bytes: isize) {
        self.start = self.start.wrapping_offset(bytes);
    }

    /// After so many elements it repeats itself, if it goes on at all.
    pub fn period(&self) -> usize {
        let repeats = self.outer.last().is_some_and(|axis| axis.stride == 0);
        let axes = &self.outer[..self.outer.len() - usize::from(repeats)];
        axes.iter().fold(self.row.length, |period, axis| period * axis.length)
    }

    pub fn row_length(&self) -> usize {
        self.row.length
    }

    /// Whether the elements of a row lie side by side.
    pub fn has_packed_rows(&self) -> bool {
        self.row.stride == self.size as isize
    }

    /// How many elements' room a step along a row takes, if that is a whole number.
    pub fn elements_per_step(&self) -> Option<usize> {
        let bytes = usize::try_from(self.row.stride).ok()?;
        bytes.is_multiple_of(self.size).then(|| bytes / self.size)
    }

    /// Whether each of its elements lies so many `places` after the same one of `other`.
    pub fn is_beside(&self, other: &Walk, places: usize) -> bool {
        self.start == other.start.wrapping_add(places * self.size)
            && (self.size, self.row, &self.outer) == (other.size, other.row, &other.outer)
    }

    /// Whether each row repeats one element.
    pub fn has_constant_rows(&self) -> bool {
        self.row.stride == 0
    }

    /// The address of element `number`, and how many elements its row has from there on.
    #[inline]
    pub fn locate(&self, number: usize) -> (*mut u8, usize) {
        // A division is slow, and the slowest axis needs none.
        let (mut column, mut offset) = (number, 0);
        if let Some((slowest, between)) = self.outer.split_last() {
            let mut rows = number / self.row.length;
            column = number % self.row.length;
            for axis in between {
                offset += (rows % axis.length) as isize * axis.stride;
                rows /= axis.length;
            }
            offset += rows as isize * slowest.stride;
        }
        offset += column as isize * self.row.stride;
        (self.start.wrapping_offset(offset), self.row.length - column)
    }

    /// For the elements cut into stretches of `length`, which divides the rows: the address of one
    /// `column` of stretch number `index`, the bytes to the same of the next, and for how many
    /// stretches that holds.
    #[inline]
    pub fn stretches(&self, length: usize, [index, column]: [usize; 2]) -> (*mut u8, isize, usize) {
        let (first, is_row) = (index * length, length == self.row.length);
        let step = match self.outer.first() {
            Some(second) if is_row => second.stride,
            _ => length as isize * self.row.stride,
        };
        let count = match self.outer[..] {
            // These need no division.
            _ if self.outer.len() <= usize::from(is_row) => {
                let offset = index as isize * step + column as isize * self.row.stride;
                return (self.start.wrapping_offset(offset), step, usize::MAX);
            }
            [second, ..] if is_row => second.length - index % second.length,
            _ => (self.row.length - first % self.row.length) / length,
        };
        (self.locate(first + column).0, step, count)
    }

    /// Copies `count` elements from number `first` on, to or from a packed buffer.
    ///
    /// # Safety
    ///
    /// The walk has these elements, the buffer is aligned and has room for them, and the two do not overlap. The
    /// source may be read and the destination may be written.
    pub unsafe fn copy(&self, first: usize, count: usize, buffer: *mut u8, direction: Direction) {
        // SAFETY: the caller's promise is passed on, with the element's true size.
        unsafe {
            match self.size {
                1 => self.copy_as::<u8>(first, count, buffer.cast(), direction),
                2 => self.copy_as::<u16>(first, count, buffer.cast(), direction),
                4 => self.copy_as::<u32>(first, count, buffer.cast(), direction),
                8 => self.copy_as::<u64>(first, count, buffer.cast(), direction),
                _ => self.copy_as::<[u64; 2]>(first, count, buffer.cast(), direction),
            }
        }
    }

    /// # Safety
    ///
    /// As for `copy`. `T` has the size of an element.
    unsafe fn copy_as<T: Copy>(
        &self,
        first: usize,
        count: usize,
        buffer: *mut T,
        direction: Direction,
    ) {
        let second = self.outer.first().copied().unwrap_or(Axis { length: 1, stride: 0 });
        let mut done = 0;
        while done < count {
            let (at, left) = self.locate(first + done);
            let mut patch = Patch {
                at: at.cast::<T>(),
                length: left.min(count - done),
                stride: self.row.stride,
                rows: 1,
                row_stride: second.stride,
            };
            if patch.length == self.row.length && second.length > 1 {
                let later_rows = second.length - (first + done) / self.row.length % second.length;
                patch.rows = later_rows.min((count - done) / self.row.length);
            }
            // SAFETY: the patch has the next elements of the walk, and the buffer has room for them.
            unsafe {
                let buffer = buffer.add(done);
                match direction {
                    _ if patch.length * patch.rows == 1 && direction == Direction::FromBuffer => {
                        patch.at.write_unaligned(buffer.read_unaligned())
                    }
                    Direction::ToBuffer => with_widest_simd(
                        #[inline(always)]
                        || patch.gather(buffer),
                    ),
                    Direction::FromBuffer => patch.scatter(buffer),
                }
            }
            done += patch.length * patch.rows;
        }
    }
}

/// Evenly spaced rows of evenly spaced elements. The strides are in bytes.
#[derive(Clone, Copy)]
struct Patch<T> {
    at: *mut T,
    length: usize,
    stride: isize,
    rows: usize,
    row_stride: isize,
}

impl<T: Copy> Patch<T> {
    /// # Safety
    ///
    /// The patch has this element.
    #[inline(always)]
    unsafe fn element(self, row: usize, column: usize) -> *mut T {
        // SAFETY: both steps stay within the array.
        unsafe {
            self.at
                .byte_offset(row as isize * self.row_stride)
                .byte_offset(column as isize * self.stride)
        }
    }

    /// Each common layout gets a loop in which it is constant, which Rust vectorizes with shuffles.
    ///
    /// # Safety
    ///
    /// The patch may be read, and `buffer` has room for it.
    #[inline(always)]
    unsafe fn gather(self, buffer: *mut T) {
        let size = size_of::<T>() as isize;
        macro_rules! with {
            ($($field:ident: $value:expr),*) => {
                Patch { $($field: $value,)* ..self }.gather_rows(buffer)
            };
        }
        let step = if self.stride % size == 0 { self.stride / size } else { isize::MAX };
        // SAFETY: each arm copies the same elements.
        unsafe {
            match (self.length, step) {
                (2, 0) if self.row_stride == size => with!(length: 2, stride: 0, row_stride: size),
                (3, 0) if self.row_stride == size => with!(length: 3, stride: 0, row_stride: size),
                (4, 0) if self.row_stride == size => with!(length: 4, stride: 0, row_stride: size),
                (2, _) => with!(length: 2),
                (3, _) => with!(length: 3),
                (4, _) => with!(length: 4),
                (_, 0) => with!(stride: 0),
                (_, 1) => with!(stride: size),
                (_, -1) => with!(stride: -size),
                (_, 2) => with!(stride: 2 * size),
                (_, 3) => with!(stride: 3 * size),
                (_, 4) => with!(stride: 4 * size),
                _ if self.rows >= 8 && self.row_stride == size => self.gather_columns(buffer),
                _ => self.gather_rows(buffer),
            }
        }
    }

    /// # Safety
    ///
    /// As for `gather`.
    #[inline(always)]
    unsafe fn gather_rows(self, buffer: *mut T) {
        for row in 0..self.rows {
            for column in 0..self.length {
                // SAFETY: it is an element of the patch, and the buffer has room for it.
                unsafe {
                    buffer
                        .add(row * self.length + column)
                        .write(self.element(row, column).read_unaligned());
                }
            }
        }
    }

    /// For a transposed array, in squares of 8 by 8, so that each cache line is read only once.
    ///
    /// # Safety
    ///
    /// As for `gather`. The elements of a column lie side by side.
    #[inline(always)]
    unsafe fn gather_columns(self, buffer: *mut T) {
        let (rows, columns) = (self.rows - self.rows % 8, self.length - self.length % 8);
        // SAFETY: the squares, and the two strips that are left over, are within the patch.
        unsafe {
            for column in (0..columns).step_by(8) {
                for row in (0..rows).step_by(8) {
                    let mut square = [[self.at.read_unaligned(); 8]; 8];
                    for (index, line) in square.iter_mut().enumerate() {
                        *line = self.element(row, column + index).cast::<[T; 8]>().read_unaligned();
                    }
                    for index in 0..8 {
                        let mut line = square[0];
                        for (element, from) in line.iter_mut().zip(&square) {
                            *element = from[index];
                        }
                        buffer
                            .add((row + index) * self.length + column)
                            .cast::<[T; 8]>()
                            .write(line);
                    }
                }
            }
            for row in if columns == self.length { rows } else { 0 }..self.rows {
                for column in if row < rows { columns } else { 0 }..self.length {
                    buffer
                        .add(row * self.length + column)
                        .write(self.element(row, column).read_unaligned());
                }
            }
        }
    }

    /// # Safety
    ///
    /// The patch may be written, and `buffer` has its elements.
    unsafe fn scatter(self, buffer: *mut T) {
        for row in 0..self.rows {
            // SAFETY: both are within the patch.
            unsafe {
                let from = buffer.add(row * self.length);
                if self.stride == size_of::<T>() as isize && self.length > 8 {
                    self.element(row, 0)
                        .cast::<u8>()
                        .copy_from_nonoverlapping(from.cast(), self.length * size_of::<T>());
                } else {
                    (0..self.length).for_each(|it| {
                        self.element(row, it).write_unaligned(from.add(it).read_unaligned())
                    });
                }
            }
        }
    }
}
