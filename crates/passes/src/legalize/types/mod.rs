//! Type legalization, by promotion (a narrow value in a wider one) and expansion (one value in two).
//!
//! A [`Representation`] says which *pieces* stand for a value of each type, and rewrites each op as
//! ops on the pieces of its operands. [`convert`] copies the function with that done to every op. It
//! rewrites control flow and `Select` itself, since those only pass their pieces on:
//!
//! ```text
//! promotion, of i8 to i32:                expansion, of i64 to two i32s:
//!
//! s = AddI x y     =>   s = AddI x y      s = AddI x y   =>   lo = AddI x.lo y.lo
//! q = DivUI s z         a = AndI s 255                        carry = CmpI ult lo y.lo
//!                       b = AndI z 255                        t = AddI x.hi y.hi
//!                       q = DivUI a b                         hi = AddI t (ExtUI carry)
//! ```
//!
//! The pieces of a value always determine it, and each representation says what their spare bits may
//! hold. The function's `signature` keeps the types that its caller sees.

mod half;
mod narrow;
mod parts;
mod words;

use cranelift_entity::SecondaryMap;
use estrin_ir::{
    Block, Builder, Expr, Flags, Function, Imm, Ir, MathFeatures, Op, Opcode, Relation, Scope,
    Signature, Type, Value, Values, deeper,
};
use smallvec::{SmallVec, smallvec};

pub(super) use narrow::Narrow;
pub(super) use parts::Parts;
pub(super) use words::Words;

use super::ops::Exprs;

type Types = SmallVec<[Type; 2]>;

pub(super) trait Representation {
    /// What holds a value of type `ty`.
    fn pieces(&self, ty: Type) -> Types;

    /// Whether ops that use or define this type may have to change.
    fn changes(&self, ty: Type) -> bool {
        self.pieces(ty)[..] != [ty]
    }

    /// Whether `convert` would keep this op, though it has such a type.
    fn keeps(&self, _ir: &Ir, _op: Op) -> bool {
        false
    }

    /// The pieces of the op's results, in order. Control flow and `Select` are not offered.
    fn convert<'s>(&self, old: &Old<'s>) -> Exprs<'s>;

    /// What holds an argument or a result of the function.
    fn passed_as(&self, ty: Type) -> Types {
        self.pieces(ty)
    }

    fn receive<'s>(&self, _ty: Type, passed: Expr<'s>) -> Expr<'s> {
        passed
    }

    fn hand_back<'s>(&self, _ty: Type, piece: Expr<'s>) -> Expr<'s> {
        piece
    }
}

/// An op as it was, with the pieces of its operands.
pub(super) struct Old<'s> {
    /// Where its attributes are.
    source: &'s Ir,
    scope: &'s Scope,
    opcode: Opcode,
    imm: Imm,
    flags: Flags,
    pieces: Exprs<'s>,
    /// The type of its first operand, or else of its result.
    operand: Type,
    result: Type,
}

/// Rebuilds `function` in the new representation, unless that would change nothing.
pub(super) fn convert(function: &mut Function, representation: &impl Representation) {
    let ir = &function.ir;
    let mut boundary = function.arguments().iter().chain(function.returned());
    if !boundary.any(|&value| representation.changes(ir.ty(value)))
        && !ir.any_op(function.region, |op| is_affected(representation, ir, op))
    {
        return;
    }
    let passed = function.arguments().iter().flat_map(|&x| representation.passed_as(ir.ty(x)));
    let mut new = Function::new("", Signature::new(passed.collect(), Vec::new()));
    let (body, passed) = (new.body(), new.arguments().to_vec());
    Builder::new(&mut new.ir, body).express(MathFeatures::default(), |scope| {
        let mut converter = Converter { ir, representation, scope, pieces: SecondaryMap::new() };
        converter.bind(function.arguments().iter().copied(), passed.iter().copied());
        for &argument in function.arguments() {
            for piece in &mut converter.pieces[argument] {
                *piece = representation.receive(ir.ty(argument), scope.expr(*piece)).value();
            }
        }
        converter.block(function.body());
    });
    (function.ir, function.region) = (new.ir, new.region);
}

