//! The guards and helpers that the rules name.

use std::mem::replace;

use estrin_ir::spirv::Instruction::{self, *};
use estrin_ir::{Attr, AttrData, Flags, Imm, Opcode, Type, Value};
use smallvec::smallvec;

use super::context::{Context, Replacement};
use super::{constants, types};
use crate::{Capabilities, Extensions};

/// Guards. Those that name no value ask about the op's first operand.
impl Context<'_, '_> {
    pub fn has(&self, capability: Capabilities) -> bool {
        self.target.environment.capabilities.contains(capability)
    }

    /// GL's exponential and trigonometric instructions take no f64.
    pub fn has_functions(&self, capability: Capabilities) -> bool {
        self.has(capability) && (capability == Capabilities::KERNEL || self.element() != Type::F64)
    }

    pub fn may(&self, flag: Flags) -> bool {
        self.assumed.contains(flag)
    }

    fn element_of(&self, value: Value) -> Type {
        self.ir().element_type(self.ir().ty(value))
    }

    fn element(&self) -> Type {
        self.ir().element_type(self.operand_type())
    }

    /// The width of the type that holds it.
    fn held_width(&self) -> u32 {
        self.target.scalar(self.element()).map_or(0, Type::bits)
    }

    pub fn is_boolean(&self, value: Value) -> bool {
        self.element_of(value) == Type::I1
    }

    pub fn on_booleans(&self) -> bool {
        self.element() == Type::I1
    }

    pub fn on_emulated(&self) -> bool {
        self.target.native(self.element()).is_err()
    }

    pub fn on_words(&self) -> bool {
        self.held_width() == 32
    }

    pub fn width(&self) -> i64 {
        self.target.native(self.element()).unwrap_or(self.element()).bits().into()
    }

    /// Whether the target has an integer as wide as the float.
    pub fn reaches_bits(&self) -> bool {
        self.target.native(Type::Int(self.held_width())).is_ok()
    }

    /// Whether both sides of a bit cast are held as the same bits.
    pub fn keeps_representation(&self) -> bool {
        self.width() == 8 || self.operand_type() == self.result_type()
    }
}

/// Helpers.
impl Context<'_, '_> {
    pub fn literal(&mut self) -> Value {
        let (ty, stand_in) = (self.converted_type(self.result_type()), self.ir().result(self.op));
        let value = constants::convert(self.builder.ir, self.op, &self.target, self.resources);
        let made = value.map(|value| self.instruction(Constant, &[], ty, Some(("value", value))));
        self.require(made, stand_in)
    }

    pub fn pair(&mut self, first: Value, second: Value) -> Replacement {
        Replacement(smallvec![first, second])
    }

    /// The op once more, for operands of which `flag` holds.
    pub fn assuming(&mut self, flag: Flags) -> Value {
        let more = self.assumed | flag;
        let outer = replace(&mut self.assumed, more);
        let value = self.apply_to(self.op);
        self.assumed = outer;
        value
    }

    /// The first operand, or one of its type, with its sign in all the bits above its own.
    pub fn signed(&mut self, x: Value) -> Value {
        if !self.on_emulated() {
            return x;
        }
        let spare = self.constant(None, 32 - self.width());
        let raised = self.op(ShiftLeftLogical, &[x, spare]);
        self.op(ShiftRightArithmetic, &[raised, spare])
    }

    /// The same with zeros.
    pub fn unsigned(&mut self, x: Value) -> Value {
        if !self.on_emulated() {
            return x;
        }
        let mask = self.constant(None, (1 << self.width()) - 1_i64);
        self.op(BitwiseAnd, &[x, mask])
    }

    fn bits_type(&mut self) -> Type {
        let int = Type::Int(self.held_width());
        self.require(self.target.native(int), int);
        self.builder.ir.with_element(self.operand_type(), int)
    }

    pub fn bits(&mut self, x: Value) -> Value {
        let ty = self.bits_type();
        self.emit(Bitcast, Some(ty), (), &[x])
    }

    /// `magnitude` with the sign of `x`, or with either if that is NaN. Without an integer as wide
    /// as `x`, its sign is read from an f32.
    pub fn with_sign(&mut self, magnitude: Value, x: Value) -> Value {
        if self.reaches_bits() {
            return self.build(Opcode::CopySign, None, Imm::None, &[magnitude, x]);
        }
        let like = self.operand_type();
        let [float, int] = [Type::F32, Type::I32].map(|ty| self.builder.ir.with_element(like, ty));
        let single = self.emit(FConvert, Some(float), (), &[x]);
        let bits = self.emit(Bitcast, Some(int), (), &[single]);
        let (zero, negated) = (self.constant(Some(int), 0), self.op(FNegate, &[magnitude]));
        self.choose(SLessThan, [bits, zero], negated, magnitude)
    }

    pub fn sign_mask(&mut self) -> Value {
        let ty = self.bits_type();
        self.constant(Some(ty), i64::MIN >> (64 - self.held_width()))
    }

    pub fn magnitude_mask(&mut self) -> Value {
        let ty = self.bits_type();
        self.constant(Some(ty), i64::MAX >> (64 - self.held_width()))
    }

