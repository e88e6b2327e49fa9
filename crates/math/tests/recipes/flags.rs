//! What fastmath flags do to a recipe.

use estrin_ir::{Flags, Opcode, Tier, Type};
use estrin_math::SPECS;

use crate::inputs::{inputs, special_inputs};
use crate::variant::Variant;

const TYPES: &[Type] = &[Type::F32, Type::F64];

/// A flag, and the values that it rules out.
type Promise = (Flags, fn(f64) -> bool);

fn variants() -> impl Iterator<Item = Variant> {
    SPECS.iter().flat_map(|spec| Variant::all(spec.opcode, TYPES))
}

#[test]
fn afn_selects_the_fast_tier() {
    for variant in variants().filter(|variant| variant.tier == Tier::Precise) {
        let fast = Variant { tier: Tier::Fast, ..variant };
        assert_eq!(Variant { flags: Flags::AFN, ..variant }.steps(), fast.steps(), "{variant:?}");
    }
}

#[test]
fn no_step_inherits_a_flag() {
    for variant in variants() {
        for (opcode, flags) in (Variant { flags: Flags::FAST, ..variant }).steps() {
            assert!(!flags.intersects(Flags::FAST), "{opcode:?} in {variant:?}");
        }
    }
}

#[test]
fn promises_drop_special_cases() {
    use Opcode::{Atan2, Cosh, Exp, Expm1, Log, PowF, Sin, Sinh, Tan};
    for opcode in [Exp, Expm1, Sinh, Cosh, Log, PowF, Sin, Tan, Atan2] {
        // With a native scale the exponential has none.
        for variant in Variant::all(opcode, TYPES).into_iter().filter(|it| !it.features.scale) {
            let promised = Variant { flags: Flags::NNAN | Flags::NINF | Flags::NSZ, ..variant };
            assert!(promised.steps().len() < variant.steps().len(), "{variant:?}");
        }
    }
}

#[test]
fn a_promise_that_is_kept_changes_no_result() {
    let promises: [Promise; 3] =
        [(Flags::NNAN, f64::is_nan), (Flags::NINF, f64::is_infinite), (Flags::NSZ, |_| false)];
    for spec in SPECS {
        for variant in Variant::all(spec.opcode, TYPES) {
            let (plain, inputs) = (variant.interpreter(), inputs(spec, variant.ty));
            let text = variant.expanded().to_string();
            let special_count = special_inputs(spec.arity(), variant.ty).len();
            for (flags, is_excluded) in promises {
                let promised = Variant { flags, ..variant };
                if promised.expanded().to_string() == text {
                    continue;
                }
                let promised = promised.interpreter();
                // The special values come first.
                for arguments in inputs.iter().take(special_count + 200) {
                    let x: Vec<f64> = arguments.iter().map(|x| x.to_f64().unwrap()).collect();
                    let [want, got] =
                        [&plain, &promised].map(|f| f.call(arguments)[0].to_f64().unwrap());
                    let sign_is_free = flags == Flags::NSZ && (want == 0.0 || x.contains(&0.0));
                    let same = want.to_bits() == got.to_bits() || want.is_nan() && got.is_nan();
                    let excused = is_excluded(want) || x.iter().any(|&x| is_excluded(x));
                    assert!(
                        same || excused || sign_is_free && want.abs() == got.abs(),
                        "{variant:?} with {flags:?} at {x:?} gave {got:?}, not {want:?}"
                    );
                }
            }
        }
    }
}
