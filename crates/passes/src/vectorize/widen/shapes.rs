//! What stands for each value of the source: a scalar, or registers. Masks change width, and
//! uniform values are spread over lanes, on demand and once.

use cranelift_entity::SecondaryMap;
use estrin_ir::{Imm, Ir, Opcode, Type, Value};

use super::{Widener, integer_from_truth};
use crate::vectorize::emit::{Emitter, Registers, simd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    /// Registers with lanes of so many bits.
    Lanes(u32),
}

impl Shape {
    /// In the order of their indices.
    pub const ALL: [Shape; 3] = [Shape::Scalar, Shape::Lanes(32), Shape::Lanes(64)];

    /// The type of a value of `ty` in this shape.
    pub fn of(self, ty: Type) -> Type {
        match self {
            Shape::Scalar => ty,
            Shape::Lanes(bits) => simd(ty, bits),
        }
    }

    pub fn index(self) -> usize {
        match self {
            Shape::Scalar => 0,
            Shape::Lanes(bits) => bits as usize / 32,
        }
    }
}

/// For each shape that a value has been given, where its registers start.
type Starts = [Option<u32>; 3];

/// What a region binds is forgotten when it ends.
pub struct Bindings {
    starts: SecondaryMap<Value, Starts>,
    registers: Vec<Value>,
    undo: Vec<(Value, Starts)>,
}

impl Bindings {
    pub fn new(source: &Ir) -> Self {
        let starts = SecondaryMap::with_capacity(source.value_count());
        Bindings { starts, registers: Vec::new(), undo: Vec::new() }
    }

    /// Makes this the only shape of `value`.
    pub fn define(&mut self, value: Value, shape: Shape, registers: &[Value]) {
        self.forget(value);
        self.record(value, shape, registers);
    }

    pub fn forget(&mut self, value: Value) {
        self.undo.push((value, std::mem::take(&mut self.starts[value])));
    }

    fn add(&mut self, value: Value, shape: Shape, registers: &[Value]) {
        self.undo.push((value, self.starts[value]));
        self.record(value, shape, registers);
    }

    fn record(&mut self, value: Value, shape: Shape, registers: &[Value]) {
        self.starts[value][shape.index()] = Some(self.registers.len() as u32);
        self.registers.extend_from_slice(registers);
    }

    pub fn has(&self, value: Value, shape: Shape) -> bool {
        self.starts[value][shape.index()].is_some()
    }

    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn restore(&mut self, mark: usize) {
        for (value, starts) in self.undo.drain(mark..).rev() {
            self.starts[value] = starts;
        }
    }
}

impl Widener<'_> {
    pub(super) fn count(&self, shape: Shape) -> usize {
        match shape {
            Shape::Scalar => 1,
            Shape::Lanes(bits) => self.batch.registers(bits),
        }
    }

    pub(super) fn scalar(&mut self, value: Value) -> Value {
        self.get(value, Shape::Scalar)[0]
    }

    pub(super) fn get(&mut self, value: Value, shape: Shape) -> Registers {
        let count = self.count(shape);
        if let Some(start) = self.bindings.starts[value][shape.index()] {
            return Registers::from_slice(&self.bindings.registers[start as usize..][..count]);
        }
        if let Some(constant) = self.source.constant(value) {
            return Registers::from_elem(
                self.out.constant(shape.of(constant.ty), constant.bits),
                count,
            );
        }
        if let Some(invariant) = self.invariant(value, shape) {
            return Registers::from_elem(invariant, count);
        }
        if self.fetch(value) {
            return self.get(value, shape);
        }
        let Shape::Lanes(bits) = shape else { unreachable!("{value} varies, or is undefined") };
        let registers = if self.bindings.has(value, Shape::Scalar) {
            let scalar = self.scalar(value);
            Registers::from_elem(splat(self.out, scalar, self.source.ty(value), bits), count)
        } else {
            let (other, opcode) =
                if bits == 32 { (64, Opcode::TruncI) } else { (32, Opcode::ExtSI) };
            assert!(self.bindings.has(value, Shape::Lanes(other)), "{value} is undefined");
            let mask = self.get(value, Shape::Lanes(other));
            self.convert(opcode, Imm::None, &mask, shape.of(Type::I1))
        };
        self.bindings.add(value, shape, &registers);
        registers
    }

    fn invariant(&mut self, value: Value, shape: Shape) -> Option<Value> {
        let (source, invariants) = (self.source, self.invariants.as_mut()?);
        let op = &source[source.defining_op(value)?];
        let (Opcode::Invariant, Imm::Number(index)) = (op.opcode, op.imm) else { return None };
        Some(invariants.get(self.out, index as usize, source.ty(value), shape))
    }

    /// The lane width in which the most of these masks are at hand.
    pub(super) fn mask_bits(&self, masks: &[Value]) -> u32 {
        let at_hand = |bits| {
            masks.iter().filter(|&&mask| self.bindings.has(mask, Shape::Lanes(bits))).count()
        };
        match at_hand(32).cmp(&at_hand(64)) {
            std::cmp::Ordering::Less => 64,
            std::cmp::Ordering::Equal => self.batch.narrowest_bits,
            std::cmp::Ordering::Greater => 32,
        }
    }
}

/// A value of type `ty` in every lane of so many `bits`. The scalar of a float holds its bits.
pub fn splat(out: &mut Emitter, scalar: Value, ty: Type, bits: u32) -> Value {
    let integer = Type::Int(bits);
    if ty != Type::I1 {
        let lanes = out.cast(Opcode::Splat, scalar, simd(integer, bits));
        return out.reinterpret(lanes, simd(ty, bits));
    }
    let truth = integer_from_truth(out, scalar, integer, 1);
    let lanes = out.cast(Opcode::Splat, truth, simd(integer, bits));
    out.is_nonzero(lanes)
}