    /// One part of a complex number, or of an instruction's pair of results.
    pub fn member(&mut self, composite: Value, index: i64) -> Value {
        let composite = self.converted(composite);
        let ty = match self.ir().is_vector(self.ir().ty(composite)) {
            true => self.element_of(composite),
            false => self.converted_type(self.operand_type()),
        };
        let index = self.builder.ir.int_attr(Type::I32, index);
        let indices = self.builder.ir.intern_attr(AttrData::Array([index].into()));
        self.instruction(CompositeExtract, &[composite], ty, Some(("indices", indices)))
    }

    /// Before version 1.4, a select of vectors needs a condition for each element.
    pub fn condition(&mut self, condition: Value) -> Value {
        let ty = self.converted_type(self.result_type());
        match self.ir().element_count(ty) {
            Some(count) if self.operand_type() == Type::I1 && !self.target.environment.is_1_4() => {
                let ty = types::vector(self.builder.ir, count, Type::I1);
                self.emit(CompositeConstruct, Some(ty), (), &vec![condition; count as usize])
            }
            _ => condition,
        }
    }

    /// A cast to the op's type, if that is held differently.
    pub fn convert(&mut self, cast: Instruction, x: Value) -> Value {
        let is_needed =
            self.converted_type(self.ir().ty(x)) != self.converted_type(self.result_type());
        if is_needed { self.op(cast, &[x]) } else { x }
    }

    /// A cast that would be wrong from or to an emulated type.
    pub fn natively(&mut self, cast: Instruction, x: Value) -> Value {
        for ty in [self.operand_type(), self.result_type()] {
            self.require(self.target.native(self.ir().element_type(ty)), ty);
            let converted = self.converted_type(ty);
            if types::is_array(self.ir(), converted) {
                self.require(Err(types::NO_ARRAYS.into()), ());
            }
        }
        self.op(cast, &[x])
    }

    /// `mode` is numbered as in MLIR.
    pub fn rounded(&mut self, cast: Value, mode: u32) -> Value {
        let name = ["RTE", "RTN", "RTP", "RTZ"].get(mode as usize);
        let name = self.require(name.ok_or("it never rounds ties away from zero".into()), &"");
        let mode = AttrData::Opaque(format!("#spirv.fp_rounding_mode<{name}>").into());
        let mode = self.builder.ir.intern_attr(mode);
        self.decorate(cast, [("fp_rounding_mode", mode)])
    }

    /// Passes on the op's promises, which do not hold of the spare bits of an emulated integer.
    pub fn without_wrapping(&mut self, result: Value) -> Value {
        let environment = self.target.environment;
        let is_offered = environment.is_1_4()
            || environment.extensions.contains(Extensions::NO_INTEGER_WRAP_DECORATION);
        if !is_offered || self.on_emulated() {
            return result;
        }
        let (flags, unit) = (self.ir()[self.op].flags, self.builder.ir.intern_attr(AttrData::Unit));
        let promises = [(Flags::NSW, "no_signed_wrap"), (Flags::NUW, "no_unsigned_wrap")];
        let made = promises.into_iter().filter(|promise| flags.contains(promise.0));
        self.decorate(result, made.map(|promise| (promise.1, unit)))
    }

    /// `x^y` from GL's `Pow`, which is undefined unless `x` is positive.
    pub fn power(&mut self, x: Value, y: Value) -> Value {
        let [zero, half, one, infinity, nan] =
            [0.0, 0.5, 1.0, f64::INFINITY, f64::NAN].map(|number| self.constant(None, number));
        let base = self.op(GlFAbs, &[x]);
        let usual = self.op(GlPow, &[base, y]);
        let of_zero = self.choose(FOrdGreaterThan, [y, zero], zero, y);
        let of_zero = self.choose(FOrdLessThan, [y, zero], infinity, of_zero);
        let magnitude = self.choose(FOrdEqual, [base, zero], of_zero, usual);
        let magnitude = self.choose(FOrdEqual, [base, one], one, magnitude);
        let magnitude = self.choose(FOrdEqual, [y, zero], one, magnitude);

        let halved = self.op(FMul, &[y, half]);
        let [floor, halved_floor] = [y, halved].map(|it| self.op(GlFloor, &[it]));
        let of_odd = self.with_sign(magnitude, x);
        let of_whole = self.choose(FOrdEqual, [halved, halved_floor], magnitude, of_odd);
        let of_negative = self.choose(FOrdEqual, [base, infinity], magnitude, nan);
        let of_fraction = self.choose(FOrdLessThan, [x, zero], of_negative, magnitude);
        self.choose(FOrdEqual, [y, floor], of_whole, of_fraction)
    }

    fn choose(&mut self, test: Instruction, compared: [Value; 2], yes: Value, no: Value) -> Value {
        let holds = self.op(test, &compared);
        self.op(Select, &[holds, yes, no])
    }

    fn op(&mut self, instruction: Instruction, operands: &[Value]) -> Value {
        self.emit(instruction, None, (), operands)
    }

    fn decorate<'n>(
        &mut self,
        result: Value,
        decorations: impl IntoIterator<Item = (&'n str, Attr)>,
    ) -> Value {
        let ir = &mut *self.builder.ir;
        let op = ir.defining_op(result).expect("it is an instruction's result");
        ir.details_mut(op).attributes = ir.dictionary_attr(decorations);
        result
    }
}
