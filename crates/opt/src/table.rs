//! A row for each pass, with its options.

use estrin_ir::{Diagnostic, Dialect, Ir, Op, Tier};
use estrin_passes::simplify::context::RuleSet;
use estrin_passes::simplify::{Plan, fold, identities, powers, share};
use estrin_spirv::convert_dialect;

use crate::rare::RareCases;
use crate::settings::{self, choice, list, number, only, switch};
use crate::{Pass, PassOption, algebraic, each_region, uplift};
use crate::{arith, canonicalize, extend, inline, math, symbol_dce, tensors};

const ENABLE_AVX2: PassOption = PassOption {
    name: "enable-avx2",
    summary: "start rsqrt on vectors of 8n f32s from `x86vector.avx.rsqrt`",
    set: |to, text| switch(&mut to.avx2, text),
};

/// An option of upstream's that a command line may spell out, but not change.
macro_rules! fixed {
    ($name:literal = $default:literal) => {
        PassOption {
            name: $name,
            summary: concat!("only its default, `", $name, "=", $default, "`"),
            set: |_, text| only(text, $default),
        }
    };
}

pub static PASSES: &[Pass] = &[
    Pass {
        name: "canonicalize",
        summary: "Fold constants, apply identities and remove dead code",
        options: &[
            PassOption {
                name: "max-iterations",
                summary: "the most rounds, or -1 for no limit (default 10)",
                set: |to, text| number(&mut to.rounds, text),
            },
            PassOption {
                name: "region-simplify",
                summary: "`normal` also removes dead blocks and block arguments; `disabled` does not",
                set: |to, text| {
                    choice(&mut to.removes_blocks, text, &[("normal", true), ("disabled", false)])
                },
            },
            PassOption {
                name: "test-convergence",
                summary: "fail if the last round still changed something",
                set: |to, text| switch(&mut to.must_converge, text),
            },
            fixed!("top-down" = "true"),
            fixed!("max-num-rewrites" = "-1"),
            fixed!("disable-patterns" = ""),
            fixed!("enable-patterns" = ""),
        ],
        run: |module, op, settings| canonicalize::run(&mut module.ir, op, settings),
    },
    Pass {
        name: "cse",
        summary: "Merge equal ops and remove dead code",
        options: &[],
        run: |module, op, _| {
            walk(&mut module.ir, op, Plan { merges_equal_ops: true, ..Plan::default() })
        },
    },
    Pass {
        name: "inline",
        summary: "Replace calls by their callees, and remove the private functions that leaves unused",
        options: &[
            PassOption {
                name: "default-pipeline",
                summary: "what follows: `canonicalize` (the default), or nothing",
                set: |to, text| {
                    choice(&mut to.canonicalizes, text, &[("canonicalize", true), ("", false)])
                },
            },
            PassOption {
                name: "inlining-threshold",
                summary: "the largest callee to inline, in percent of its caller's size",
                set: |to, text| number(&mut to.threshold, text),
            },
            fixed!("max-iterations" = "4"),
            fixed!("op-pipelines" = ""),
        ],
        run: |module, op, settings| inline::run(&mut module.ir, op, settings),
    },
    Pass {
        name: "symbol-dce",
        summary: "Remove the symbols that are not public and that nothing live refers to",
        options: &[],
        run: |module, op, _| symbol_dce::run(module, op),
    },
    Pass {
        name: "math-approximate",
        summary: "Replace math functions by arithmetic with a stated error bound",
        options: &[
            PassOption {
                name: "accuracy",
                summary: "`precise` (1 ULP, the default), `fast` (3.5 ULP) or `correct` (correctly rounded; not for f64)",
                set: |to, text| {
                    choice(&mut to.accuracy, text, &Tier::ALL.map(|it| (it.name(), it)))
                },
            },
            PassOption {
                name: "rare-cases",
                summary: "`select` (the default) keeps the code straight-line; `branch` puts cold code under `scf.if`",
                set: |to, text| {
                    let forms = [("select", RareCases::Select), ("branch", RareCases::Branch)];
                    choice(&mut to.rare_cases, text, &forms)
                },
            },
            PassOption {
                name: "ops",
                summary: "the functions to replace, such as `exp,log` (default: all)",
                set: |to, text| list(&mut to.expanded, text, math::approximable),
            },
            PassOption {
                name: "fma",
                summary: "use `math.fma` (default true); `false` is for targets that lack the instruction",
                set: |to, text| switch(&mut to.fma, text),
            },
            ENABLE_AVX2,
        ],
        run: |module, op, settings| {
            math::approximate(&mut module.ir, op, settings.accuracy, settings)
        },
    },
    Pass {
        name: "test-math-polynomial-approximation",
        summary: "`--math-approximate` with `accuracy=fast`",
        options: &[ENABLE_AVX2],
        run: |module, op, settings| math::approximate(&mut module.ir, op, Tier::Fast, settings),
    },
    Pass {
        name: "convert-complex-to-standard",
        summary: "Replace complex ops by arith and math ops on their parts",
        options: &[PassOption {
            name: "complex-range",
            summary: "`improved` (the default); `basic` or `none` for the short formulas; `full` for Annex G's product",
            set: |to, text| choice(&mut to.complex_range, text, settings::COMPLEX_RANGES),
        }],
        run: |module, op, settings| math::lower_complex(&mut module.ir, op, settings.complex_range),
    },
    Pass {
        name: "legalize-to-math",
        summary: "Replace the elementwise ops of TensorFlow, StableHLO and CHLO by arith, math and complex ops",
        options: &[],
        run: |module, op, _| tensors::legalize(&mut module.ir, op),
    },
    Pass {
        name: "arith-expand",
        summary: "Expand rounding divisions, minima, maxima and scaling conversions",
        options: &[
            PassOption {
                name: "include-bf16",
                summary: "expand conversions between bf16 and f32 too",
                set: |to, text| switch(&mut to.bf16, text),
            },
            PassOption {
                name: "include-f4e2m1",
                summary: "expand conversions to and from f4E2M1FN too",
                set: |to, text| switch(&mut to.f4e2m1, text),
            },
            PassOption {
                name: "include-f8e8m0",
                summary: "expand conversions to and from f8E8M0FNU too",
                set: |to, text| switch(&mut to.f8e8m0, text),
            },
        ],
        run: |module, op, settings| arith::expand(&mut module.ir, op, settings),
    },
    Pass {
        name: "math-expand-ops",
        summary: "Expand the math ops that many targets lack",
        options: &[PassOption {
            name: "ops",
            summary: "the ops to expand, such as `tanh,tan` (default: all that it can)",
            set: |to, text| list(&mut to.expanded, text, math::expandable),
        }],
        run: |module, op, settings| math::expand(&mut module.ir, op, &settings.expanded),
    },
    Pass {
        name: "math-extend-to-supported-types",
        summary: "Compute math ops on narrow floats in a wider type",
        options: &[
            PassOption {
                name: "extra-types",
                summary: "the types that are supported besides f32 and f64",
                set: |to, text| list(&mut to.supported, text, settings::float),
            },
            PassOption {
                name: "target-type",
                summary: "the type to compute in (default f32)",
                set: |to, text| settings::float(text).map(|float| to.target = float),
            },
        ],
        run: |module, op, settings| extend::run(&mut module.ir, op, settings),
    },
    Pass {
        name: "math-sincos-fusion",
        summary: "Make one `math.sincos` of the sine and the cosine of a value",
        options: &[],
        run: |module, op, _| each_region(&mut module.ir, op, share::sines_and_cosines),
    },
    Pass {
        name: "math-uplift-to-fma",
        summary: "Fuse a multiply and an add that both have `contract`",
        options: &[],
        run: |module, op, _| apply(&mut module.ir, op, &[fold::constants, identities, uplift]),
    },
    Pass {
        name: "test-math-algebraic-simplification",
        summary: "Replace powers with a small constant exponent by multiplies and roots",
        options: &[],
        run: |module, op, _| {
            apply(&mut module.ir, op, &[fold::constants, identities, powers, algebraic])
        },
    },
    Pass {
        name: "convert-arith-to-spirv",
        summary: "Replace arith ops by the spirv dialect's, or say what the target lacks",
        options: &[
            PassOption {
                name: "emulate-lt-32-bit-scalar-types",
                summary: "hold a narrow type that the target lacks in 32 bits (default true)",
                set: |to, text| switch(&mut to.emulation.narrow_types, text),
            },
            PassOption {
                name: "emulate-unsupported-float-types",
                summary: "hold the bits of an 8-bit float in an i8 (default true)",
                set: |to, text| switch(&mut to.emulation.byte_floats, text),
            },
        ],
        run: |module, op, settings| convert_dialect(module, op, Dialect::Arith, settings.emulation),
    },
    Pass {
        name: "convert-math-to-spirv",
        summary: "Replace math ops by GL or CL instructions, where the target has them",
        options: &[],
        run: |module, op, settings| convert_dialect(module, op, Dialect::Math, settings.emulation),
    },
    Pass {
        name: "convert-complex-to-spirv",
        summary: "Hold complex numbers in vectors of two, and convert the ops that act on each part",
        options: &[],
        run: |module, op, settings| {
            convert_dialect(module, op, Dialect::Complex, settings.emulation)
        },
    },
];

fn walk(ir: &mut Ir, op: Op, plan: Plan) -> Result<(), Diagnostic> {
    each_region(ir, op, |ir, region| plan.run(ir, region))
}

fn apply(ir: &mut Ir, op: Op, rules: &[RuleSet]) -> Result<(), Diagnostic> {
    walk(ir, op, Plan { rules, gathers_constants: true, merges_equal_ops: true, ..Plan::default() })
}
