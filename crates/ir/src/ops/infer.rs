//! Result types from operand types.

use smallvec::{SmallVec, smallvec};

use crate::{Ir, Opcode, Relation, Type, Value};

impl Ir {
    /// `None` if the operands do not decide the result types, as with a cast.
    #[inline]
    pub fn infer(&mut self, opcode: Opcode, operands: &[Value]) -> Option<SmallVec<[Type; 2]>> {
        let relation = opcode.info().relation;
        let deciding = usize::from(relation == Relation::Select);
        let ty = self.ty(*operands.get(deciding)?);
        self.infer_from(relation, ty)
    }

    /// The result types when the relation's `T` is `ty`.
    #[inline]
    pub fn infer_from(&mut self, relation: Relation, ty: Type) -> Option<SmallVec<[Type; 2]>> {
        use Relation::*;
        Some(match relation {
            Same(..) | Select | Power(_) => smallvec![ty],
            Pair(..) => smallvec![ty, ty],
            Test(..) | Compare(_) => smallvec![self.with_element(ty, Type::I1)],
            Carry => smallvec![ty, self.with_element(ty, Type::I1)],
            Part => smallvec![Type::Float(ty.format()?)],
            Compose => smallvec![Type::Complex(ty.format()?)],
            Constant(_) | Cast(..) | ScaledCast(_) | Own => return None,
        })
    }
}
