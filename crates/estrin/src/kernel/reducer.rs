//! Running reductions, which are fed the elements of some *columns* row after row.
//!
//! The order of a sum or a product decides its bits, and is fixed here. Rows are laid end to end in
//! *lines* of at least 32 lanes, the last one padded with the identity. Lines are combined lane by
//! lane as a binary tree of neighbours, `(l0 + l1) + (l2 + l3)`, which is pairwise summation. The
//! lanes are then folded in halves down to one row. Any aligned run of 2^k lines is a subtree, so
//! the result depends neither on how the elements are fed nor on how threads share them.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;

use estrin_ir::{Float, Reduction, Signedness, Type};

use super::simd::with_widest_simd;

/// So many lanes fill a few registers.
const LANES: usize = 16;

/// How many rows of so many columns make a line.
pub(super) fn rows_per_line(columns: usize) -> usize {
    let fits = |rows: &usize| rows * columns >= 2 * LANES && (rows * columns).is_multiple_of(LANES);
    if columns >= 3 * LANES {
        1
    } else {
        (0..).map(|bits| 1 << bits).find(fits).expect("32 rows fit")
    }
}

pub(super) trait Reducer: Any + Send {
    /// Begins anew. `columns` is at least 1.
    fn start(&mut self, columns: usize, rows_per_line: usize);

    /// # Safety
    ///
    /// `count` aligned elements of its type lie at `elements`. They are whole lines, unless they
    /// are the last.
    unsafe fn feed(&mut self, elements: *const u8, count: usize);

    /// Goes on with what a reducer of the same kind was fed. All but the last that one takes must
    /// have been fed the same power of two of lines, and it must be fed nothing itself.
    fn append(&mut self, later: Box<dyn Reducer>);

    /// The result of each column.
    fn finish(&mut self) -> *mut u8;
}

pub(super) fn new(reduction: Reduction, ty: Type) -> Box<dyn Reducer> {
    use Reduction::*;
    macro_rules! ordered {
        ($reducer:ident, $rule:ident, $signedness:expr) => {
            match (ty, $signedness) {
                (Type::F32, _) => Box::new($reducer::<f32, $rule>::new()),
                (Type::F64, _) => Box::new($reducer::<f64, $rule>::new()),
                (Type::I8, Signedness::Signed) => Box::new($reducer::<i8, $rule>::new()),
                (Type::I16, Signedness::Signed) => Box::new($reducer::<i16, $rule>::new()),
                (Type::I32, Signedness::Signed) => Box::new($reducer::<i32, $rule>::new()),
                (Type::I64, Signedness::Signed) => Box::new($reducer::<i64, $rule>::new()),
                (Type::I8, _) => Box::new($reducer::<u8, $rule>::new()),
                (Type::I16, _) => Box::new($reducer::<u16, $rule>::new()),
                (Type::I32, _) => Box::new($reducer::<u32, $rule>::new()),
                (Type::I64, _) => Box::new($reducer::<u64, $rule>::new()),
                _ => unreachable!("{ty} has no order"),
            }
        };
    }
    macro_rules! arithmetic {
        ($rule:ident) => {
            match ty {
                Type::I64 => Box::new(Tree::<i64, $rule>::new()),
                Type::F32 => Box::new(Tree::<f32, $rule>::new()),
                Type::F64 => Box::new(Tree::<f64, $rule>::new()),
                Type::Complex(Float::F32) => Box::new(Tree::<[f32; 2], $rule>::new()),
                Type::Complex(Float::F64) => Box::new(Tree::<[f64; 2], $rule>::new()),
                _ => unreachable!("{ty} is extended before it is summed"),
            }
        };
    }
    match reduction {
        Sum => arithmetic!(Add),
        Product => arithmetic!(Multiply),
        Min(signedness) => ordered!(Tree, Least, signedness),
        Max(signedness) => ordered!(Tree, Greatest, signedness),
        ArgMin(signedness) => ordered!(Position, Least, signedness),
        ArgMax(signedness) => ordered!(Position, Greatest, signedness),
        Any => Box::new(Tree::<u8, Or>::new()),
        All => Box::new(Tree::<u8, And>::new()),
    }
}

