//! Every exact op, in every type, means the same after `legalize` on any machine.

mod case;

use estrin_eval::evaluate;
use estrin_ir::{
    Class, Dialect, Flags, FloatPredicate, Imm, IntPredicate, Opcode, Relation, Scalar, Table,
    Traits, Type, Width,
};
use estrin_testing::samples::{edges, random};
use fastrand::Rng;

use case::{Case, Source, is_nan};

const INTEGERS: [Type; 6] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::Index];
const FLOATS: [Type; 4] = [Type::F16, Type::BF16, Type::F32, Type::F64];

fn members(class: Class) -> Vec<Type> {
    match class {
        Class::Int => INTEGERS[..5].to_vec(),
        Class::IntOrIndex => INTEGERS.to_vec(),
        Class::Float => FLOATS.to_vec(),
        Class::IntOrFloat => [&INTEGERS[..5], &FLOATS].concat(),
        Class::Any => [&INTEGERS[..], &FLOATS].concat(),
        Class::Complex => Vec::new(),
    }
}

/// Every way to type `opcode`, from its row in the op table.
fn typings(opcode: Opcode) -> Vec<Case> {
    let case = |operands: &[Type], result| Case::new(opcode, Imm::None, operands, result);
    let each = |class, typed: &dyn Fn(Type) -> Vec<Case>| {
        members(class).into_iter().flat_map(typed).collect()
    };
    match opcode.info().relation {
        Relation::Same(count, class) | Relation::Pair(count, class) => {
            each(class, &|ty| vec![case(&vec![ty; count], ty)])
        }
        Relation::Test(count, class) => each(class, &|ty| vec![case(&vec![ty; count], Type::I1)]),
        Relation::Carry => each(Class::Int, &|ty| vec![case(&[ty, ty], ty)]),
        Relation::Select => each(Class::Any, &|ty| vec![case(&[Type::I1, ty, ty], ty)]),
        Relation::Power(class) => {
            each(class, &|ty| INTEGERS[..5].iter().map(|&power| case(&[ty, power], ty)).collect())
        }
        Relation::Compare(class) => each(class, &|ty| {
            let predicates: Vec<Imm> = match class {
                Class::Float => FloatPredicate::ALL.iter().map(|&p| p.into()).collect(),
                _ => IntPredicate::ALL.iter().map(|&p| p.into()).collect(),
            };
            predicates.into_iter().map(|imm| Case { imm, ..case(&[ty, ty], Type::I1) }).collect()
        }),
        Relation::Cast(from, to, width) => each(from, &|from| {
            let fits = |to: &Type| match width {
                Width::Any => true,
                Width::Wider => to.bits() > from.bits(),
                Width::Narrower => to.bits() < from.bits(),
                Width::Equal => to.bits() == from.bits() && *to != from,
                Width::Index => (*to == Type::Index) != (from == Type::Index),
            };
            members(to).into_iter().filter(fits).map(|to| case(&[from], to)).collect()
        }),
        _ => Vec::new(),
    }
}

fn exact_ops() -> impl Iterator<Item = Case> {
    let is_exact = |opcode: &Opcode| {
        matches!(opcode.dialect(), Dialect::Arith | Dialect::Math)
            && !opcode.is(Traits::APPROXIMATE)
    };
    Opcode::ALL.iter().copied().filter(is_exact).flat_map(typings)
}

#[test]
fn every_op_on_variables() {
    exact_ops().for_each(|case| case.check(&case.rows(150)));
}

#[test]
fn every_op_with_a_constant() {
    let rng = &mut Rng::with_seed(1);
    for case in exact_ops().filter(|case| case.operands.len() == 2 && case.imm == Imm::None) {
        for (position, ty) in case.inputs().into_iter().enumerate() {
            let constants = if position == 1 { edges(ty) } else { Vec::new() };
            for constant in constants.into_iter().chain([random(rng, ty)]) {
                if case.opcode == Opcode::CopySign && is_nan(constant) {
                    continue;
                }
                let case = case.with(position, Source::Constant(constant));
                case.check(&case.rows(10));
            }
        }
    }
}

#[test]
fn every_op_on_integers_of_known_range() {
    let is_wide = |ty: &Type| [Type::I32, Type::I64].contains(ty);
    for case in exact_ops().filter(|case| case.inputs().iter().all(is_wide)) {
        let to = case.inputs()[0];
        for opcode in [Opcode::ExtSI, Opcode::ExtUI] {
            let source = Source::Extended(opcode, Type::Int(to.bits() / 2), to);
            let case = Case { operands: vec![source; case.operands.len()], ..case.clone() };
            case.check(&case.rows(50));
        }
    }
}

