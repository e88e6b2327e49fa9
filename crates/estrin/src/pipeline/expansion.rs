//! From a typed function to exact ops. These passes decide the bits of the results, and the
//! interpreter runs what they leave.

use estrin_ir::{Diagnostic, Flags, Function, MathFeatures, Opcode, Traits};
use estrin_math::ComplexRange;
use estrin_passes::{expand, legalize, simplify, spell, stop};

use super::probes::dump;
use super::table::{Pass, run};
use crate::{Accuracy, Options};

/// The most ops that a function may be expected to have once its math is expanded.
const MAX_EXPANDED_OPS: usize = 2_000_000;

struct Expansion {
    accuracy: estrin_ir::Tier,
    math: MathFeatures,
    reproducible: bool,
    has_complex: bool,
    is_stoppable: bool,
    is_hot_path: bool,
}

type Expand = Pass<Function, Expansion>;

#[rustfmt::skip]
const EXPANSION: &[Expand] = &[
    Expand::required("forbid-contraction", forbid_contraction).when(|cx| cx.reproducible),
    Expand::optional("simplify", |f, cx| simplify::simplify(f, cx.math))
        .after("forbid-contraction", "it fuses what may be fused"),
    Expand::required("poll-stop", |f, _| stop::poll_in_loops(f))
        .when(|cx| cx.is_stoppable)
        .after("simplify", "it removes only the loops that read no memory"),
    Expand::required("expand-complex", expand_complex)
        .when(|cx| cx.has_complex)
        .after("simplify", "a constant call folds to its correctly rounded value"),
    Expand::optional("simplify-parts", |f, cx| simplify::simplify(f, cx.math))
        .when(|cx| cx.has_complex)
        .after("expand-complex", "the parts of complex ops share real functions"),
    Expand::required("canonicalize-nans", |f, _| legalize::canonicalize_nans(f))
        .when(|cx| cx.reproducible)
        .after("expand-complex", "complex recipes copy the signs of their operands"),
    Expand::required("expand-math", expand_math)
        .after("expand-complex", "complex recipes call real functions"),
    Expand::required("flag-rare-cases", |f, _| expand::flag_rare_cases(f))
        .when(|cx| cx.is_hot_path)
        .after("expand-math", "a call on a usual value might fold, and so round otherwise"),
    Expand::optional("simplify-steps", |f, cx| simplify::simplify(f, cx.math))
        .when(|cx| !cx.is_hot_path)
        .after("expand-math", "sin and cos of one argument share their reduction"),
    Expand::required("saturate", |f, _| legalize::saturate_conversions(f))
        .when(|cx| cx.reproducible),
    Expand::required("drop-fastmath", |f, _| change_flags(f, |flags| flags - Flags::FAST))
        .when(|cx| cx.reproducible)
        .after("simplify-steps", "from here on each target would use the flags in its own way"),
];

fn forbid_contraction(function: &mut Function, _: &Expansion) {
    change_flags(function, |flags| flags - Flags::CONTRACT);
}

fn expand_complex(function: &mut Function, cx: &Expansion) {
    expand::expand_complex(&mut function.ir, function.region, ComplexRange::Improved, cx.math);
}

fn expand_math(function: &mut Function, cx: &Expansion) {
    let expand = if cx.is_hot_path { expand::expand_hot_math } else { expand::expand_math };
    expand(function, cx.accuracy, cx.math);
}

/// Leaves only ops that are exact.
pub(crate) fn expand(function: &mut Function, options: &Options) -> Result<(), Diagnostic> {
    expand_for(math_features(options), false, function, options)
}

/// As [`expand`], with a further result in place of cold code: see [`expand::flag_rare_cases`].
/// `None` if that would save nothing, or might change a bit or keep a loop from ending.
pub(crate) fn expand_hot_path(
    function: &Function,
    options: &Options,
) -> Result<Option<Function>, Diagnostic> {
    // What a flag permits depends on which ops share a value, those of cold code among them.
    let (ir, region) = (&function.ir, function.region);
    if ir.any_op(region, |op| ir[op].flags.intersects(Flags::FAST))
        || !ir.any_op(region, |op| has_recipe(ir[op].opcode))
    {
        return Ok(None);
    }
    let mut hot = function.clone();
    expand_for(math_features(options), true, &mut hot, options)?;
    let has_loop =
        hot.ir.any_op(hot.region, |op| matches!(hot.ir[op].opcode, Opcode::While | Opcode::For));
    Ok((!has_loop).then_some(hot))
}

fn has_recipe(opcode: Opcode) -> bool {
    opcode.is_complex() || opcode.is(Traits::APPROXIMATE)
}

/// Leaves only exact ops that upstream MLIR has, and so no hardware estimates.
pub(crate) fn expand_for_mlir(
    function: &mut Function,
    options: &Options,
) -> Result<(), Diagnostic> {
    expand_for(
        MathFeatures { fma: math_features(options).fma, ..MathFeatures::PLAIN },
        false,
        function,
        options,
    )?;
    spell::for_upstream(function);
    simplify::clean_up(function);
    Ok(())
}

fn math_features(options: &Options) -> MathFeatures {
    let backend = options.target.backend().ok().filter(|_| !options.reproducible);
    backend.map(|backend| backend.features(true).math).unwrap_or_default()
}

fn expand_for(
    math: MathFeatures,
    is_hot_path: bool,
    function: &mut Function,
    options: &Options,
) -> Result<(), Diagnostic> {
    let (mut expected_ops, mut has_complex) = (0, false);
    let recipe_ops = if options.accuracy == Accuracy::Correct { 500 } else { 100 };
    function.ir.walk(function.region, &mut |op| {
        let opcode = function.ir[op].opcode;
        has_complex |= opcode.is_complex();
        expected_ops += if has_recipe(opcode) { recipe_ops } else { 1 };
    });
    if expected_ops > MAX_EXPANDED_OPS {
        let message = format!("`{}` is too large to compile", function.name);
        return Err(Diagnostic::new(message).with_help(format!(
            "the limit is {MAX_EXPANDED_OPS} ops, with {recipe_ops} for each math function or complex op"
        )));
    }
    let context = Expansion {
        accuracy: options.accuracy.tier(),
        math,
        reproducible: options.reproducible,
        has_complex,
        is_stoppable: function.signature.is_stoppable,
        is_hot_path,
    };
    function.ir.reserve(expected_ops);
    dump("input", function);
    run(EXPANSION, function, &context);
    Ok(())
}

/// Each op keeps those of its changed flags that it can carry.
pub(crate) fn change_flags(function: &mut Function, change: impl Fn(Flags) -> Flags) {
    for op in function.ir.all_ops(function.region) {
        let data = &mut function.ir[op];
        data.flags = change(data.flags) & data.opcode.info().flags;
    }
}

#[test]
fn each_pass_follows_what_it_needs() {
    super::table::check_order(EXPANSION);
}
