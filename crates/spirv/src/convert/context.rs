//! The conversion of one op: what the rules build with, and the casts around their work.
//!
//! A rule may name a value of either side. One of MLIR's types is converted when an instruction
//! takes it. Whatever finds that the target lacks something notes it and goes on; all that was
//! built is then taken back.

use std::mem::replace;

use estrin_ir::spirv::{Form, Instruction};
use estrin_ir::{Attr, Block, Builder, Flags, Imm, Ir, Op, Opcode, Region, Relation, Resource};
use estrin_ir::{Scalar, Type, TypeData, Value, Values, rewrite};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::types::{self, Target, is_byte_float};
use super::{Missing, constants, rules};

const NO_INSTRUCTION: &str = "the target has no instruction for it";

/// The `unrealized_conversion_cast`s between converted ops and the others.
#[derive(Default)]
pub struct Casts {
    /// So that a block casts each value once.
    inward: FxHashMap<(Block, Value), Value>,
    /// Those that were made or looked through, which may end up unused.
    outward: FxHashSet<Op>,
}

impl Casts {
    pub fn remove_unused(&self, ir: &mut Ir, region: Region) {
        if !self.outward.is_empty() {
            rewrite(ir, region, &mut |b: &mut Builder, op: Op| {
                let is_unused = self.outward.contains(&op) && b.ir.use_count(b.ir.result(op)) == 0;
                is_unused.then(|| b.ir.operands(op).into())
            });
        }
    }
}

pub struct Replacement(pub Values);

impl From<Value> for Replacement {
    fn from(value: Value) -> Self {
        Replacement(smallvec![value])
    }
}

/// A number in a rule, which takes the type of its constant.
pub trait Literal {
    fn of_type(self, ty: Type) -> Scalar;
}

impl Literal for i64 {
    fn of_type(self, ty: Type) -> Scalar {
        Scalar::from_f64(ty, self as f64).unwrap_or(Scalar::new(ty, self as u64))
    }
}

impl Literal for f64 {
    fn of_type(self, ty: Type) -> Scalar {
        Scalar::from_f64(ty, self).expect("only rules for floats have such constants")
    }
}

pub struct Context<'a, 'ir> {
    pub builder: &'a mut Builder<'ir>,
    /// The op that the rules are looking at.
    pub op: Op,
    pub target: Target,
    pub resources: &'a [Resource],
    /// Its flags, and what the rules so far have taken care of.
    pub assumed: Flags,
    casts: &'a mut Casts,
    /// Where the new ops begin in the block.
    start: usize,
    missing: Option<Missing>,
}

impl<'a, 'ir> Context<'a, 'ir> {
    pub fn new(
        builder: &'a mut Builder<'ir>,
        op: Op,
        target: Target,
        casts: &'a mut Casts,
        resources: &'a [Resource],
    ) -> Self {
        let (assumed, start) = (builder.cursor.flags, builder.ir.ops(builder.cursor.block).len());
        Context { builder, op, target, resources, assumed, casts, start, missing: None }
    }

    /// Values of the op's own result types, computed by instructions.
    pub fn replacement(mut self) -> Result<Values, Missing> {
        self.check_types()?;
        let op = self.op;
        let values = rules::apply(&mut self, op).ok_or(NO_INSTRUCTION)?.0;
        if let Some(missing) = self.missing.take() {
            self.take_back();
            return Err(missing);
        }
        let results = self.ir().results(op).zip(values);
        Ok(results.map(|(old, new)| self.restored(new, self.ir().ty(old))).collect())
    }

    fn check_types(&mut self) -> Result<(), Missing> {
        let (ir, op) = (&mut *self.builder.ir, self.op);
        let opcode = ir[op].opcode;
        let only_moves = matches!(opcode, Opcode::Const | Opcode::Select | Opcode::Bitcast);
        let only_casts = only_moves || matches!(opcode.info().relation, Relation::Cast(..));
        for value in ir.operands(op).iter().copied().chain(ir.results(op)).collect::<Values>() {
            let ty = ir.ty(value);
            let converted = self.target.convert(ir, ty)?;
            if types::is_array(ir, converted) && !matches!(opcode, Opcode::Const | Opcode::Bitcast)
            {
                return Err(types::NO_ARRAYS.into());
            }
            let element = ir.part_type(ty).unwrap_or(ir.element_type(ty));
            let is_bfloat = self.target.scalar(element)? == Type::BF16;
            if is_byte_float(element) && !only_moves || is_bfloat && !only_casts {
                return Err(format!("it does not compute with {element}"));
            }
        }
        Ok(())
    }

    fn take_back(&mut self) {
        let (ir, block) = (&mut *self.builder.ir, self.builder.cursor.block);
        for op in ir.ops_mut(block).split_off(self.start) {
            if ir[op].opcode == Opcode::UnrealizedCast {
                self.casts.inward.remove(&(block, ir.operands(op)[0]));
            }
            ir.erase(op);
        }
    }

    /// The outcome, or else `stand_in`, with a note of what is missing.
    pub fn require<T>(&mut self, outcome: Result<T, Missing>, stand_in: T) -> T {
        outcome.unwrap_or_else(|missing| {
            self.missing.get_or_insert(missing);
            stand_in
        })
    }

