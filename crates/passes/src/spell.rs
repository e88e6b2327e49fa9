//! The internal steps that expansions make, spelled in ops that upstream MLIR has.

use estrin_ir::{
    AttrData, Builder, Dialect, Dim, Flags, Function, Imm, Ir, MathFeatures, Op, Opcode, Tier,
    Traits, Type, TypeData, Value, Values, rewrite,
};
use rustc_hash::FxHashMap;

use crate::legalize::expand_op;
use crate::simplify::context::has_constants;
use crate::simplify::control;

/// The lanes of `x86vector.avx.rsqrt`.
pub const AVX_LANES: u64 = 8;

/// Replaces the internal steps in an expanded function.
pub fn for_upstream(function: &mut Function) {
    let mut speller = Speller::default();
    rewrite(&mut function.ir, function.region, &mut |builder: &mut Builder, op| {
        speller.step(builder, op)
    });
}

/// By default, it takes every op to come from an expansion.
#[derive(Default)]
pub struct Speller {
    /// Ops from this index on come from expansions.
    first_new: usize,
    /// An operand of the op being expanded, its sizes that are not known, and the splats made from them.
    like: Option<Value>,
    sizes: Option<Values>,
    splats: FxHashMap<(Imm, Type), Value>,
}

impl Speller {
    /// One that leaves alone the ops that `ir` has so far.
    pub fn for_ops_after(ir: &Ir) -> Self {
        Speller { first_new: ir.op_count(), ..Speller::default() }
    }

    fn is_new(&self, op: Op) -> bool {
        op.as_u32() as usize >= self.first_new
    }

    /// `None` for an op on unranked tensors, for which no constant can be made.
    pub fn admit(&mut self, ir: &Ir, op: Op) -> Option<()> {
        if self.is_new(op) {
            return Some(());
        }
        let like = *ir.operands(op).first()?;
        (self.like, self.sizes) = (Some(like), None);
        self.splats.clear();
        (has_constants(ir, ir.ty(like)) || ir.shape(ir.ty(like)).is_some()).then_some(())
    }

    /// The replacement of `op`, if it comes from an expansion and upstream lacks it.
    pub fn step(&mut self, builder: &mut Builder, op: Op) -> Option<Values> {
        let opcode = Some(builder.ir[op].opcode).filter(|_| self.is_new(op))?;
        match opcode {
            Opcode::Const => self.constant(builder, op).map(|value| [value][..].into()),
            Opcode::Rare => Some(rare_as_selects(builder, op)),
            Opcode::RsqrtEstimate => {
                Some([avx_rsqrt(builder, builder.ir.operands(op)[0])][..].into())
            }
            Opcode::ShlI | Opcode::ShrSI | Opcode::ShrUI => mask_shift(builder, op),
            Opcode::Unknown => None,
            _ if opcode.dialect() != Dialect::Estrin => None,
            _ if opcode.is(Traits::APPROXIMATE) => {
                estrin_math::expand_real(builder, op, Tier::Precise, MathFeatures::WITH_FMA)
            }
            _ => expand_op(builder, op, &|_| true),
        }
    }

    /// Expansions write every constant as 64 bits in the shape at hand, which MLIR may not allow.
    fn constant(&mut self, builder: &mut Builder, op: Op) -> Option<Value> {
        let (ty, imm) = (builder.cursor.shape, builder.ir[op].imm);
        let element = builder.ir.element_type(ty);
        if has_constants(builder.ir, ty) {
            let (Imm::Bits(bits), Type::Int(65..)) = (imm, element) else { return None };
            let int = builder.ir.int_attr(element, bits as i64);
            let splat = AttrData::Dense { ty, elements: Box::new([int]) };
            let attr = if ty == element { int } else { builder.ir.intern_attr(splat) };
            return Some(builder.value(Opcode::Const, attr.into(), &[], ty));
        }
        let like = self.like?;
        let sizes = self.sizes.get_or_insert_with(|| unknown_sizes(builder, like));
        Some(*self.splats.entry((imm, ty)).or_insert_with(|| {
            let scalar = builder.value(Opcode::Const, imm, &[], element);
            foreign(builder, "tensor.splat", &[&[scalar], &sizes[..]].concat(), ty)
        }))
    }
}

