//! Sums, products, extremes and truths, in the order that the parent module fixes.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;

use super::lines::{combine, combine_into, fold_line, group, subtree};
use super::rules::Rule;
use super::{LINE, Reducer};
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
    rule: PhantomData<R>,
}

impl<T: Copy, R: Rule<T>> Tree<T, R> {
    pub fn new() -> Self {
        let (stack, results) = (Vec::new(), Vec::new());
        Tree { columns: 0, lanes: 0, lines: 0, stack, depth: 0, results, rule: PhantomData }
    }

    /// Room for one more subtree.
    #[inline(always)]
    fn push(&mut self) -> &mut [T] {
        self.depth += 1;
        if self.stack.len() < self.depth * self.lanes {
            self.stack.resize(self.depth * self.lanes, R::IDENTITY);
        }
        &mut self.stack[(self.depth - 1) * self.lanes..][..self.lanes]
    }

    #[inline(always)]
    fn merge_latest(&mut self) {
        self.depth -= 1;
        let (earlier, later) = self.stack[(self.depth - 1) * self.lanes..].split_at_mut(self.lanes);
        combine_into::<T, R>(earlier, later);
    }

    /// Counts a subtree of `lines` that has been pushed, and carries.
    #[inline(always)]
    fn carry(&mut self, lines: usize) {
        for _ in 0..(self.lines >> lines.trailing_zeros()).trailing_ones() {
            self.merge_latest();
        }
        self.lines += lines;
    }

    #[inline(always)]
    fn take(&mut self, mut elements: &[T]) {
        let lanes = self.lanes;
        while !elements.is_empty() {
            let fits =
                |lines: usize| self.lines & (lines - 1) == 0 && elements.len() >= lines * lanes;
            let lines = match () {
                () if R::IS_COMMON && lanes == LINE && fits(64) => 64,
                () if fits(8) => 8,
                () if fits(2) => 2,
                () => 1,
            };
            let (taken, rest) = elements.split_at(elements.len().min(lines * lanes));
            match lines {
                64 if R::IS_COMMON => {
                    let mut eighths = [[R::IDENTITY; LINE]; 8];
                    for (index, eighth) in eighths.iter_mut().enumerate() {
                        subtree::<T, R, 8>(eighth, &taken[index * 8 * LINE..]);
                    }
                    subtree::<T, R, 8>(self.push(), eighths.as_flattened());
                }
                8 => subtree::<T, R, 8>(self.push(), taken),
                2 => subtree::<T, R, 2>(self.push(), taken),
                _ if taken.len() < lanes => {
                    let line = self.push();
                    line.fill(R::IDENTITY);
                    line[..taken.len()].copy_from_slice(taken);
                }
                _ => subtree::<T, R, 1>(self.push(), taken),
            }
            self.carry(lines);
            elements = rest;
        }
    }

    /// Leaves one subtree.
    #[inline(always)]
    fn collapse(&mut self) -> &mut [T] {
        if self.depth == 0 {
            self.push().fill(R::IDENTITY);
        }
        while self.depth > 1 {
            self.merge_latest();
        }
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

    /// For the planes that have at most 16 lines, which may be read whole. Gives how many those are.
    #[inline(always)]
    fn take_short_planes(&mut self, elements: &[T], rows: usize) -> usize {
        let (mut lines, full) = ([[R::IDENTITY; LINE]; 16], (rows - 1) / LINE);
        if !R::IS_COMMON || full >= lines.len() || elements.len() < (full + 1) * LINE {
            return 0;
        }
        let count = (elements.len() - (full + 1) * LINE) / rows + 1;
        for (plane, result) in self.results[..count].iter_mut().enumerate() {
            let elements = &elements[plane * rows..];
            let mut total = group::<T, LINE>(elements, full * LINE);
            for (lane, element) in total.iter_mut().enumerate() {
                *element = if lane < rows - full * LINE { *element } else { R::IDENTITY };
            }
            // The whole lines make a subtree for each bit of their number, the last the smallest.
            let mut end = full;
            while end > 0 {
                let mut size = 1 << end.trailing_zeros();
                end -= size;
                if size == 1 {
                    total = combine::<T, R, LINE>(group(elements, end * LINE), total);
                    continue;
                }
                size /= 2;
                for (index, pair) in lines[..size].iter_mut().enumerate() {
                    subtree::<T, R, 2>(pair, &elements[(end + 2 * index) * LINE..]);
                }
                while size > 1 {
                    size /= 2;
                    for index in 0..size {
                        lines[index] =
                            combine::<T, R, LINE>(lines[2 * index], lines[2 * index + 1]);
                    }
                }
                total = combine::<T, R, LINE>(lines[0], total);
            }
            *result = R::finish(fold_line::<T, R>(total));
        }
        count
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
            || self.take(elements),
        );
    }

    fn append(&mut self, later: Box<dyn Reducer>) {
        let mut later = (later as Box<dyn Any>).downcast::<Self>().expect("it is of the same kind");
        self.push().copy_from_slice(later.collapse());
        self.carry(1);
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
        let done = with_widest_simd(
            #[inline(always)]
            || self.take_short_planes(elements, rows),
        );
        for plane in done..count {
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
