//! The passes between a typed function and a back end, as two tables.
//!
//! Three environment variables look inside. `ESTRIN_DUMP` prints the IR after each pass that it
//! lists, `ESTRIN_SKIP` leaves optional passes out, and `ESTRIN_TIME` prints how long each step takes.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use estrin_codegen::Target as Machine;
use estrin_ir::{Diagnostic, Features, Flags, Function, MathFeatures, Op, Traits};
use estrin_math::ComplexRange;
use estrin_passes::{entry, expand, legalize, opt, simplify};
use estrin_spirv::binary::{self, Flavor};

use crate::{Error, Options};

/// The most ops that a function may be expected to have once its math is expanded.
const MAX_EXPANDED_OPS: usize = 2_000_000;

struct Pass<Context: 'static> {
    name: &'static str,
    run: fn(&mut Function, &Context),
    optional: bool,
    is_needed: fn(&Context) -> bool,
    /// The pass that must come earlier, and why.
    #[cfg_attr(not(test), expect(dead_code))]
    after: Option<(&'static str, &'static str)>,
}

impl<Context> Pass<Context> {
    const fn required(name: &'static str, run: fn(&mut Function, &Context)) -> Self {
        Pass { name, run, optional: false, is_needed: |_| true, after: None }
    }

    const fn optional(name: &'static str, run: fn(&mut Function, &Context)) -> Self {
        Pass { optional: true, ..Pass::required(name, run) }
    }

    const fn when(self, is_needed: fn(&Context) -> bool) -> Self {
        Pass { is_needed, ..self }
    }

    const fn after(self, pass: &'static str, reason: &'static str) -> Self {
        Pass { after: Some((pass, reason)), ..self }
    }
}

struct Expansion {
    accuracy: estrin_ir::Accuracy,
    math: MathFeatures,
    reproducible: bool,
    has_complex: bool,
    stands_in: bool,
}

type Expand = Pass<Expansion>;

/// These decide the bits of the results. The interpreter runs what they leave.
#[rustfmt::skip]
const EXPANSION: &[Expand] = &[
    Expand::required("forbid-contraction", forbid_contraction).when(|cx| cx.reproducible),
    Expand::optional("simplify", |f, cx| simplify::simplify(f, cx.math))
        .after("forbid-contraction", "it fuses what may be fused"),
    Expand::required("expand-complex", expand_complex)
        .when(|cx| cx.has_complex)
        .after("simplify", "a constant call folds to its correctly rounded value"),
    Expand::optional("simplify-parts", |f, cx| simplify::simplify(f, cx.math))
        .when(|cx| cx.has_complex)
        .after("expand-complex", "the parts of complex ops share real functions"),
    Expand::required("expand-math", expand_math)
        .after("expand-complex", "complex recipes call real functions"),
    Expand::optional("simplify-steps", |f, cx| simplify::simplify(f, cx.math))
        .after("expand-math", "sin and cos of one argument share their reduction"),
    Expand::required("imitate-estimates", |f, cx| expand::imitate_estimates(f, cx.math))
        .when(|cx| cx.stands_in)
        .after("expand-math", "only recipes have estimates"),
    Expand::required("saturate", |f, _| legalize::saturate_conversions(f))
        .when(|cx| cx.reproducible),
];

fn forbid_contraction(function: &mut Function, _: &Expansion) {
    change_flags(function, |flags| flags - Flags::CONTRACT);
}

fn expand_complex(function: &mut Function, cx: &Expansion) {
    expand::expand_complex(&mut function.ir, function.region, ComplexRange::Improved, cx.math);
}

fn expand_math(function: &mut Function, cx: &Expansion) {
    expand::expand_math(&mut function.ir, function.region, cx.accuracy, cx.math);
}

struct Lowering {
    features: Features,
    entry: fn(&Function, &Features) -> Function,
}

type Lower = Pass<Lowering>;

/// These make one entry point for one target, and change no result.
#[rustfmt::skip]
const LOWERING: &[Lower] = &[
    Lower::required("legalize", |f, cx| legalize::legalize(f, &cx.features)),
    Lower::optional("clean-up", |f, _| simplify::clean_up(f))
        .after("legalize", "its expansions repeat constants and conversions"),
    Lower::required("entry", |f, cx| *f = (cx.entry)(f, &cx.features))
        .after("legalize", "only legal types have lanes"),
];

/// Leaves only ops that are exact.
pub(crate) fn expand(function: &mut Function, options: &Options) -> Result<(), Diagnostic> {
    expand_for(math_features(options), function, options)
}

/// Leaves only exact ops that upstream MLIR has, and so no hardware estimates.
pub(crate) fn expand_for_mlir(
    function: &mut Function,
    options: &Options,
) -> Result<(), Diagnostic> {
    expand_for(
        MathFeatures { fma: math_features(options).fma, ..MathFeatures::PLAIN },
        function,
        options,
    )?;
    opt::spell_for_upstream(function);
    simplify::clean_up(function);
    Ok(())
}