/// The result of an op that has no `Opcode`.
pub fn foreign(builder: &mut Builder, name: &str, operands: &[Value], ty: Type) -> Value {
    let op = builder.typed(Opcode::Unknown, Imm::None, operands, &[ty]);
    builder.ir.details_mut(op).name = Some(name.into());
    builder.ir.result(op)
}

fn unknown_sizes(builder: &mut Builder, tensor: Value) -> Values {
    let shape = builder.ir.shape(builder.ir.ty(tensor)).unwrap_or_default().to_vec();
    let size = |(axis, _)| {
        let axis = builder.value(Opcode::Const, Imm::Bits(axis), &[], Type::Index);
        foreign(builder, "tensor.dim", &[tensor, axis], Type::Index)
    };
    (0..).zip(shape).filter(|dim| dim.1 == Dim::Dynamic).map(size).collect()
}

fn rare_as_selects(builder: &mut Builder, op: Op) -> Values {
    let operands = Values::from_slice(builder.ir.operands(op));
    let cold = control::splice(builder, builder.ir.entry_block(builder.ir.regions(op)[0]), &[]);
    let select = |(cold, &usual)| builder.op(Opcode::Select, &[operands[0], cold, usual]);
    cold.into_iter().zip(&operands[1..]).map(select).collect()
}

/// We take a shift's amount modulo the width, where upstream gives poison.
fn mask_shift(builder: &mut Builder, op: Op) -> Option<Values> {
    let (opcode, &[x, amount]) = (builder.ir[op].opcode, builder.ir.operands(op)) else {
        return None;
    };
    let amount_is_fixed = builder
        .ir
        .defining_op(amount)
        .is_some_and(|op| matches!(builder.ir[op].opcode, Opcode::Const | Opcode::Unknown));
    if amount_is_fixed || builder.ir[op].flags.contains(Flags::IN_RANGE) {
        return None;
    }
    builder.cursor.flags = Flags::IN_RANGE;
    Some(builder.express(MathFeatures::WITH_FMA, |scope| {
        let (x, amount) = (scope.expr(x), scope.expr(amount));
        [x.binary(opcode, amount & (x.ty().bits() - 1)).value()][..].into()
    }))
}

/// The estimate of a vector of a multiple of eight lanes, a row at a time.
fn avx_rsqrt(builder: &mut Builder, x: Value) -> Value {
    let ty = builder.ir.ty(x);
    let rows = builder.ir.element_count(ty).unwrap_or_default() / AVX_LANES;
    let mut vector = |shape: &[u64]| {
        let shape = shape.iter().copied().map(Dim::Fixed).collect();
        builder.ir.intern_type(TypeData::Vector { shape, element: Type::F32 })
    };
    let (row_type, matrix_type) = (vector(&[AVX_LANES]), vector(&[rows, AVX_LANES]));
    if ty == row_type {
        return foreign(builder, "x86vector.avx.rsqrt", &[x], ty);
    }
    let reshape = |builder: &mut Builder, value, to| match ty == matrix_type {
        true => value,
        false => builder.value(Opcode::VectorShapeCast, Imm::None, &[value], to),
    };
    let matrix = reshape(builder, x, matrix_type);
    let mut estimates = matrix;
    for row in 0..rows {
        let at_row = |builder: &mut Builder, opcode, operands: &[Value], ty| {
            let op = builder.typed(opcode, Imm::None, operands, &[ty]);
            builder.ir.set_position(op, &[Some(row as i64)]);
            builder.ir.result(op)
        };
        let lanes = at_row(builder, Opcode::VectorExtract, &[matrix], row_type);
        let estimate = foreign(builder, "x86vector.avx.rsqrt", &[lanes], row_type);
        estimates = at_row(builder, Opcode::VectorInsert, &[estimate, estimates], matrix_type);
    }
    reshape(builder, estimates, ty)
}
