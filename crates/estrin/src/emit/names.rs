//! The names that an object must not export.

use std::collections::HashSet;

use crate::{Error, Format, Target};

/// C's and C++'s, since a header serves both.
const KEYWORDS: &str = "\
    _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal128 _Decimal32 _Decimal64 _Generic \
    _Imaginary _Noreturn _Static_assert _Thread_local alignas alignof and and_eq asm auto bitand \
    bitor bool break case catch char char16_t char32_t char8_t class co_await co_return co_yield \
    compl concept const const_cast consteval constexpr constinit continue decltype default delete \
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline \
    int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected \
    public register reinterpret_cast requires restrict return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef \
    typeid typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while \
    xor xor_eq";

/// Each function of `<math.h>` and `<complex.h>` comes with each of these.
const TYPE_SUFFIXES: [&str; 8] = ["", "f", "l", "f32", "f32x", "f64", "f64x", "f128"];

const MATH_FUNCTIONS: &str = "\
    acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi canonicalize cbrt ceil \
    compoundn copysign cos cosh cospi drem erf erfc exp exp10 exp10m1 exp2 exp2m1 expm1 fabs fdim \
    finite floor fma fmax fmaximum fmaximum_mag fmaximum_mag_num fmaximum_num fmaxmag fmin fminimum \
    fminimum_mag fminimum_mag_num fminimum_num fminmag fmod fpclassify frexp fromfp fromfpx gamma \
    getpayload hypot ilogb isfinite isgreater isgreaterequal isinf isless islessequal islessgreater \
    isnan isnormal isunordered j0 j1 jn ldexp lgamma llogb llrint llround log log10 log10p1 log1p \
    log2 log2p1 logb logp1 lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup pow \
    pown powr remainder remquo rint rootn round roundeven rsqrt scalb scalbln scalbn setpayload \
    setpayloadsig signbit significand sin sincos sinh sinpi sqrt tan tanh tanpi tgamma totalorder \
    totalordermag trunc ufromfp ufromfpx y0 y1 yn";

const COMPLEX_FUNCTIONS: &str = "\
    cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog clog10 conj cpow \
    cproj creal csin csinh csqrt ctan ctanh";

/// The rest of what programs link from the C library: the public names of glibc 2.36, which include
/// those of ISO C and POSIX, and a few of start-up code and of the BSDs. A linker prefers an object's
/// definition without a word, so that every caller of `free` or `time` would get the formula.
/// The names are sorted, and fill the lines.
const LIBC_NAMES: &str = include_str!("libc_names.txt");

/// What our header's own includes define, as far as a function might be called so.
const INCLUDED: &str = "\
    NULL offsetof size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

/// The other types and macros of those includes, apart from the families of [`is_of_stdint`].
const ALSO_INCLUDED: &str = "max_align_t nullptr_t rsize_t unreachable wint_t";

/// What compilers define unasked without an underscore before it, and C++'s own namespace.
const PREDEFINED: &str = "\
    LANGUAGE_C MIPSEB MIPSEL R3000 R4000 WIN32 WIN64 WINNT _cdecl _fastcall _mips _pascal _stdcall \
    _thiscall contract_assert i386 linux mips std sun unix";

pub(super) fn check<'n>(
    format: Format,
    target: Target,
    names: impl Iterator<Item = &'n str> + Clone,
) -> Result<(), Error> {
    let all: HashSet<&str> = names.clone().collect();
    for name in names {
        let fault =
            || fault(name, &all).or_else(|| fault_beside_libc(name, target).map(Into::into));
        let fault = match format {
            Format::Mlir => None,
            Format::Header => fault().or_else(|| fault_in_header(name).map(String::from)),
            _ => fault(),
        };
        if let Some(fault) = fault {
            return Err(Error::new(format!("cannot export `{}`: it {fault}", name.escape_debug()))
                .with_help("rename the function, or give a prefix such as `--prefix my_`"));
        }
    }
    Ok(())
}

fn fault(name: &str, all: &HashSet<&str>) -> Option<String> {
    let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    Some(match name.strip_suffix("_map") {
        Some(other) if all.contains(other) => format!("is the name of the array form of `{other}`"),
        _ if !is_identifier => "is not a C identifier".into(),
        _ if name == "main" => "is where a C program starts".into(),
        _ if is_in(KEYWORDS, name) => "is a keyword of C or C++".into(),
        _ if is_in(INCLUDED, name) => "is defined by C's standard headers".into(),
        _ if is_for_some_type(MATH_FUNCTIONS, name) => "is a function of <math.h>".into(),
        _ => return None,
    })
}

fn fault_beside_libc(name: &str, target: Target) -> Option<&'static str> {
    Some(match name {
        _ if !target.has_libc() => return None,
        _ if is_for_some_type(COMPLEX_FUNCTIONS, name) => "is a function of <complex.h>",
        _ if is_of_libc(name) => "would replace the C library's symbol of that name",
        _ => return None,
    })
}

fn is_of_libc(name: &str) -> bool {
    let begins_before = |line: &&str| line.split(' ').next() <= Some(name);
    LIBC_NAMES.lines().take_while(begins_before).last().is_some_and(|line| is_in(line, name))
}

/// A linker takes these names, but a C or C++ compiler may not take their declarations.
fn fault_in_header(name: &str) -> Option<&'static str> {
    Some(match name.as_bytes() {
        [b'_', b'_' | b'A'..=b'Z', ..] => "is reserved for C compilers and their libraries",
        _ if is_in(PREDEFINED, name) => "is predefined by C or C++ compilers",
        _ if is_in(ALSO_INCLUDED, name) || is_of_stdint(name) => {
            "is defined by C's standard headers"
        }
        _ => return None,
    })
}

/// The patterns that C sets aside for `<stdint.h>`, such as `int_fast8_t` and `INT8_MAX`.
fn is_of_stdint(name: &str) -> bool {
    let Some((stem, suffix)) = name.rsplit_once('_') else { return false };
    let is_integer = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| stem.starts_with(prefix));
    match suffix {
        "t" => {
            is_integer(["int", "uint"]) && stem.ends_with(|c: char| c.is_ascii_digit())
                || is_in("intmax intptr uintmax uintptr", stem)
        }
        "C" | "MAX" | "MIN" | "WIDTH" => {
            is_integer(["INT", "UINT"]) || is_in("PTRDIFF RSIZE SIG_ATOMIC SIZE WCHAR WINT", stem)
        }
        _ => false,
    }
}

fn is_for_some_type(functions: &str, name: &str) -> bool {
    TYPE_SUFFIXES.iter().filter_map(|it| name.strip_suffix(it)).any(|stem| is_in(functions, stem))
}

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

#[test]
fn each_name_of_the_c_library_is_found() {
    let names: Vec<_> = LIBC_NAMES.split_ascii_whitespace().collect();
    assert!(names.is_sorted() && names.iter().all(|name| is_of_libc(name)));
    assert!(!["", "A", "acc", "gelu", "zzz"].into_iter().any(is_of_libc));
}