trait Rule<T>: Send + 'static {
    const IDENTITY: T;

    fn combine(earlier: T, later: T) -> T;

    fn finish(total: T) -> T {
        total
    }
}

/// Whether `new` takes the place of `best`, which came earlier.
trait Order<T>: Rule<T> {
    fn beats(new: T, best: T) -> bool;
}

struct Add;
struct Multiply;
struct Least;
struct Greatest;
struct Or;
struct And;

macro_rules! rule {
    ($rule:ident<$ty:ty>, $identity:expr, |$a:ident, $b:ident| $combine:expr $(, |$total:ident| $finish:expr)?) => {
        impl Rule<$ty> for $rule {
            const IDENTITY: $ty = $identity;

            #[inline(always)]
            fn combine($a: $ty, $b: $ty) -> $ty {
                $combine
            }

            $(fn finish($total: $ty) -> $ty {
                $finish
            })?
        }
    };
}

macro_rules! order {
    ($rule:ident<$ty:ty>, |$new:ident, $best:ident| $beats:expr) => {
        impl Order<$ty> for $rule {
            #[inline(always)]
            fn beats($new: $ty, $best: $ty) -> bool {
                $beats
            }
        }
    };
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        rule!(Least<$ty>, <$ty>::MAX, |a, b| a.min(b));
        rule!(Greatest<$ty>, <$ty>::MIN, |a, b| a.max(b));
        order!(Least<$ty>, |new, best| new < best);
        order!(Greatest<$ty>, |new, best| new > best);
    )*};
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        // NumPy's sums start from +0, so that none is -0.
        rule!(Add<$ty>, 0.0, |a, b| a + b, |total| total + 0.0);
        rule!(Add<[$ty; 2]>, [0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]], |total| total.map(|it| it + 0.0));
        rule!(Multiply<$ty>, 1.0, |a, b| a * b);
        rule!(Multiply<[$ty; 2]>, [1.0, 0.0], |a, b| [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]);
        // The two ways round give the same number, unless they give two zeros or one gives a NaN.
        // Their bits together are then -0 or a NaN.
        rule!(Least<$ty>, <$ty>::INFINITY, |a, b| {
            <$ty>::from_bits((if a < b { a } else { b }).to_bits() | (if b < a { b } else { a }).to_bits())
        });
        rule!(Greatest<$ty>, <$ty>::NEG_INFINITY, |a, b| -Least::combine(-a, -b));
        order!(Least<$ty>, |new, best| !best.is_nan() & (new.is_nan() | (new < best)));
        order!(Greatest<$ty>, |new, best| !best.is_nan() & (new.is_nan() | (new > best)));
    )*};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64);
floats!(f32, f64);
rule!(Add<i64>, 0, |a, b| a.wrapping_add(b));
rule!(Multiply<i64>, 1, |a, b| a.wrapping_mul(b));
// A boolean in memory is true unless it is zero.
rule!(Or<u8>, 0, |a, b| a | b, |total| total.min(1));
rule!(And<u8>, 1, |a, b| a.min(b), |total| total.min(1));

/// A binary counter of lines: it holds one subtree for each bit that is set in their number.
struct Tree<T, R> {
    columns: usize,
    /// Of a line.
    lanes: usize,
    lines: usize,
    /// A line for each subtree, the earliest first, and then room for more.
    stack: Vec<T>,
    depth: usize,
    rule: PhantomData<R>,
}

