//! From ops to instructions.

use estrin_ir::{Diagnostic, Imm, Ir, Op, Opcode, Region, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Event, Instruction, SPARE, Slot, Step, Tape};
use crate::Bits;
use crate::constant::Constant;
use crate::operation::{Operation, is_computable, parts};

/// The most slots and instructions that the tapes of one module may have between them.
const LARGEST_SIZE: usize = 1 << 22;

pub(super) type Slots = SmallVec<[Slot; 4]>;
pub(super) type Outcome<T = ()> = Result<T, Diagnostic>;

pub struct Compiler<'ir> {
    pub(super) ir: &'ir Ir,
    pub(super) tape: Tape,
    slots: FxHashMap<Value, Slots>,
    size: usize,
}

impl<'ir> Compiler<'ir> {
    pub fn new(ir: &'ir Ir) -> Self {
        Compiler { ir, tape: Tape::default(), slots: FxHashMap::default(), size: 0 }
    }

    /// The tape of a function's body.
    pub fn compile(&mut self, body: Region) -> Outcome<Tape> {
        self.tape.slot_count = SPARE as usize + 1;
        self.function_body(body)?;
        let arguments = self.ir.arguments(self.ir.entry_block(body));
        self.tape.arguments = self.slots_of_all(arguments).into_vec();
        Ok(std::mem::take(&mut self.tape))
    }

    /// Compiles any op but a terminator.
    pub(super) fn op(&mut self, op: Op) -> Outcome {
        use Opcode::*;
        let ir = self.ir;
        let compiled = match ir[op].opcode {
            Const | ComplexConst | Poison => self.constant_op(op),
            If => self.if_op(op),
            Rare => self.rare_op(op),
            For => self.for_op(op),
            While => self.while_op(op),
            VectorBroadcast => self.broadcast(op),
            VectorExtract => self.extract(op),
            VectorInsert => self.insert(op),
            VectorPrint => self.print(op),
            VectorShapeCast | VectorFromElements | ComplexCreate => {
                self.bind(ir.result(op), self.slots_of_all(ir.operands(op)))
            }
            StopFlag => self.define(ir.result(op)).map(|flag| self.pause(Event::Poll(flag[0]))),
            Select => self.select_op(op),
            Call => self.define_all(ir.results(op)).map(|results| {
                let arguments = self.slots_of_all(ir.operands(op)).into_vec();
                self.pause(Event::Call { source: op, arguments, results: results.into_vec() });
            }),
            _ => self.elementwise(op),
        };
        compiled.map_err(|error| Diagnostic {
            span: error.span.or(Some(ir[op].location.span)),
            ..error
        })
    }

    fn constant_op(&mut self, op: Op) -> Outcome {
        let result = self.ir.result(op);
        let slots = self.define(result)?;
        let element = self.ir.element_type(self.ir.ty(result));
        let values = match self.ir[op].opcode {
            Opcode::Poison => Some(vec![0]),
            _ => Constant::of(self.ir, result).and_then(|constant| constant.flat_bits()),
        };
        let values =
            values.ok_or_else(|| Diagnostic::new("this constant cannot be interpreted"))?;
        let entries = slots.iter().zip(parts(element).cycle()).zip(values.iter().cycle());
        self.tape.constants.extend(entries.map(|((&slot, ty), &bits)| (slot, ty, bits)));
        Ok(())
    }

    fn elementwise(&mut self, op: Op) -> Outcome {
        let ir = self.ir;
        let element = |value| ir.element_type(ir.ty(value));
        let types: SmallVec<[Type; 3]> = ir.operands(op).iter().map(|&x| element(x)).collect();
        let operation = (ir.results(op).next())
            .and_then(|first| Operation::new(ir[op].opcode, ir[op].imm, &types, element(first)));
        for result in ir.results(op) {
            self.define(result)?;
        }
        let Some(operation) = operation else {
            return Err(Diagnostic::new(format!("`{}` cannot be interpreted", ir.op_name(op))));
        };
        for index in 0..self.element_count(ir.ty(ir.result(op)))? {
            let operands = self.places(ir.operands(op).iter().copied(), index);
            let results = self.places(ir.results(op), index);
            self.emit(Instruction::Apply(Step { operation, operands, results, source: op }));
        }
        Ok(())
    }

    /// The slots of one element of each value, laid end to end.
    fn places<const N: usize>(
        &self,
        values: impl Iterator<Item = Value>,
        index: usize,
    ) -> [Slot; N] {
        let mut slots = values.flat_map(|value| {
            let count = parts(self.ir.element_type(self.ir.ty(value))).len();
            &self.slots_of(value)[index * count..][..count]
        });
        std::array::from_fn(|_| slots.next().copied().unwrap_or(SPARE))
    }

