//! `--vector-abi`: which functions can have vector variants, and how C compilers learn of them.
//!
//! gcc derives the variants' names from the attribute `simd`. clang (as of 22) accepts OpenMP's
//! `declare simd`, but its vectorizer goes by LLVM's attribute `vector-function-abi-variant`, which no
//! C syntax sets. An option can set it from a file, on a function that the source defines. So for
//! clang the header defines a stand-in that calls `NAME`, and [`clang_attributes`] is that file.

use estrin_codegen::{Generator, MAX_VARIANT_ARGUMENTS, Variant};
use estrin_ir::Type;
use estrin_passes::reduce::Admitted;

use super::format::targets_where;
use super::header::{c_type, scalar_form};
use super::{Exported, Format};
use crate::{Error, Target, listed};

/// The back end that makes the variants, if the target and all the functions can have them.
pub(super) fn check(functions: &[Exported], target: Target) -> Result<Generator, Error> {
    let has_variants = |target| Format::ClangAttributes.exists_for(target);
    if !has_variants(target) {
        return Err(Error::option("this target has no vector function ABI")
            .with_help(format!("name a target from {}", targets_where(has_variants))));
    }
    for exported in functions {
        let signature = &exported.body.function().signature;
        let fault = match (&exported.body, &signature.outputs[..]) {
            (Admitted::Reducing(_), _) => "it reduces".into(),
            (_, [result @ (Type::F32 | Type::F64)]) => {
                match signature.inputs.iter().zip(&exported.names).find(|it| it.0 != result) {
                    Some((_, name)) => format!("`{name}` has not the type of its result"),
                    None if (1..=MAX_VARIANT_ARGUMENTS).contains(&signature.inputs.len()) => {
                        continue;
                    }
                    None => format!("it has {} arguments", signature.inputs.len()),
                }
            }
            _ => "its result is not one f32 or f64".into(),
        };
        let message = format!("`{}` can have no vector variants: {fault}", exported.name());
        return Err(Error::option(message).with_help(format!(
            "they take 1 to {MAX_VARIANT_ARGUMENTS} arguments and give one result, all f32 or all f64"
        )));
    }
    target.generator()
}

fn of(exported: &Exported, generator: Generator) -> Vec<Variant> {
    let signature = &exported.body.function().signature;
    generator.variants(signature.outputs[0].bits(), signature.inputs.len())
}

/// The macro that a C compiler defines where it passes the vectors of this class in registers.
fn class_macro(class: char) -> &'static str {
    match class {
        'b' => "__SSE2__",
        'c' => "__AVX__",
        'd' => "__AVX2__",
        'e' => "__AVX512F__",
        _ => "__ARM_NEON",
    }
}

/// What the header has in place of the plain declaration of `NAME`.
pub(super) fn declarations(exported: &Exported, generator: Generator) -> String {
    let (name, (inputs, outputs)) = (exported.name(), exported.slots());
    let (ty, plain) = (c_type(&outputs[0]), scalar_form(exported));
    let mut text = String::from("#ifdef __GNUC__\n");
    for variant in of(exported, generator) {
        let (symbol, bytes) = (variant.name(name), variant.lanes * outputs[0].part.bits() / 8);
        let vector = format!("{ty} __attribute__((__vector_size__({bytes})))");
        // clang looks only at the variants that the source refers to.
        text += &format!(
            "#ifdef {}\n{vector} {symbol}({});\n#ifdef __clang__\n\
             __attribute__((__used__)) static __typeof__({symbol}) *const estrin{symbol} = {symbol};\n\
             #endif\n#endif\n",
            class_macro(variant.class),
            listed(inputs.iter().map(|_| &vector))
        );
    }
    let arguments = listed((0..inputs.len()).map(|index| format!("in{index}")));
    let parameters = listed((0..inputs.len()).map(|index| format!("{ty} in{index}")));
    let (scalar, stand_in) = (format!("estrin_scalar_{name}"), stand_in(name));
    // Without `min_vector_width`, clang may pass a 512-bit vector as two halves.
    text + &format!(
        "#endif
#if defined __clang__
__attribute__((__const__, __nothrow__)) {ty} {scalar}({parameters}) __asm__(\"{name}\");
static {ty} {stand_in}({parameters}) __asm__(\"{stand_in}\");
__attribute__((__const__, __noinline__, __used__)) static {ty} {stand_in}({parameters}) {{
    return {scalar}({arguments});
}}
static inline {ty} {name}({parameters}) __asm__(\"estrin_inline_{name}\");
__attribute__((__always_inline__, __min_vector_width__(512))) static inline {ty} {name}({parameters}) {{
    return {stand_in}({arguments});
}}
#elif defined __GNUC__
__attribute__((__simd__(\"notinbranch\"), __const__, __nothrow__)) {plain}#else
#pragma omp declare simd notinbranch
{plain}#endif
"
    )
}

fn stand_in(name: &str) -> String {
    format!("estrin_simd_{name}")
}

/// A line for each function. Of two variants with as many lanes, LLVM takes the first that is declared.
pub(super) fn clang_attributes(functions: &[Exported], generator: Generator) -> String {
    let line = |exported: &Exported| {
        let (name, stand_in) = (exported.name(), stand_in(exported.name()));
        let mapping =
            |it: &Variant| format!("_ZGV_LLVM_{}_{stand_in}({})", it.shape(), it.name(name));
        let mappings: Vec<_> = of(exported, generator).iter().rev().map(mapping).collect();
        format!("{stand_in},vector-function-abi-variant={}\n", mappings.join(","))
    };
    functions.iter().map(line).collect()
}
