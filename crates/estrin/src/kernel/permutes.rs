//! Look-ups in short tables by AVX-512, which picks among sixteen entries in one instruction.
//!
//! Each function does as many whole *groups* as it can, and says how many elements those had.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use smallvec::SmallVec;

/// With more entries, loading each element's own is quicker.
const LONGEST: usize = 96;
/// So many registers of indices share each row of the table.
const REGISTERS: usize = 8;
const GROUP: usize = 8 * REGISTERS;

type Row = [i64; 16];
type Group = [__m512i; REGISTERS];

fn suits(entries: usize, elements: usize) -> bool {
    (1..=LONGEST).contains(&entries) && elements >= GROUP && is_x86_feature_detected!("avx512f")
}

/// The entry at each index. It stops before a group with an index that is not from 0 to the last.
pub(super) fn take(table: &[[u8; 8]], indices: &[i64], output: &mut [MaybeUninit<i64>]) -> usize {
    #[target_feature(enable = "avx512f")]
    fn wide(
        rows: &[Row],
        length: usize,
        indices: &[i64],
        output: &mut [MaybeUninit<i64>],
    ) -> usize {
        by_groups(indices, output, |indices| {
            let mut greatest = _mm512_setzero_si512();
            for index in indices {
                greatest = _mm512_max_epu64(greatest, index);
            }
            let beyond = _mm512_cmpge_epu64_mask(greatest, _mm512_set1_epi64(length as i64));
            if beyond == 0 { Some(pick(rows, indices)) } else { None }
        })
    }
    if !suits(table.len(), indices.len()) {
        return 0;
    }
    let mut rows = [Row::default(); LONGEST / 16];
    for (entry, &bytes) in rows.as_flattened_mut().iter_mut().zip(table) {
        *entry = i64::from_ne_bytes(bytes);
    }
    // SAFETY: the processor has the feature.
    unsafe { wide(&rows[..table.len().div_ceil(16)], table.len(), indices, output) }
}

/// How many entries are less than each key, by binary search. Each *level* of the search has rows of
/// the entries that it may compare, and the answer's bits so far are the index among those.
pub(super) fn search(table: &[i64], keys: &[i64], answers: &mut [MaybeUninit<i64>]) -> usize {
    type Level = SmallVec<[Row; LONGEST / 32 + 1]>;

    #[target_feature(enable = "avx512f")]
    fn wide(levels: &[Level], keys: &[i64], answers: &mut [MaybeUninit<i64>]) -> usize {
        // If Rust knew this, it would turn the masked addition into three slower ops.
        let one = _mm512_set1_epi64(std::hint::black_box(1));
        by_groups(keys, answers, |keys| {
            let mut paths = [_mm512_setzero_si512(); REGISTERS];
            for rows in levels {
                let entries = pick(rows, paths);
                for at in 0..REGISTERS {
                    let is_less = _mm512_cmplt_epi64_mask(entries[at], keys[at]);
                    let doubled = _mm512_add_epi64(paths[at], paths[at]);
                    paths[at] = _mm512_mask_add_epi64(doubled, is_less, doubled, one);
                }
            }
            Some(paths)
        })
    }
    if !suits(table.len(), keys.len()) {
        return 0;
    }
    let level = |bit: u32| {
        let entry = |path: usize| *table.get(((2 * path + 1) << bit) - 1).unwrap_or(&i64::MAX);
        let row = |row: usize| std::array::from_fn(|path| entry(16 * row + path));
        (0..=(table.len() >> (bit + 1)) / 16).map(row).collect()
    };
    let levels: SmallVec<[Level; 7]> = (0..=table.len().ilog2()).rev().map(level).collect();
    // SAFETY: the processor has the feature.
    unsafe { wide(&levels, keys, answers) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn by_groups(
    inputs: &[i64],
    outputs: &mut [MaybeUninit<i64>],
    work: impl Fn(Group) -> Option<Group>,
) -> usize {
    let mut done = 0;
    for (input, output) in inputs.as_chunks::<GROUP>().0.iter().zip(outputs.as_chunks_mut().0) {
        // SAFETY: both types are plain integers, as many of them as a group has.
        unsafe {
            let Some(results) = work(std::mem::transmute::<[i64; GROUP], Group>(*input)) else {
                break;
            };
            *output = std::mem::transmute::<Group, [MaybeUninit<i64>; GROUP]>(results);
        }
        done += GROUP;
    }
    done
}

/// The indices are within the rows.
#[inline]
#[target_feature(enable = "avx512f")]
fn pick(rows: &[Row], indices: Group) -> Group {
    // SAFETY: both types are sixteen integers.
    let halves = |row: &Row| unsafe { std::mem::transmute::<Row, [__m512i; 2]>(*row) };
    let (mut entries, [low, high]) = (indices, halves(&rows[0]));
    for entry in &mut entries {
        *entry = _mm512_permutex2var_epi64(low, *entry, high);
    }
    for (number, row) in rows.iter().enumerate().skip(1) {
        let (first, [low, high]) = (_mm512_set1_epi64(16 * number as i64), halves(row));
        for (entry, index) in entries.iter_mut().zip(indices) {
            let is_here = _mm512_cmpge_epu64_mask(index, first);
            *entry =
                _mm512_mask_mov_epi64(*entry, is_here, _mm512_permutex2var_epi64(low, index, high));
        }
    }
    entries
}
