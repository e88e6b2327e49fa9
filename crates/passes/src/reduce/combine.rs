//! What each reduction does: its identity, how it combines two partial results, and how it ends.

use estrin_ir::Reduction::{self, All, Any, ArgMax, ArgMin, Max, Min, Product, Sum};
use estrin_ir::{Expr, IntPredicate, Opcode, Scope, Signedness, Type};

/// A partial result: a value and, if the reduction `has_index`, the index at which that is.
pub type Partial<'s> = Vec<Expr<'s>>;

pub fn has_index(reduction: Reduction) -> bool {
    matches!(reduction, ArgMin(_) | ArgMax(_))
}

/// Its index is -1, which comes after every real one.
pub fn identity<'s>(scope: &'s Scope, reduction: Reduction, types: &[Type]) -> Partial<'s> {
    let ty = types[0];
    let value = match reduction {
        Sum | Any => number(scope, ty, 0),
        Product | All => number(scope, ty, 1),
        Min(_) | ArgMin(_) if ty.is_float() => scope.constant(ty, f64::INFINITY),
        Max(_) | ArgMax(_) if ty.is_float() => scope.constant(ty, f64::NEG_INFINITY),
        Min(signedness) | ArgMin(signedness) => scope.bits(ty, !least(ty, signedness)),
        Max(signedness) | ArgMax(signedness) => scope.bits(ty, least(ty, signedness)),
    };
    std::iter::once(value).chain(types.get(1).map(|&index| scope.constant(index, -1))).collect()
}

pub fn combine<'s>(reduction: Reduction, earlier: &[Expr<'s>], later: &[Expr<'s>]) -> Partial<'s> {
    let (x, y) = (earlier[0], later[0]);
    let extreme = |signedness, [float, signed, unsigned]: [Opcode; 3]| match signedness {
        _ if x.ty().is_float() => x.binary(float, y),
        Signedness::Signed => x.binary(signed, y),
        Signedness::Unsigned => x.binary(unsigned, y),
    };
    vec![match reduction {
        Sum => add(x, y),
        Product if x.ty().is_complex() => {
            let ([a, b], [c, d]) = (parts(x), parts(y));
            complex(a * c - b * d, a * d + b * c)
        }
        Product => x * y,
        Any => x | y,
        All => x & y,
        Min(it) => extreme(it, [Opcode::MinimumF, Opcode::MinSI, Opcode::MinUI]),
        Max(it) => extreme(it, [Opcode::MaximumF, Opcode::MaxSI, Opcode::MaxUI]),
        ArgMin(it) => return first_extreme(earlier, later, |a, b| is_less(it, a, b)),
        ArgMax(it) => return first_extreme(earlier, later, |a, b| is_less(it, b, a)),
    }]
}

/// The result, from the partial result of all the elements. A sum is never -0, since NumPy's starts from +0.
pub fn finish<'s>(reduction: Reduction, all: &[Expr<'s>]) -> Expr<'s> {
    match *all {
        [_, index] => to_i64(index),
        _ if reduction == Sum => add(all[0], number(all[0].scope(), all[0].ty(), 0)),
        _ => all[0],
    }
}

/// Of an index or a length, which is as wide as a pointer.
pub fn to_i64(x: Expr) -> Expr {
    if x.ty() == Type::I64 { x } else { x.cast(Opcode::ExtSI, Type::I64) }
}

/// A NaN beats any number. Once lanes are folded, the later operand may have the lower index.
fn first_extreme<'s>(
    a: &[Expr<'s>],
    b: &[Expr<'s>],
    is_beyond: impl Fn(Expr<'s>, Expr<'s>) -> Expr<'s>,
) -> Partial<'s> {
    let beats = |x: Expr<'s>, y: Expr<'s>| match x.ty().is_float() {
        true => is_beyond(x, y) | x.ne(x) & y.eq(y),
        false => is_beyond(x, y),
    };
    let takes_b = beats(b[0], a[0]) | !beats(a[0], b[0]) & b[1].cmpi(IntPredicate::Ult, a[1]);
    a.iter().zip(b).map(|(&a, &b)| takes_b.select(b, a)).collect()
}

fn is_less<'s>(signedness: Signedness, x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    if signedness == Signedness::Signed { x.lt(y) } else { x.cmpi(IntPredicate::Ult, y) }
}

fn least(ty: Type, signedness: Signedness) -> u64 {
    u64::from(signedness == Signedness::Signed) << (ty.bits() - 1)
}

fn number(scope: &Scope, ty: Type, number: i32) -> Expr<'_> {
    match ty {
        Type::Complex(part) => {
            let [re, im] = [number, 0].map(|it| scope.constant(Type::Float(part), f64::from(it)));
            complex(re, im)
        }
        Type::Float(_) => scope.constant(ty, f64::from(number)),
        _ => scope.constant(ty, number),
    }
}

fn add<'s>(x: Expr<'s>, y: Expr<'s>) -> Expr<'s> {
    if x.ty().is_complex() { x.binary(Opcode::ComplexAdd, y) } else { x + y }
}

fn parts(z: Expr) -> [Expr; 2] {
    [Opcode::ComplexRe, Opcode::ComplexIm].map(|part| z.unary(part))
}

fn complex<'s>(re: Expr<'s>, im: Expr<'s>) -> Expr<'s> {
    re.binary(Opcode::ComplexCreate, im)
}
