//! Lines, combined lane by lane in code that Rust vectorizes.
//!
//! The loops are plain ones, since Rust may not inline a closure into code for a wider level.

use std::ops::Range;

use super::rules::Rule;
use super::{LANES, LINE};

#[inline(always)]
pub(super) fn combine<T: Copy, R: Rule<T>, const N: usize>(
    mut earlier: [T; N],
    later: [T; N],
) -> [T; N] {
    for lane in 0..N {
        earlier[lane] = R::combine(earlier[lane], later[lane]);
    }
    earlier
}

/// The `N` lanes from `first` on.
#[inline(always)]
pub(super) fn group<T: Copy, const N: usize>(lanes: &[T], first: usize) -> [T; N] {
    *lanes[first..].first_chunk().expect("it has these lanes")
}

#[inline(always)]
fn halve<T: Copy, R: Rule<T>, const HALF: usize>(lanes: &[T]) -> [T; HALF] {
    combine::<T, R, HALF>(group(lanes, 0), group(lanes, HALF))
}

#[inline(always)]
pub(super) fn fold_line<T: Copy, R: Rule<T>>(line: [T; LINE]) -> T {
    let four = halve::<T, R, 4>(&halve::<T, R, 8>(&halve::<T, R, 16>(&line)));
    halve::<T, R, 1>(&halve::<T, R, 2>(&four))[0]
}

#[inline(always)]
pub(super) fn combine_into<T: Copy, R: Rule<T>>(earlier: &mut [T], later: &[T]) {
    let (groups, rest) = earlier.as_chunks_mut::<LANES>();
    for (index, earlier) in groups.iter_mut().enumerate() {
        *earlier = combine::<T, R, LANES>(*earlier, group(later, index * LANES));
    }
    for (index, earlier) in rest.iter_mut().enumerate() {
        *earlier = R::combine(*earlier, later[groups.len() * LANES + index]);
    }
}

/// The subtree of 1, 2, 4 or 8 lines of so many `lanes`, in the `N` lanes from `first` on.
#[inline(always)]
fn subtree<T: Copy, R: Rule<T>, const LINES: usize, const N: usize>(
    lines: &[T],
    lanes: usize,
    first: usize,
) -> [T; N] {
    let lines = &lines[first..][..(LINES - 1) * lanes + N];
    macro_rules! tree {
        ($line:literal) => {
            group(lines, $line * lanes)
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

/// Combines the subtree of `LINES` lines with the first `carries` of the `earlier` ones, from the
/// last of those back. The total takes the place of the first. It stays in registers until then.
#[inline(always)]
pub(super) fn carry<T: Copy, R: Rule<T>, const LINES: usize>(
    earlier: &mut [T],
    carries: usize,
    lines: &[T],
    lanes: usize,
) {
    macro_rules! part {
        ($count:expr, $lanes:expr, $first:expr) => {{
            let mut total = subtree::<T, R, LINES, $count>(lines, $lanes, $first);
            for level in (0..carries).rev() {
                total = combine::<T, R, $count>(group(earlier, level * $lanes + $first), total);
            }
            earlier[$first..][..$count].copy_from_slice(&total);
        }};
    }
    if lanes == LINE {
        return part!(LINE, LINE, 0);
    }
    for first in 0..lanes / LANES {
        part!(LANES, lanes, first * LANES);
    }
    for first in lanes - lanes % LANES..lanes {
        part!(1, lanes, first);
    }
}

/// The total of a whole plane of one column, which is these `rows` of at least a line of `elements`.
/// `stack` has room for a line for each bit of their number.
#[inline(always)]
pub(super) fn total_of_plane<T: Copy, R: Rule<T>>(
    elements: &[T],
    rows: Range<usize>,
    stack: &mut [T],
) -> T {
    if let Some(total) = R::short_cut(&elements[rows.clone()]) {
        return total;
    }
    let (all, elements, rows) = (elements, &elements[rows.start..], rows.len());
    let (before, mut depth) = ((rows - 1) / LINE, 0);
    for eighth in 0..before / 8 {
        let carries = eighth.trailing_ones() as usize;
        depth -= carries;
        carry::<T, R, 8>(&mut stack[depth * LINE..], carries, &elements[eighth * 8 * LINE..], LINE);
        depth += 1;
    }
    let mut total = match elements[before * LINE..].first_chunk() {
        Some(&line) => line,
        None => {
            let ending = [group::<T, LINE>(all, all.len() - LINE), [R::IDENTITY; LINE]];
            group(ending.as_flattened(), (before + 1) * LINE - elements.len())
        }
    };
    let filled = (rows - before * LINE) as u32;
    for (lane, element) in total.iter_mut().enumerate() {
        *element = if (lane as u32) < filled { *element } else { R::IDENTITY };
    }
    // The lines before the last make a subtree for each bit of their number, the latest the smallest.
    macro_rules! take {
        ($($lines:literal),*) => {$(
            if before & $lines != 0 {
                let first = (before & !(2 * $lines - 1)) * LINE;
                total = combine::<T, R, LINE>(subtree::<T, R, $lines, LINE>(elements, LINE, first), total);
            }
        )*};
    }
    take!(1, 2, 4);
    for level in (0..depth).rev() {
        total = combine::<T, R, LINE>(group(stack, level * LINE), total);
    }
    R::finish(fold_line::<T, R>(total))
}