fn is_affected(representation: &impl Representation, ir: &Ir, op: Op) -> bool {
    let mut values = ir.operands(op).iter().copied().chain(ir.results(op));
    values.any(|value| representation.changes(ir.ty(value))) && !representation.keeps(ir, op)
}

struct Converter<'a, R> {
    ir: &'a Ir,
    representation: &'a R,
    scope: &'a Scope,
    pieces: SecondaryMap<Value, SmallVec<[Value; 2]>>,
}

impl<R: Representation> Converter<'_, R> {
    fn bind(&mut self, old: impl Iterator<Item = Value>, mut new: impl Iterator<Item = Value>) {
        for value in old {
            let count = self.representation.pieces(self.ir.ty(value)).len();
            self.pieces[value] = new.by_ref().take(count).collect();
        }
    }

    fn piece_types(&self, values: impl Iterator<Item = Value>) -> SmallVec<[Type; 4]> {
        values.flat_map(|value| self.representation.pieces(self.ir.ty(value))).collect()
    }

    fn block(&mut self, block: Block) {
        for &op in self.ir.ops(block) {
            self.scope.build(|builder| builder.cursor.location = self.ir[op].location);
            let results = self.op(op);
            self.bind(self.ir.results(op), results.into_iter());
        }
    }

    fn op(&mut self, op: Op) -> Values {
        let (ir, scope, data) = (self.ir, self.scope, &self.ir[op]);
        let operands = ir.operands(op);
        let pieces = operands.iter().flat_map(|&value| self.pieces[value].iter().copied());
        let pieces: Values = pieces.collect();
        match (data.opcode, operands) {
            (Opcode::Return, _) => self.copy(op, &self.handed_back(operands)),
            (Opcode::Select, &[_, chosen, other]) => {
                let pairs = self.pieces[chosen].iter().zip(&self.pieces[other]);
                let select = |(&x, &y)| scope.build(|b| b.op(Opcode::Select, &[pieces[0], x, y]));
                pairs.map(select).collect()
            }
            (opcode, _)
                if opcode.info().relation != Relation::Own
                    && is_affected(self.representation, ir, op) =>
            {
                let result = ir.ty(ir.result(op));
                let old = Old {
                    source: ir,
                    scope,
                    opcode,
                    imm: data.imm,
                    flags: data.flags,
                    pieces: pieces.iter().map(|&piece| scope.expr(piece)).collect(),
                    operand: operands.first().map_or(result, |&first| ir.ty(first)),
                    result,
                };
                self.representation.convert(&old).into_iter().map(Expr::value).collect()
            }
            _ => self.copy(op, &pieces),
        }
    }

    fn handed_back(&self, returned: &[Value]) -> Values {
        let mut values = smallvec![];
        for &value in returned {
            for &piece in &self.pieces[value] {
                let piece = self.scope.expr(piece);
                values.push(self.representation.hand_back(self.ir.ty(value), piece).value());
            }
        }
        values
    }

    fn copy(&mut self, op: Op, operands: &[Value]) -> Values {
        let (ir, scope) = (self.ir, self.scope);
        let types = self.piece_types(ir.results(op));
        let copy =
            scope.build(|builder| builder.typed(ir[op].opcode, ir[op].imm, operands, &types));
        for block in ir.regions(op).iter().map(|&region| ir.entry_block(region)) {
            let types = self.piece_types(ir.arguments(block).iter().copied());
            let (region, arguments, outside) = scope.build(|builder| builder.open_region(&types));
            self.bind(ir.arguments(block).iter().copied(), arguments.into_iter());
            deeper(|| self.block(block));
            scope.build(|builder| {
                builder.cursor = outside;
                builder.ir.details_mut(copy).regions.push(region);
            });
        }
        scope.build(|builder| {
            builder.ir[copy].flags = ir[op].flags;
            builder.ir.results(copy).collect()
        })
    }
}
