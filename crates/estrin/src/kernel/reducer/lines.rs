//! Lines, combined lane by lane in code that Rust vectorizes.
//!
//! The loops are plain ones, since Rust may not inline a closure into code for a wider level.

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

/// Combines 1, 2 or 8 lines.
#[inline(always)]
pub(super) fn subtree<T: Copy, R: Rule<T>, const LINES: usize>(total: &mut [T], lines: &[T]) {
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
            _ => tree!((((0 1) (2 3)) ((4 5) (6 7)))),
        }
    }
    let lanes = total.len();
    if let Ok(total) = <&mut [T; LINE]>::try_from(&mut *total) {
        // The commonest case, without a loop or a check of each line.
        *total = part::<T, R, LINES, LINE>(&lines[..LINES * LINE], LINE, 0);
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