pub(crate) fn math_features(options: &Options) -> MathFeatures {
    let target = options.stand_in_for.as_ref().unwrap_or(&options.target);
    let machine = target.machine().filter(|_| !options.reproducible);
    machine.map(|machine| machine.map_features().math).unwrap_or_default()
}

fn expand_for(
    math: MathFeatures,
    function: &mut Function,
    options: &Options,
) -> Result<(), Diagnostic> {
    let (mut expected_ops, mut has_complex) = (0, false);
    function.ir.walk(function.region, &mut |op| {
        let opcode = function.ir[op].opcode;
        let is_complex = opcode.name().starts_with("complex.");
        has_complex |= is_complex;
        expected_ops += if is_complex || opcode.is(Traits::APPROXIMATE) { 100 } else { 1 };
    });
    if expected_ops > MAX_EXPANDED_OPS {
        let message = format!("`{}` is too large to compile", function.name);
        return Err(Diagnostic::new(message).with_help(format!(
            "the limit is {MAX_EXPANDED_OPS} ops, with 100 for each math function or complex op"
        )));
    }
    let context = Expansion {
        accuracy: options.accuracy.tier(),
        math,
        reproducible: options.reproducible,
        has_complex,
        stands_in: options.stand_in_for.is_some(),
    };
    dump("input", function);
    run(EXPANSION, function, &context);
    Ok(())
}

/// `NAME`, from an expanded function.
pub(crate) fn scalar_entry(mut function: Function, machine: Machine) -> Function {
    let context = Lowering { features: machine.scalar_features(), entry: entry::scalar_entry };
    run(LOWERING, &mut function, &context);
    function
}

/// `NAME_map`, from an expanded function.
pub(crate) fn map_entry(mut function: Function, machine: Machine) -> Function {
    let context = Lowering { features: machine.map_features(), entry: entry::map_entry };
    run(LOWERING, &mut function, &context);
    function
}

/// An expanded function, made legal. The serializer writes the loads and stores around it.
pub(crate) fn legalize_for_spirv(function: &mut Function, flavor: Flavor) {
    let context = Lowering { features: flavor.features(), entry: |function, _| function.clone() };
    run(LOWERING, function, &context);
}

/// A module with each legal function's `NAME_map`.
pub(crate) fn spirv_module(
    functions: Vec<Function>,
    flavor: Flavor,
) -> Result<binary::Module, Error> {
    timed("back end", || binary::serialize(functions, flavor)).map_err(Error::without_source)
}

/// Each op keeps those of its changed flags that it can carry.
pub(crate) fn change_flags(function: &mut Function, change: impl Fn(Flags) -> Flags) {
    let mut ops: Vec<Op> = Vec::new();
    function.ir.walk(function.region, &mut |op| ops.push(op));
    for op in ops {
        let data = &mut function.ir[op];
        data.flags = change(data.flags) & data.opcode.info().flags;
    }
}

fn run<Context>(passes: &[Pass<Context>], function: &mut Function, context: &Context) {
    for pass in passes.iter().filter(|pass| (pass.is_needed)(context)) {
        if !(pass.optional && lists(&PROBES.skip, pass.name)) {
            timed(pass.name, || (pass.run)(function, context));
            dump(pass.name, function);
            debug_assert_eq!(function.verify(), Ok(()), "after {}", pass.name);
        }
    }
}

struct Probes {
    dump: String,
    skip: String,
    time: bool,
}

static PROBES: LazyLock<Probes> = LazyLock::new(|| {
    let read = |name| std::env::var(name).unwrap_or_default();
    Probes {
        dump: read("ESTRIN_DUMP"),
        skip: read("ESTRIN_SKIP"),
        time: !read("ESTRIN_TIME").is_empty(),
    }
});

fn lists(names: &str, pass: &str) -> bool {
    names.split(',').any(|name| name == pass || name == "all")
}

fn dump(pass: &str, function: &Function) {
    if lists(&PROBES.dump, pass) {
        _ = std::io::stderr().write_all(format!("// after {pass}\n{function}").as_bytes());
    }
}

pub(crate) fn timed<R>(name: &str, step: impl FnOnce() -> R) -> R {
    let start = PROBES.time.then(Instant::now);
    let result = step();
    if let Some(start) = start {
        let microseconds = start.elapsed().as_secs_f64() * 1e6;
        _ = writeln!(std::io::stderr(), "{microseconds:10.1} µs  {name}");
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_order<Context>(passes: &[Pass<Context>]) {
        for (position, pass) in passes.iter().enumerate() {
            let is_earlier = |name| passes[..position].iter().any(|other| other.name == name);
            assert!(!is_earlier(pass.name), "two passes are named {}", pass.name);
            if let Some((earlier, reason)) = pass.after {
                assert!(is_earlier(earlier), "{} must follow {earlier}: {reason}", pass.name);
            }
        }
    }

    #[test]
    fn each_pass_follows_what_it_needs() {
        check_order(EXPANSION);
        check_order(LOWERING);
    }
}
