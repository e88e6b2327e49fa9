//! The executor's own loops, compiled by Rust for each level of amd64 and chosen at run time.

#![allow(unsafe_code)]

/// One that this processor has. It is a constant within the code that is compiled for it.
#[derive(Clone, Copy)]
pub(super) struct Level(Name);

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
enum Name {
    Baseline,
    V3,
    V4,
}

/// Mark `work` as `#[inline(always)]`, or it will not be compiled anew for each level.
#[inline(always)]
pub(super) fn with_widest_simd<R>(work: impl FnOnce() -> R) -> R {
    with_level(
        #[inline(always)]
        |_| work(),
    )
}

/// As `with_widest_simd`, for work that uses the level's own instructions.
#[inline(always)]
pub(super) fn with_level<R>(work: impl FnOnce(Level) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,popcnt")]
        fn v4<R>(work: impl FnOnce(Level) -> R) -> R {
            work(Level(Name::V4))
        }
        #[target_feature(enable = "avx2,popcnt")]
        fn v3<R>(work: impl FnOnce(Level) -> R) -> R {
            work(Level(Name::V3))
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            let has_v4 = is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl");
            // SAFETY: the processor has these features, and `avx512bw` implies `avx512f`.
            return unsafe { if has_v4 { v4(work) } else { v3(work) } };
        }
    }
    work(Level(Name::Baseline))
}

impl Level {
    /// This one and those below it.
    #[cfg(test)]
    pub fn and_lower(self) -> impl Iterator<Item = Level> {
        [Name::Baseline, Name::V3, Name::V4].into_iter().take(self.0 as usize + 1).map(Level)
    }

    /// Whether `count_less` takes eight entries at once.
    #[inline(always)]
    pub fn compares_eight(self) -> bool {
        self.0 != Name::Baseline
    }

    /// How many entries are less than the key. Rust does not vectorize this by itself.
    #[inline(always)]
    pub fn count_less<const N: usize>(self, entries: &[i64; N], key: i64) -> usize {
        #[cfg(target_arch = "x86_64")]
        if N == 8 && self.compares_eight() {
            use std::arch::x86_64::*;
            let at = entries.as_ptr();
            // SAFETY: the processor has this level, and there are eight entries.
            return unsafe {
                if self.0 == Name::V4 {
                    let key = _mm512_set1_epi64(key);
                    _mm512_cmpgt_epi64_mask(key, _mm512_loadu_epi64(at)).count_ones() as usize
                } else {
                    let key = _mm256_set1_epi64x(key);
                    let low = _mm256_cmpgt_epi64(key, _mm256_loadu_si256(at.cast()));
                    let high = _mm256_cmpgt_epi64(key, _mm256_loadu_si256(at.add(4).cast()));
                    _mm256_movemask_epi8(_mm256_packs_epi32(low, high)).count_ones() as usize / 4
                }
            };
        }
        entries.iter().filter(|&&entry| entry < key).count()
    }
}
