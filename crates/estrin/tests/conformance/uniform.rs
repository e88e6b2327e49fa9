//! The ops that have a cheaper form when their second operand is uniform.

use std::sync::LazyLock;

use estrin_ir::{Opcode, Scalar, Tier, Type};
use estrin_math::Spec;
use estrin_testing::samples;
use fastrand::Rng;

use crate::functions::{cases, rows};
use crate::subject::{Kernel, Language, Settings, Subject, functions};

/// Every kind of division, and the power of integers, in every width.
pub static DIVISORS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    const OPS: [&str; 8] = [
        "arith.divsi",
        "arith.divui",
        "arith.remsi",
        "arith.remui",
        "arith.floordivsi",
        "arith.ceildivsi",
        "arith.ceildivui",
        "math.ipowi",
    ];
    let subject = |ty: Type| {
        let (rng, edges) = (&mut Rng::with_seed(0), samples::edges(ty));
        let least = 1 << (ty.bits() - 1);
        let fixed =
            [0, 1, 2, 3, 7, 100, -1, -2, -7, least, least + 1, !least].map(|d: i64| d as u64);
        let random = [0, 4, ty.bits() / 2].map(|shift| rng.u64(..) >> (64 - ty.bits() + shift));
        let rows = fixed.into_iter().chain(random).map(|d| {
            // The estimate of the quotient is off next to the multiples of `d`.
            let near = |_| {
                rng.u64(..).checked_div(d).unwrap_or(0).wrapping_mul(d).wrapping_sub(rng.u64(..2))
            };
            let near: Vec<_> = (0..24).map(near).chain([d, d.wrapping_neg()]).collect();
            let dividends = near.into_iter().map(|n| Scalar::new(ty, n)).chain(edges.clone());
            dividends.map(|n| vec![n, Scalar::new(ty, d)]).collect()
        });
        subject(&OPS, ty, Tier::Precise, rows, None)
    };
    [Type::I8, Type::I16, Type::I32, Type::I64].map(subject).into()
});

/// Each short cut of a power, and the exponents next to them, keep to the bound.
pub static EXPONENTS: LazyLock<Vec<Subject>> = LazyLock::new(|| {
    const SHORT: [f64; 14] =
        [2.0, 0.5, 1.0, 0.0, -0.0, -1.0, 3.0, 4.0, 5.0, -2.0, -3.0, 13.0, 32.0, -31.0];
    const OTHERS: [f64; 5] = [33.0, 2.5, -0.5, f64::INFINITY, f64::NAN];
    let spec = Spec::of(Opcode::PowF).unwrap();
    let subject = |(ty, tier)| {
        let bases = rows(&[spec], ty);
        let with_exponent =
            |y| bases.iter().map(|row| vec![row[0], Scalar::from_f64(ty, y).unwrap()]).collect();
        subject(
            &["math.powf"],
            ty,
            tier,
            SHORT.into_iter().chain(OTHERS).map(with_exponent),
            Some(spec),
        )
    };
    cases().map(subject).collect()
});

/// A function with a result for each of `ops`, which is called once for each list of rows.
fn subject(
    ops: &[&str],
    ty: Type,
    tier: Tier,
    rows: impl Iterator<Item = Vec<Vec<Scalar>>>,
    spec: Option<&'static Spec>,
) -> Subject {
    let names: Vec<_> = (0..ops.len()).map(|index| format!("%r{index}")).collect();
    let body: String =
        names.iter().zip(ops).map(|(name, op)| format!("{name} = {op} %x, %y : {ty}\n")).collect();
    let (names, types) = (names.join(", "), vec![ty.to_string(); ops.len()].join(", "));
    let text = format!(
        "func.func @f(%x: {ty}, %y: {ty} {{estrin.uniform}}) -> ({types}) {{\n{body}return {names} : {types}\n}}"
    );
    let (function, bound) = (functions(&text).remove(0), spec.map(|spec| (spec, tier)));
    let kernels =
        rows.map(|rows| Kernel { bound, ..Kernel::interpreted(&function, rows) }).collect();
    let label = format!("{} and its kin on {ty}, {}", ops[0], tier.name());
    Subject {
        label,
        text,
        language: Language::Mlir,
        settings: Settings { tier, ..Settings::default() },
        kernels,
    }
}
