//! Known bounds on an argument spare a recipe steps and change no result.

use estrin_eval::Interpreter;
use estrin_ir::{Bounds, Function, Opcode, Type};
use estrin_math::{SPECS, Spec};

use crate::inputs::inputs;
use crate::variant::Variant;

const INF: f64 = f64::INFINITY;

/// Each op with bounds that leave it no rare case.
const SPARED: &[(Opcode, &[[f64; 2]])] = {
    const ONE_SIDED: &[[f64; 2]] =
        &[[-INF, 0.0], [-INF, 28.0], [0.0, INF], [-36.0, INF], [-1.0, 1.0]];
    const POSITIVE: &[[f64; 2]] = &[[1.0, INF], [1e-37, INF], [0.5, 3.0]];
    &[
        (Opcode::Exp, ONE_SIDED),
        (Opcode::Exp2, ONE_SIDED),
        (Opcode::Exp10, ONE_SIDED),
        (Opcode::Log, POSITIVE),
        (Opcode::Log2, POSITIVE),
        (Opcode::Log10, POSITIVE),
        (Opcode::Log1p, &[[0.0, 1.0], [-0.999, 1e37]]),
    ]
};

#[test]
fn bounds_change_no_result() {
    for &(opcode, all_bounds) in SPARED {
        for variant in Variant::all(opcode, &[Type::F32, Type::F64]) {
            for &[low, high] in all_bounds {
                let bounds = Bounds { low, high };
                let spared = variant.expand_within(bounds, variant.unexpanded());
                assert!(!has_rare_case(&spared), "{variant:?} within {bounds:?}");
                assert_same(variant, &spared, bounds);
            }
        }
    }
}

#[test]
fn everyday_bounds_change_no_function() {
    for spec in SPECS {
        let bounds = Bounds { low: *spec.everyday[0].start(), high: *spec.everyday[0].end() };
        for variant in Variant::all(spec.opcode, &[Type::F32, Type::F64]) {
            let spared = variant.expand_within(bounds, variant.unexpanded());
            if spared.to_string() != variant.expanded().to_string() {
                assert_same(variant, &spared, bounds);
            }
        }
    }
}

#[test]
fn bounds_that_reach_a_rare_case_keep_it() {
    let reaching =
        [(Opcode::Exp, -700.0, 705.0), (Opcode::Log, 1e-308, 1.0), (Opcode::Log1p, -1.0, 1.0)];
    for (opcode, low, high) in reaching {
        let variant = Variant::all(opcode, &[Type::F32])[0];
        assert!(has_rare_case(&variant.expand_within(Bounds { low, high }, variant.unexpanded())));
    }
}

#[test]
fn tables_leave_exponentials_and_logarithms_no_rare_case() {
    use Opcode::{Exp, Exp2, Exp10, Log, Log2, Log10};
    for opcode in [Exp, Exp2, Exp10, Log, Log2, Log10] {
        for variant in Variant::all(opcode, &[Type::F32, Type::F64]) {
            assert_eq!(has_rare_case(&variant.expanded()), !variant.features.tables, "{variant:?}");
        }
    }
}

fn has_rare_case(Function { ir, region, .. }: &Function) -> bool {
    let mut found = false;
    ir.walk(*region, &mut |op| found |= ir[op].opcode == Opcode::Rare);
    found
}

fn assert_same(variant: Variant, other: &Function, bounds: Bounds) {
    let both = [variant.interpreter(), Interpreter::new(other).unwrap()];
    for arguments in inputs(Spec::of(variant.opcode).unwrap(), variant.ty) {
        let x = arguments[0].to_f64().unwrap();
        if x < bounds.low || x > bounds.high {
            continue;
        }
        let [want, got] = both.each_ref().map(|f| f.call(&arguments)[0].to_f64().unwrap());
        let same = want.to_bits() == got.to_bits() || want.is_nan() && got.is_nan();
        assert!(same, "{variant:?} within {bounds:?} at {x:?} gave {got:?}, not {want:?}");
    }
}
