//! How many entries of a sorted table are less than each key.
//!
//! Comparisons with eight evenly spaced *marks* pick a ninth of the table. Binary search narrows
//! that to a *window* of eight entries, which takes one comparison. Nothing branches on a key.
//! Without SIMD there is one mark and a window of one, which is binary search throughout.
//!
//! Each step is taken for all the keys before the next, so that their loads overlap.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::simd::{Level, with_level};

/// There is an answer for each key.
pub(super) fn search(table: &[i64], keys: &[i64], answers: &mut [MaybeUninit<i64>]) {
    #[cfg(target_arch = "x86_64")]
    let (keys, answers) = {
        let done = super::permutes::search(table, keys, answers);
        (&keys[done..], &mut answers[done..])
    };
    with_level(
        #[inline(always)]
        |level| search_at(level, table, keys, answers),
    );
}

#[inline(always)]
fn search_at(level: Level, table: &[i64], keys: &[i64], answers: &mut [MaybeUninit<i64>]) {
    // So many keys and their answers stay in the first-level cache.
    const IN_STEP: usize = 512;
    for (keys, answers) in keys.chunks(IN_STEP).zip(answers.chunks_mut(IN_STEP)) {
        match level.compares_eight() {
            true => by_windows::<8>(level, table, keys, answers),
            false => by_windows::<1>(level, table, keys, answers),
        }
    }
}

#[inline(always)]
fn by_windows<const WINDOW: usize>(
    level: Level,
    table: &[i64],
    keys: &[i64],
    answers: &mut [MaybeUninit<i64>],
) {
    // The entries that pad a short table are less than no key.
    let mut padded = [i64::MAX; WINDOW];
    let table = if table.len() < WINDOW {
        padded[..table.len()].copy_from_slice(table);
        &padded
    } else {
        table
    };
    let part = table.len().div_ceil(WINDOW + 1);
    let mut size = part.max(WINDOW);
    let ends: [usize; WINDOW] = std::array::from_fn(|it| ((it + 1) * part).min(table.len()));
    let marks = ends.map(|end| (table[end - 1], end.min(table.len() - size) as i64));

    // From here on each answer is within `size` of its `low`, and `low + size` is within the table.
    let answers = &mut answers[..keys.len()];
    for (&key, answer) in keys.iter().zip(&mut *answers) {
        let mut low = 0;
        for (mark, after) in marks {
            low = std::hint::select_unpredictable(mark < key, after, low);
        }
        answer.write(low);
    }
    // SAFETY: each has just been written.
    let lows = unsafe { answers.assume_init_mut() };
    while size > WINDOW {
        let step = (size / 2).min(size - WINDOW);
        for (&key, low) in keys.iter().zip(&mut *lows) {
            // SAFETY: `step` is from 1 to `size`.
            let is_less = unsafe { *table.get_unchecked(*low as usize + step - 1) } < key;
            *low = std::hint::select_unpredictable(is_less, *low + step as i64, *low);
        }
        size -= step;
    }
    for (&key, low) in keys.iter().zip(lows) {
        // SAFETY: `size` is now a window.
        let window = unsafe { &*table.as_ptr().add(*low as usize).cast::<[i64; WINDOW]>() };
        *low += level.count_less(window, key) as i64;
    }
}

#[test]
fn every_level_finds_every_place_in_tables_of_every_length() {
    // No level stands for the best way that this processor has.
    for level in with_level(Level::and_lower).map(Some).chain([None]) {
        for (length, repeats) in (0..100).chain([649, 1000]).flat_map(|it| [(it, 1), (it, 5)]) {
            let table: Vec<i64> = (0..length).map(|it| it / repeats * 2 - 40).collect();
            let keys: Vec<i64> = (-110..2 * length - 38).chain([i64::MIN, i64::MAX]).collect();
            let mut answers = vec![MaybeUninit::new(-1); keys.len()];
            match level {
                Some(level) => search_at(level, &table, &keys, &mut answers),
                None => search(&table, &keys, &mut answers),
            }
            for (key, answer) in keys.iter().zip(answers) {
                let want = table.partition_point(|entry| entry < key) as i64;
                // SAFETY: each was initialized above.
                assert_eq!(unsafe { answer.assume_init() }, want, "{key} among {length}");
            }
        }
    }
}