impl<T: Copy, R: Rule<T>> Tree<T, R> {
    fn new() -> Self {
        Tree { columns: 0, lanes: 0, lines: 0, stack: Vec::new(), depth: 0, rule: PhantomData }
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
            let lines = if fits(8) {
                8
            } else if fits(4) {
                4
            } else if fits(2) {
                2
            } else {
                1
            };
            let (taken, rest) = elements.split_at(elements.len().min(lines * lanes));
            match lines {
                8 => subtree::<T, R, 8>(self.push(), taken),
                4 => subtree::<T, R, 4>(self.push(), taken),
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
        if let (1, Ok(lanes)) = (columns, <&mut [T; 2 * LANES]>::try_from(&mut *line)) {
            // The commonest case, in registers.
            let sixteen: [T; 16] = halve::<T, R, 16>(lanes);
            let four = halve::<T, R, 4>(&halve::<T, R, 8>(&sixteen));
            let halves = halve::<T, R, 1>(&halve::<T, R, 2>(&four));
            line = &mut line[..1];
            line[0] = halves[0];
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
}

// These use plain loops, since Rust may not inline a closure into code for a wider level.

#[inline(always)]
fn combine<T: Copy, R: Rule<T>, const N: usize>(mut earlier: [T; N], later: [T; N]) -> [T; N] {
    for lane in 0..N {
        earlier[lane] = R::combine(earlier[lane], later[lane]);
    }
    earlier
}

/// The `N` lanes from `first` on.
#[inline(always)]
fn group<T: Copy, const N: usize>(lanes: &[T], first: usize) -> [T; N] {
    *lanes[first..].first_chunk().expect("it has these lanes")
}

#[inline(always)]
fn halve<T: Copy, R: Rule<T>, const HALF: usize>(lanes: &[T]) -> [T; HALF] {
    combine::<T, R, HALF>(group(lanes, 0), group(lanes, HALF))
}

#[inline(always)]
fn combine_into<T: Copy, R: Rule<T>>(earlier: &mut [T], later: &[T]) {
    let (groups, rest) = earlier.as_chunks_mut::<LANES>();
    for (index, earlier) in groups.iter_mut().enumerate() {
        *earlier = combine::<T, R, LANES>(*earlier, group(later, index * LANES));
    }
    for (index, earlier) in rest.iter_mut().enumerate() {
        *earlier = R::combine(*earlier, later[groups.len() * LANES + index]);
    }
}

/// Combines 1, 2, 4 or 8 lines.
#[inline(always)]
fn subtree<T: Copy, R: Rule<T>, const LINES: usize>(total: &mut [T], lines: &[T]) {
    /// Of `N` lanes, from `first` on.
    #[inline(always)]
    fn part<T: Copy, R: Rule<T>, const LINES: usize, const N: usize>(
        lines: &[T],
        lanes: usize,
        first: usize,
    ) -> [T; N] {
        macro_rules! tree {
            ($line:literal) => {
                group(lines, $line * lanes + first)
            };
            (($earlier:tt $later:tt)) => {
                combine::<T, R, N>(tree!($earlier), tree!($later))
            };
        }
        match LINES {
            1 => tree!(0),
            2 => tree!((0 1)),
            4 => tree!(((0 1) (2 3))),
            _ => tree!((((0 1) (2 3)) ((4 5) (6 7)))),
        }
    }
    let lanes = total.len();
    if let Ok(total) = <&mut [T; 2 * LANES]>::try_from(&mut *total) {
        // The commonest case, without a loop or a check of each line.
        *total = part::<T, R, LINES, { 2 * LANES }>(&lines[..LINES * 2 * LANES], 2 * LANES, 0);
        return;
    }
    let (groups, rest) = total.as_chunks_mut::<LANES>();
    for (index, total) in groups.iter_mut().enumerate() {
        *total = part::<T, R, LINES, LANES>(lines, lanes, index * LANES);
    }
    for (index, total) in rest.iter_mut().enumerate() {
        [*total] = part::<T, R, LINES, 1>(lines, lanes, groups.len() * LANES + index);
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
}

/// For each column, the best element so far and its row.
struct Position<T, R> {
    best: Vec<T>,
    rows: Vec<i64>,
    /// How many rows it has been fed.
    fed: i64,
    rule: PhantomData<R>,
}

impl<T: Copy, R: Order<T>> Position<T, R> {
    fn new() -> Self {
        Position { best: Vec::new(), rows: Vec::new(), fed: 0, rule: PhantomData }
    }

    #[inline(always)]
    fn take(&mut self, elements: &[T]) {
        if let ([best], [row]) = (&mut self.best[..], &mut self.rows[..]) {
            // After the first few, hardly any group has a better element.
            for group in elements.chunks(4 * LANES) {
                let mut has_better = false;
                for &new in group {
                    has_better |= R::beats(new, *best);
                }
                if has_better {
                    for (index, &new) in (self.fed..).zip(group) {
                        if R::beats(new, *best) {
                            (*best, *row) = (new, index);
                        }
                    }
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
}