#[test]
fn division_by_many_constants() {
    let rng = &mut Rng::with_seed(2);
    for case in [Opcode::DivSI, Opcode::DivUI, Opcode::FloorDivSI].into_iter().flat_map(typings) {
        let ty = case.result;
        let randoms: Vec<_> = (0..20).map(|_| random(rng, ty)).collect();
        for divisor in (3..15).map(|bits| Scalar::new(ty, bits)).chain(randoms) {
            let case = case.with(1, Source::Constant(divisor));
            // A multiplier first fails just below the greatest multiples.
            let mut rows = case.rows(10);
            for limit in edges(ty).iter().map(|limit| limit.bits) {
                let multiple = limit - limit.checked_rem(divisor.bits).unwrap_or(0);
                let near = [multiple, multiple.wrapping_sub(1), multiple.wrapping_neg()];
                rows.extend(near.map(|bits| vec![Scalar::new(ty, bits)]));
            }
            case.check(&rows);
        }
    }
}

#[test]
fn long_division_and_remainders() {
    let opcodes = [Opcode::DivSI, Opcode::DivUI, Opcode::RemF];
    let cases = opcodes.into_iter().flat_map(typings).filter(|case| case.result.bits() >= 32);
    cases.for_each(|case| case.check(&case.rows(2_000)));
}

#[test]
fn narrowing_in_every_rounding_mode() {
    for case in typings(Opcode::TruncF) {
        for imm in (0..5).map(Imm::Number).chain([Imm::None]) {
            Case { imm, ..case.clone() }.check(&case.rows(1_000));
        }
    }
}

#[test]
fn extrema_under_flags() {
    use Opcode::*;
    for case in [MinimumF, MaximumF, MinNumF, MaxNumF].into_iter().flat_map(typings) {
        let zeros = edges(case.result).into_iter().take(2).map(Source::Constant);
        for source in zeros.chain([Source::Argument(case.result)]) {
            for flags in [Flags::NNAN, Flags::NSZ, Flags::NNAN | Flags::NSZ] {
                let case = Case { flags, ..case.with(1, source) };
                let mut rows = case.rows(10);
                rows.retain(|row| !flags.contains(Flags::NNAN) || !row.iter().any(|&x| is_nan(x)));
                case.check(&rows);
            }
        }
    }
}

#[test]
fn fma_where_the_addend_meets_the_product() {
    let rng = &mut Rng::with_seed(3);
    for case in typings(Opcode::Fma) {
        let (ty, format) = (case.result, case.result.format().unwrap());
        let apply = |opcode, x, y| evaluate(opcode, Imm::None, &[x, y], ty).unwrap()[0];
        let mut rows = case.rows(6_000);
        for row in rows.iter_mut().skip(500) {
            if rng.u32(..3) == 0 {
                // A product near the least normal number.
                let digits = Scalar::new(ty, rng.u64(..) >> (62 - format.mantissa_bits()));
                row[1] = apply(Opcode::DivF, digits, row[0]);
            }
            let product = apply(Opcode::MulF, row[0], row[1]).bits;
            let places = rng.i64(-2..=2) * i64::from(format.mantissa_bits()) + rng.i64(-2..=2);
            let distance = [0, rng.i64(-2..=2), places << format.mantissa_bits()][rng.usize(..3)];
            let sign = u64::from(rng.bool()) << (ty.bits() - 1);
            row[2] = Scalar::new(ty, product.wrapping_add_signed(distance) ^ sign);
        }
        case.check(&rows);
    }
}

#[test]
fn halves_survive_a_round_trip() {
    let halves = (0..0x10000).step_by(7).map(|bits| vec![Scalar::new(Type::F16, bits)]);
    Case::new(Opcode::NegF, Imm::None, &[Type::F16], Type::F16).check(&halves.collect::<Vec<_>>());
}

#[test]
fn scale_over_its_whole_domain() {
    let rng = &mut Rng::with_seed(4);
    for ty in [Type::F32, Type::F64] {
        let most = 2 * ty.format().unwrap().bias() - 8;
        let mut row = |n: i32| {
            let x = [0.25, -4.0, f64::NAN, 0.25 + 3.75 * rng.f64()][rng.usize(..6).min(3)];
            [x, n.into()].map(|number| Scalar::from_f64(ty, number).unwrap()).to_vec()
        };
        let rows: Vec<_> = (-most..=most).map(&mut row).collect();
        Case::new(Opcode::Scale, Imm::None, &[ty, ty], ty).check(&rows);
    }
}

#[test]
fn exponents_and_mantissas_of_any_float() {
    for opcode in [Opcode::ExponentOf, Opcode::MantissaOf] {
        for ty in [Type::F32, Type::F64] {
            let case = Case::new(opcode, Imm::None, &[ty], ty);
            case.check(&case.rows(200));
        }
    }
}

#[test]
fn look_ups_wrap_around() {
    static WORDS: Table = Table(&[3, 1 << 31, 4, 1, 5, 9, 2, 6]);
    static LONGS: Table = Table(&[3 << 60, 1, 4 << 32, 5]);
    for (table, index) in [(&WORDS, Type::I32), (&LONGS, Type::I64)] {
        for result in [index, if index == Type::I32 { Type::F32 } else { Type::F64 }] {
            let case = Case::new(Opcode::Lookup, table.into(), &[index], result);
            case.check(&case.rows(100));
        }
    }
}
