//! A complex number as its real and imaginary parts.

use estrin_ir::{AttrData, Expr, Imm, Opcode, Type};
use smallvec::smallvec;

use super::{Exprs, Old, Representation, Types};

pub struct Parts;

impl Representation for Parts {
    fn pieces(&self, ty: Type) -> Types {
        match ty {
            Type::Complex(format) => smallvec![Type::Float(format); 2],
            _ => smallvec![ty],
        }
    }

    fn changes(&self, ty: Type) -> bool {
        ty.is_complex()
    }

    fn convert<'s>(&self, old: &Old<'s>) -> Exprs<'s> {
        match old.opcode {
            Opcode::ComplexConst => constant(old).expect("a constant is an array of two floats"),
            Opcode::ComplexCreate => old.pieces.clone(),
            Opcode::ComplexRe => smallvec![old.pieces[0]],
            Opcode::ComplexIm => smallvec![old.pieces[1]],
            Opcode::ComplexBitcast => from_bits(to_bits(&old.pieces), old.result),
            other => panic!("{other:?} must be expanded before `legalize`"),
        }
    }
}

fn constant<'s>(old: &Old<'s>) -> Option<Exprs<'s>> {
    let Imm::Attr(attr) = old.imm else { return None };
    let AttrData::Array(parts) = old.source.attr_data(attr) else { return None };
    let part = |&part| match *old.source.attr_data(part) {
        AttrData::Float { ty, bits } => Some(old.scope.bits(ty, bits as u64)),
        _ => None,
    };
    parts.iter().map(part).collect()
}

/// The real part is the low half, as in the memory of a little-endian machine.
fn to_bits<'s>(pieces: &[Expr<'s>]) -> Expr<'s> {
    let &[re, im] = pieces else { return bitcast(pieces[0], Type::Int(pieces[0].ty().bits())) };
    let width = re.ty().bits();
    let [re, im] = [re, im].map(|part| part.to_bits().cast(Opcode::ExtUI, Type::Int(2 * width)));
    re | (im << width)
}

fn from_bits(bits: Expr<'_>, ty: Type) -> Exprs<'_> {
    let Type::Complex(format) = ty else { return smallvec![bitcast(bits, ty)] };
    let halves = [bits, bits >> format.bits()];
    let halves = halves.map(|half| half.cast(Opcode::TruncI, Type::Int(format.bits())));
    halves.into_iter().map(|half| bitcast(half, Type::Float(format))).collect()
}

fn bitcast(x: Expr<'_>, to: Type) -> Expr<'_> {
    if x.ty() == to { x } else { x.cast(Opcode::Bitcast, to) }
}
