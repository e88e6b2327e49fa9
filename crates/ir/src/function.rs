//! The two units of work: a module as it was read, and one function on its way to a kernel.

use std::collections::BTreeSet;

use crate::{
    Attr, AttrData, Block, Ir, Location, Metadata, Op, Opcode, Region, Type, TypeData, Value,
};

/// A `builtin.module` op and all that it holds.
#[derive(Clone, Debug)]
pub struct Module {
    pub ir: Ir,
    pub top: Op,
    pub metadata: Metadata,
}

impl Module {
    pub fn region(&self) -> Region {
        self.ir.regions(self.top)[0]
    }

    /// The `func.func` ops directly inside the module.
    pub fn functions(&self) -> impl Iterator<Item = Op> {
        self.members(self.top, Opcode::Func)
    }

    /// The ops of one kind directly inside `module`, which is this one or is nested in it.
    pub fn members(&self, module: Op, opcode: Opcode) -> impl Iterator<Item = Op> {
        let blocks = self.ir.blocks(self.ir.regions(module)[0]);
        let ops = blocks.iter().flat_map(|&block| self.ir.ops(block));
        ops.copied().filter(move |&op| self.ir[op].opcode == opcode)
    }

    /// This module, and then those nested in it, level by level.
    pub fn modules(&self) -> Vec<Op> {
        let (mut modules, mut done) = (vec![self.top], 0);
        while let Some(&module) = modules.get(done) {
            modules.extend(self.members(module, Opcode::Module));
            done += 1;
        }
        modules
    }
}

impl Ir {
    /// One of the attributes that define an op, such as a function's `function_type`.
    pub fn property(&self, op: Op, name: &str) -> Option<&AttrData> {
        self.property_attr(op, name).map(|attr| self.attr_data(attr))
    }

    pub fn property_attr(&self, op: Op, name: &str) -> Option<Attr> {
        let entries = self.attr_entries(self[op].details.as_ref()?.properties);
        entries.iter().find(|entry| &*entry.0 == name).map(|entry| entry.1)
    }

    /// The inputs and results of a `func.func`.
    pub fn function_signature(&self, op: Op) -> Option<(&[Type], &[Type])> {
        let AttrData::Type(ty) = self.property(op, "function_type")? else { return None };
        let TypeData::Function { inputs, results } = self.type_data(*ty)? else { return None };
        Some((inputs, results))
    }

    /// The position of a `vector.extract` or `vector.insert`. Each `None` is given by one of the
    /// op's last operands, and -1 is poison.
    pub fn position(&self, op: Op) -> Vec<Option<i64>> {
        let Some(AttrData::DenseArray { elements, .. }) = self.property(op, "static_position")
        else {
            return Vec::new();
        };
        elements.iter().map(|&index| self.int_value(index).filter(|&i| i != i64::MIN)).collect()
    }

    pub fn set_position(&mut self, op: Op, position: &[Option<i64>]) {
        let indices: Vec<i64> = position.iter().map(|index| index.unwrap_or(i64::MIN)).collect();
        let array = self.int_array_attr(Type::I64, &indices);
        self.details_mut(op).properties = self.dictionary_attr([("static_position", array)]);
    }

    pub fn symbol_name(&self, op: Op) -> Option<&str> {
        match self.property(op, "sym_name")? {
            AttrData::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }
}

/// What a slot in the `args` of `NAME_map` points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SlotAccess {
    /// An array with an element for each index.
    Contiguous,
    /// One value for the whole call.
    Uniform,
}

/// The element types of a kernel's arrays, and how each is accessed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    /// Whether `args` has one more slot, after the outputs, which points to a byte. Each of the
    /// program's loops ends once that is not zero, and the results are then any values.
    pub is_stoppable: bool,
    uniform_slots: BTreeSet<usize>,
}

/// A slot is a position in `args`: the inputs come first, and then the outputs.
impl Signature {
    /// Every slot is contiguous.
    pub fn new(inputs: Vec<Type>, outputs: Vec<Type>) -> Self {
        Signature { inputs, outputs, is_stoppable: false, uniform_slots: BTreeSet::new() }
    }

    pub fn set_access(&mut self, slot: usize, access: SlotAccess) {
        match access {
            SlotAccess::Contiguous => self.uniform_slots.remove(&slot),
            SlotAccess::Uniform => self.uniform_slots.insert(slot),
        };
    }

    /// Makes the inputs uniform for which this is true, and the others contiguous.
    pub fn set_uniform_inputs(&mut self, are_uniform: &[bool]) {
        for (slot, &is_uniform) in are_uniform.iter().enumerate() {
            self.set_access(
                slot,
                if is_uniform { SlotAccess::Uniform } else { SlotAccess::Contiguous },
            );
        }
    }

    pub fn is_uniform(&self, slot: usize) -> bool {
        self.uniform_slots.contains(&slot)
    }

    pub fn stop_slot(&self) -> Option<usize> {
        self.is_stoppable.then_some(self.inputs.len() + self.outputs.len())
    }

    pub fn has_uniform(&self) -> bool {
        !self.uniform_slots.is_empty()
    }
}

/// A self-contained function: no calls, no interned types, and one block in every region.
#[derive(Clone, Debug)]
pub struct Function {
    pub ir: Ir,
    pub name: String,
    /// As the caller sees it. Passes change the types of the body's arguments and results (a complex
    /// number becomes two floats, a narrow type `i32`), but never this.
    pub signature: Signature,
    pub region: Region,
}

impl Function {
    /// A function with an argument for each input and an empty body, to be ended with `Return`.
    pub fn new(name: impl Into<String>, signature: Signature) -> Function {
        let mut ir = Ir::default();
        let region = ir.new_region();
        let body = ir.new_block(region);
        for &ty in &signature.inputs {
            ir.add_argument(body, ty, Location::default());
        }
        Function { ir, name: name.into(), signature, region }
    }

    pub fn body(&self) -> Block {
        self.ir.entry_block(self.region)
    }

    pub fn arguments(&self) -> &[Value] {
        self.ir.arguments(self.body())
    }

    pub fn returned(&self) -> &[Value] {
        self.ir.yielded(self.body())
    }
}