    pub fn converted_type(&mut self, ty: Type) -> Type {
        if let Some(TypeData::Opaque(_)) = self.ir().type_data(ty) {
            return ty;
        }
        let outcome = self.target.convert(self.builder.ir, ty);
        self.require(outcome, ty)
    }

    pub fn converted(&mut self, value: Value) -> Value {
        let ty = self.converted_type(self.ir().ty(value));
        let ir = &*self.builder.ir;
        if ir.ty(value) == ty {
            return value;
        }
        if let Some(op) = ir.defining_op(value)
            && ir[op].opcode == Opcode::UnrealizedCast
            && let (&[inner], 1) = (ir.operands(op), ir.results(op).len())
            && ir.ty(inner) == ty
        {
            self.casts.outward.insert(op);
            return ir.resolve(inner);
        }
        let known = self.casts.inward.entry((self.builder.cursor.block, value));
        *known
            .or_insert_with(|| self.builder.value(Opcode::UnrealizedCast, Imm::None, &[value], ty))
    }

    fn restored(&mut self, value: Value, ty: Type) -> Value {
        if self.ir().ty(value) == ty {
            return value;
        }
        let value = self.converted(value);
        if self.ir().ty(value) == ty {
            return value;
        }
        let cast = self.builder.typed(Opcode::UnrealizedCast, Imm::None, &[value], &[ty]);
        self.casts.outward.insert(cast);
        self.ir().result(cast)
    }

    /// An instruction on converted operands, unless this op's conversion has just that one already.
    pub fn instruction(
        &mut self,
        instruction: Instruction,
        operands: &[Value],
        ty: Type,
        property: Option<(&str, Attr)>,
    ) -> Value {
        let properties = self.builder.ir.dictionary_attr(property);
        let ir = self.ir();
        let is_same = |&&op: &&Op| {
            ir.operands(op) == operands
                && ir.ty(ir.result(op)) == ty
                && ir.op_name(op) == instruction.name()
                && ir[op].details.as_ref().is_some_and(|it| it.properties == properties)
        };
        if let Some(&op) = ir.ops(self.builder.cursor.block)[self.start..].iter().find(is_same) {
            return ir.result(op);
        }
        let op = self.builder.typed(Opcode::Unknown, Imm::None, operands, &[ty]);
        self.builder.ir[op].flags = self.builder.cursor.flags;
        let details = self.builder.ir.details_mut(op);
        (details.name, details.properties) = (Some(instruction.name().into()), properties);
        self.ir().result(op)
    }

    pub fn operand_type(&self) -> Type {
        self.ir().ty(self.ir().operands(self.op)[0])
    }

    pub fn result_type(&self) -> Type {
        self.ir().ty(self.ir().result(self.op))
    }

    /// Applies the rules to an op of one result.
    pub fn apply_to(&mut self, op: Op) -> Value {
        let outer = replace(&mut self.op, op);
        let value = rules::apply(self, op).map(|replacement| replacement.0[0]);
        self.op = outer;
        let stand_in = self.ir().result(op);
        self.require(value.ok_or_else(|| NO_INSTRUCTION.into()), stand_in)
    }
}

/// What generated rules ask of their client.
impl Context<'_, '_> {
    pub fn ir(&self) -> &Ir {
        self.builder.ir
    }

    pub fn matched(&mut self, _rule: usize, _inner: &[Op]) {}

    /// Its type is by default that of the op's first operand.
    pub fn constant(&mut self, ty: Option<Type>, number: impl Literal) -> Value {
        let ty = self.converted_type(ty.unwrap_or_else(|| self.operand_type()));
        let number = number.of_type(self.ir().element_type(ty));
        let value = constants::attribute(self.builder.ir, ty, &[number]);
        self.instruction(Instruction::Constant, &[], ty, Some(("value", value)))
    }

    /// The conversion of an arith or math op, which itself never joins the block.
    pub fn build(
        &mut self,
        opcode: Opcode,
        _: Option<Type>,
        imm: Imm,
        operands: &[Value],
    ) -> Value {
        let types = self.builder.ir.infer(opcode, operands).expect("rules build no casts");
        let op = self.builder.ir.new_op(opcode, imm, operands, &types);
        let value = self.apply_to(op);
        self.builder.ir.erase(op);
        value
    }

    /// Where its operands do not decide its type, that is by default the op's.
    pub fn emit(
        &mut self,
        what: Instruction,
        ty: Option<Type>,
        (): (),
        operands: &[Value],
    ) -> Value {
        let operands: Values = operands.iter().map(|&operand| self.converted(operand)).collect();
        let types = self.builder.types(&operands);
        let ty = match what.form() {
            Form::Same(_) | Form::Shift => types[0],
            Form::Test(_) => self.builder.ir.with_element(types[0], Type::I1),
            Form::Select => types[1],
            Form::Pair => types::pair(self.builder.ir, types[0]),
            _ => self.converted_type(ty.unwrap_or_else(|| self.result_type())),
        };
        self.instruction(what, &operands, ty, None)
    }
}