    fn select_op(&mut self, op: Op) -> Outcome {
        let [conditions, chosen, other] =
            [0, 1, 2].map(|index| Slots::from_slice(self.slots_of(self.ir.operands(op)[index])));
        let result = self.ir.result(op);
        let ty = self.part_type(result);
        let each = (0..chosen.len()).map(|index| {
            let condition = conditions[index * conditions.len() / chosen.len()];
            self.select(op, ty, [condition, chosen[index], other[index]])
        });
        let slots = each.collect::<Outcome<_>>()?;
        self.bind(result, slots)
    }

    pub(super) fn select(&mut self, source: Op, ty: Type, operands: [Slot; 3]) -> Outcome<Slot> {
        self.helper(source, Opcode::Select, Imm::None, ty, &operands)
    }

    /// A step on `ty` that is only a part of `source`.
    pub(super) fn helper(
        &mut self,
        source: Op,
        opcode: Opcode,
        imm: Imm,
        ty: Type,
        operands: &[Slot],
    ) -> Outcome<Slot> {
        let result = if opcode == Opcode::CmpI { Type::I1 } else { ty };
        let operation = Operation::new(opcode, imm, &[ty], result).ok_or_else(unsupported_type)?;
        let operands = std::array::from_fn(|place| operands.get(place).copied().unwrap_or(SPARE));
        let slot = self.fresh(1)?[0];
        self.emit(Instruction::Apply(Step { operation, operands, results: [slot, SPARE], source }));
        Ok(slot)
    }

    pub(super) fn constant(&mut self, ty: Type, bits: Bits) -> Outcome<Slot> {
        let slot = self.fresh(1)?[0];
        self.tape.constants.push((slot, ty, bits));
        Ok(slot)
    }

    /// Gives the position of the instruction.
    pub(super) fn emit(&mut self, instruction: Instruction) -> usize {
        self.size += 1;
        self.tape.instructions.push(instruction);
        self.tape.instructions.len() - 1
    }

    pub(super) fn pause(&mut self, event: Event) {
        self.emit(Instruction::Pause(event.into()));
    }

    /// Counts `amount` toward the size limit, before the memory for it is taken.
    pub(super) fn spend(&mut self, amount: usize) -> Outcome {
        self.size = self.size.saturating_add(amount);
        if self.size > LARGEST_SIZE {
            let message =
                format!("too large to interpret: the limit is {LARGEST_SIZE} steps and elements");
            return Err(Diagnostic::new(message));
        }
        Ok(())
    }

    pub(super) fn fresh(&mut self, count: usize) -> Outcome<Slots> {
        self.spend(count)?;
        let first = self.tape.slot_count;
        self.tape.slot_count += count;
        Ok((first as Slot..self.tape.slot_count as Slot).collect())
    }

    /// Gives `value` slots of its own.
    fn define(&mut self, value: Value) -> Outcome<Slots> {
        let slots = self.fresh(self.slot_count(self.ir.ty(value))?)?;
        self.slots.insert(value, slots.clone());
        Ok(slots)
    }

    pub(super) fn define_all(&mut self, values: impl Iterator<Item = Value>) -> Outcome<Slots> {
        let mut slots = Slots::new();
        for value in values {
            slots.extend(self.define(value)?);
        }
        Ok(slots)
    }

    /// Makes `value` a view of slots that other values own.
    pub(super) fn bind(&mut self, value: Value, slots: Slots) -> Outcome {
        self.spend(slots.len())?;
        self.slots.insert(value, slots);
        Ok(())
    }

    pub(super) fn slots_of(&self, value: Value) -> &[Slot] {
        &self.slots[&self.ir.resolve(value)]
    }

    pub(super) fn slots_of_all(&self, values: &[Value]) -> Slots {
        values.iter().flat_map(|&value| self.slots_of(value)).copied().collect()
    }

    /// The type of each of a value's slots.
    pub(super) fn part_type(&self, value: Value) -> Type {
        let element = self.ir.element_type(self.ir.ty(value));
        element.format().map_or(element, Type::Float)
    }

    pub(super) fn slot_count(&self, ty: Type) -> Outcome<usize> {
        Ok(self.element_count(ty)?.saturating_mul(parts(self.ir.element_type(ty)).len()))
    }

    fn element_count(&self, ty: Type) -> Outcome<usize> {
        let element = self.ir.element_type(ty);
        let count = if element == ty { Some(1) } else { self.ir.element_count(ty) };
        let count = count.filter(|_| is_computable(element)).ok_or_else(unsupported_type)?;
        Ok(count.try_into().unwrap_or(usize::MAX))
    }
}

fn unsupported_type() -> Diagnostic {
    Diagnostic::new("this type cannot be interpreted").with_help(
        "the interpreter has signless integers of up to 128 bits, the usual floats, complex \
         numbers, and vectors and tensors of a fixed shape",
    )
}
