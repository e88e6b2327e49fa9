//! CORE-MATH's correctly rounded functions, which share nothing with our recipes or our reference.

use estrin_math::Spec;

/// A function of one argument ignores the second.
#[derive(Clone, Copy)]
pub struct Peer {
    pub f32: fn([f32; 2]) -> f32,
    pub f64: fn([f64; 2]) -> f64,
}

macro_rules! by_name {
    ($name:expr; $([$($place:literal),*] $double:ident $single:ident,)*) => {
        match $name {
            $(stringify!($double) => Some(Peer {
                f32: |x| core_math::$single($(x[$place]),*),
                f64: |x| core_math::$double($(x[$place]),*),
            }),)*
            _ => None,
        }
    };
}

/// The function of the same C name, if CORE-MATH has it.
pub fn peer(spec: &Spec) -> Option<Peer> {
    by_name! {
        spec.name();
        [0] exp expf, [0] exp2 exp2f, [0] exp10 exp10f, [0] expm1 expm1f,
        [0] log logf, [0] log2 log2f, [0] log10 log10f, [0] log1p log1pf,
        [0] sin sinf, [0] cos cosf, [0] tan tanf, [0] sinpi sinpif, [0] cospi cospif,
        [0] asin asinf, [0] acos acosf, [0] atan atanf, [0, 1] atan2 atan2f,
        [0] sinh sinhf, [0] cosh coshf, [0] tanh tanhf,
        [0] asinh asinhf, [0] acosh acoshf, [0] atanh atanhf,
        [0] erf erff, [0] erfc erfcf, [0] lgamma lgammaf, [0] tgamma tgammaf,
        [0] cbrt cbrtf, [0] rsqrt rsqrtf, [0, 1] hypot hypotf, [0, 1] pow powf,
    }
}
