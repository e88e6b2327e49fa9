//! `argmin` and `argmax`: the first row of the best element.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;

use super::lines::{combine, fold_line};
use super::rules::Order;
use super::{LINE, Reducer};
use crate::kernel::simd::with_widest_simd;

/// For each column, the best element so far and its row.
pub(super) struct Position<T, R> {
    best: Vec<T>,
    rows: Vec<i64>,
    /// How many rows it has been fed.
    fed: i64,
    rule: PhantomData<R>,
}

impl<T: Copy, R: Order<T>> Position<T, R> {
    pub fn new() -> Self {
        Position { best: Vec::new(), rows: Vec::new(), fed: 0, rule: PhantomData }
    }

    #[inline(always)]
    fn take(&mut self, elements: &[T]) {
        if let ([best], [row]) = (&mut self.best[..], &mut self.rows[..]) {
            // After the first few, hardly any group has a better element.
            for group in elements.chunks(16 * LINE) {
                let mut better = 0_u32;
                for &new in group {
                    better += u32::from(R::beats(new, *best));
                }
                if better > 0 {
                    let extreme = extreme::<T, R>(group);
                    (*best, *row) = (extreme, self.fed + first_like::<T, R>(group, extreme) as i64);
                }
                self.fed += group.len() as i64;
            }
            return;
        }
        for new in elements.chunks(self.best.len()) {
            for ((best, row), &new) in self.best.iter_mut().zip(&mut self.rows).zip(new) {
                (*best, *row) = if R::beats(new, *best) { (new, self.fed) } else { (*best, *row) };
            }
            self.fed += 1;
        }
    }
}

#[inline(always)]
fn extreme<T: Copy, R: Order<T>>(elements: &[T]) -> T {
    if let Some(extreme) = R::short_cut(elements) {
        return extreme;
    }
    let (lines, rest) = elements.as_chunks::<LINE>();
    let Some(&(mut lanes)) = elements.last_chunk::<LINE>() else {
        let mut best = R::IDENTITY;
        for &new in rest {
            best = R::combine(best, new);
        }
        return best;
    };
    for &line in lines {
        lanes = combine::<T, R, LINE>(lanes, line);
    }
    fold_line::<T, R>(lanes)
}

/// The index of the first element that `extreme` does not beat.
#[inline(always)]
fn first_like<T: Copy, R: Order<T>>(elements: &[T], extreme: T) -> usize {
    let mut first = 0;
    for line in elements.as_chunks::<LINE>().0 {
        let mut beats_all = true;
        for &element in line {
            beats_all &= R::beats(extreme, element);
        }
        if !beats_all {
            break;
        }
        first += LINE;
    }
    // Backwards and without a branch, which would be mispredicted once in each short row.
    let mut found = first;
    for index in (first..elements.len().min(first + LINE)).rev() {
        found = std::hint::select_unpredictable(R::beats(extreme, elements[index]), found, index);
    }
    found
}

impl<T: Copy + Send + 'static, R: Order<T>> Reducer for Position<T, R> {
    fn start(&mut self, columns: usize, _: usize) {
        self.best.clear();
        self.best.resize(columns, R::IDENTITY);
        self.rows.clear();
        self.rows.resize(columns, 0);
        self.fed = 0;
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
        let later = (later as Box<dyn Any>).downcast::<Self>().expect("it is of the same kind");
        for (column, &new) in later.best.iter().enumerate() {
            if R::beats(new, self.best[column]) {
                (self.best[column], self.rows[column]) = (new, self.fed + later.rows[column]);
            }
        }
        self.fed += later.fed;
    }

    fn finish(&mut self) -> *mut u8 {
        self.rows.as_mut_ptr().cast()
    }

    unsafe fn of_each_plane(&mut self, elements: *const u8, rows: usize, count: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        let elements = unsafe { std::slice::from_raw_parts(elements.cast::<T>(), rows * count) };
        self.rows.resize(count, 0);
        with_widest_simd(
            #[inline(always)]
            || {
                for (plane, row) in self.rows.iter_mut().enumerate() {
                    let plane = &elements[plane * rows..][..rows];
                    *row = first_like::<T, R>(plane, extreme::<T, R>(plane)) as i64;
                }
            },
        );
        self.finish()
    }
}
