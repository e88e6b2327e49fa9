//! Sums, products, extremes and truths, in the order that the parent module fixes.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;

use super::lines::{carry, combine_into, fold_line, total_of_plane};
use super::rules::Rule;
use super::{LINE, Reducer, SUBTREE_LINES};
use crate::kernel::simd::with_widest_simd;

/// A binary counter of lines: it holds one subtree for each bit that is set in their number.
pub(super) struct Tree<T, R> {
    columns: usize,
    /// Of a line.
    lanes: usize,
    lines: usize,
    /// A line for each subtree, the earliest first, and then room for more.
    stack: Vec<T>,
    depth: usize,
    /// Of several planes.
    results: Vec<T>,
    /// The last line, if it must be padded.
    padded: Vec<T>,
    rule: PhantomData<R>,
}

impl<T: Copy, R: Rule<T>> Tree<T, R> {
    pub fn new() -> Self {
        let [stack, results, padded] = [const { Vec::new() }; 3];
        Tree { columns: 0, lanes: 0, lines: 0, stack, depth: 0, results, padded, rule: PhantomData }
    }

    /// Makes room for the subtrees of so many lines.
    #[inline(always)]
    fn reserve(&mut self, lines: usize) {
        let room = ((lines + 1).ilog2() as usize + 1) * self.lanes;
        if self.stack.len() < room {
            self.stack.resize(room, R::IDENTITY);
        }
    }

    /// Counts the first `LINES` lines, which must divide the number so far, and gives the rest.
    #[inline(always)]
    fn count<'e, const LINES: usize>(&mut self, elements: &'e [T]) -> &'e [T] {
        let (lanes, carries) = (self.lanes, (self.lines / LINES).trailing_ones() as usize);
        let below = self.depth - carries;
        carry::<T, R, LINES>(&mut self.stack[below * lanes..], carries, elements, lanes);
        (self.depth, self.lines) = (below + 1, self.lines + LINES);
        &elements[LINES * lanes..]
    }

    #[inline(always)]
    fn take(&mut self, mut elements: &[T]) {
        let lanes = self.lanes;
        self.reserve(self.lines + elements.len().div_ceil(lanes));
        let mut padded = std::mem::take(&mut self.padded);
        while !elements.is_empty() {
            if self.lines.is_multiple_of(8) && elements.len() >= 8 * lanes {
                elements = self.count::<8>(elements);
            } else if self.lines.is_multiple_of(2) && elements.len() >= 2 * lanes {
                elements = self.count::<2>(elements);
            } else {
                let (mut line, rest) = elements.split_at(elements.len().min(lanes));
                if line.len() < lanes {
                    padded.clear();
                    padded.extend_from_slice(line);
                    padded.resize(lanes, R::IDENTITY);
                    line = &padded;
                }
                self.count::<1>(line);
                elements = rest;
            }
        }
        self.padded = padded;
    }

    /// Leaves one subtree.
    #[inline(always)]
    fn collapse(&mut self) -> &mut [T] {
        if self.depth == 0 {
            self.reserve(1);
            self.stack[..self.lanes].fill(R::IDENTITY);
        }
        for level in (1..self.depth).rev() {
            let (earlier, later) = self.stack[(level - 1) * self.lanes..].split_at_mut(self.lanes);
            combine_into::<T, R>(earlier, later);
        }
        self.depth = 1;
        &mut self.stack[..self.lanes]
    }

    #[inline(always)]
    fn fold(&mut self) -> &mut [T] {
        let columns = self.columns;
        let mut line = self.collapse();
        if let (1, Ok(lanes)) = (columns, <&mut [T; LINE]>::try_from(&mut *line)) {
            lanes[0] = fold_line::<T, R>(*lanes);
            line = &mut line[..1];
        }
        while line.len() > columns {
            let (low, high) = line.split_at_mut(line.len() / 2);
            combine_into::<T, R>(low, high);
            line = low;
        }
        for total in line.iter_mut() {
            *total = R::finish(*total);
        }
        line
    }

    /// There is at least a line of elements.
    #[inline(always)]
    fn take_planes(&mut self, elements: &[T], rows: usize) {
        self.reserve(rows.div_ceil(LINE));
        for (plane, result) in self.results.iter_mut().enumerate() {
            let rows = plane * rows..(plane + 1) * rows;
            *result = total_of_plane::<T, R>(elements, rows, &mut self.stack);
        }
    }
}

impl<T: Copy + Send + 'static, R: Rule<T>> Reducer for Tree<T, R> {
    fn start(&mut self, columns: usize, rows_per_line: usize) {
        (self.columns, self.lanes, self.lines, self.depth) =
            (columns, columns * rows_per_line, 0, 0);
    }

    unsafe fn feed(&mut self, elements: *const u8, count: usize) {
        // SAFETY: as the caller promises.
        let elements = unsafe { std::slice::from_raw_parts(elements.cast(), count) };
        with_widest_simd(
            #[inline(always)]
            || {
                let total = if self.columns == 1 { R::short_cut(elements) } else { None };
                let line = total.map(|total| [total; LINE]);
                self.take(line.as_ref().map_or(elements, |line| line));
            },
        );
    }

    unsafe fn feed_subtrees(&mut self, elements: *const u8, count: usize) {
        self.lines /= SUBTREE_LINES;
        // SAFETY: as the caller promises.
        unsafe { self.feed(elements, count) };
        self.lines *= SUBTREE_LINES;
    }

    fn append(&mut self, later: Box<dyn Reducer>) {
        let mut later = (later as Box<dyn Any>).downcast::<Self>().expect("it is of the same kind");
        self.take(later.collapse());
    }

    fn finish(&mut self) -> *mut u8 {
        with_widest_simd(
            #[inline(always)]
            || self.fold().as_mut_ptr().cast(),
        )
    }

    unsafe fn of_each_plane(&mut self, elements: *const u8, rows: usize, count: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        let elements = unsafe { std::slice::from_raw_parts(elements.cast::<T>(), rows * count) };
        self.results.resize(count, R::IDENTITY);
        self.start(1, LINE);
        if R::IS_COMMON && elements.len() >= LINE {
            with_widest_simd(
                #[inline(always)]
                || self.take_planes(elements, rows),
            );
            return self.results.as_mut_ptr().cast();
        }
        for plane in 0..count {
            self.start(1, LINE);
            // SAFETY: these are the plane's elements, and the result is one of the same type.
            unsafe {
                self.feed(elements[plane * rows..].as_ptr().cast(), rows);
                self.results[plane] = self.finish().cast::<T>().read();
            }
        }
        self.results.as_mut_ptr().cast()
    }
}
