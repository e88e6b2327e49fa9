//! The executor's own loops, compiled by Rust for each level of amd64 and chosen at run time.

/// Mark `work` as `#[inline(always)]`, or it will not be compiled anew for each level.
#[inline(always)]
pub(super) fn with_widest_simd<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        fn v4<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx2")]
        fn v3<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
        {
            // SAFETY: the processor has these features, and the first implies `avx512f`.
            return unsafe { v4(work) };
        }
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has this feature.
            return unsafe { v3(work) };
        }
    }
    work()
}
