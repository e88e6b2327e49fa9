//! The arrays of an entry point, and the loads and stores of one element.

use estrin_ir::{Function, Type, Value};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::module::{Id, Module, Section, list};
use super::{Buffers, Flavor, PACKED_MULTIPLE};

pub(super) struct Array<'f> {
    pub is_input: bool,
    /// The values that make up an element: two for a complex number.
    pub parts: &'f [Value],
    /// The type of a part in memory. A narrow one is an unsigned integer.
    stored: Type,
    position: u32,
    /// The size of an element of each earlier array, together.
    bytes_before: usize,
    /// An OpenCL kernel's pointer to it.
    pub parameter: Id,
}

pub(super) fn arrays(function: &Function) -> Vec<Array<'_>> {
    let signature = &function.signature;
    let sides = [
        (true, &signature.inputs, function.arguments()),
        (false, &signature.outputs, function.returned()),
    ];
    let (mut arrays, mut bytes_before) = (Vec::new(), 0);
    for (is_input, elements, mut values) in sides {
        for element in elements {
            let parts;
            (parts, values) = values.split_at(if element.is_complex() { 2 } else { 1 });
            let bytes = element.bits().div_ceil(8);
            let stored = match 8 * bytes / parts.len() as u32 {
                bits @ ..32 => Type::Int(bits),
                _ => function.ir.ty(parts[0]),
            };
            let (position, parameter) = (arrays.len() as u32, Id::default());
            arrays.push(Array { is_input, parts, stored, position, bytes_before, parameter });
            bytes_before += bytes as usize;
        }
    }
    arrays
}

/// The element that one invocation computes.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub flavor: Flavor,
    pub index: Id,
    pub length: Id,
    /// The type of those two.
    pub ty: Type,
}

impl Array<'_> {
    pub fn parameter_type(&self, module: &mut Module) -> Id {
        match self.stored {
            Type::I8 => module.require(Capability::Int8),
            Type::I16 => module.require(Capability::Int16),
            _ => {}
        }
        let stored = module.ty(self.stored);
        module.pointer(StorageClass::CrossWorkgroup, stored)
    }

    pub fn load(&self, module: &mut Module, element: Element) -> Vec<Id> {
        let addresses = self.addresses(module, element);
        let load = |address: Id| match module.compute(Op::Load, self.stored, list![address]) {
            part if self.is_narrow() => module.compute(Op::UConvert, Type::I32, list![part]),
            part => part,
        };
        addresses.into_iter().map(load).collect()
    }

    pub fn store(&self, module: &mut Module, element: Element, parts: &[Id]) {
        for (address, mut part) in self.addresses(module, element).into_iter().zip(parts.to_vec()) {
            if self.is_narrow() {
                part = module.compute(Op::UConvert, self.stored, list![part]);
            }
            module.state(Section::Code, Op::Store, list![address, part]);
        }
    }

    fn is_narrow(&self) -> bool {
        self.stored.bits() < 32
    }

    fn part_bytes(&self) -> u32 {
        self.stored.bits() / 8
    }

    fn addresses(&self, module: &mut Module, element: Element) -> Vec<Id> {
        let (op, class, base) = match element.flavor {
            Flavor::Vulkan { buffers, .. } => {
                let base = list![self.bind(module, buffers), module.integer(Type::I32, 0)];
                (Op::AccessChain, StorageClass::StorageBuffer, base)
            }
            Flavor::OpenCl => {
                (Op::InBoundsPtrAccessChain, StorageClass::CrossWorkgroup, list![self.parameter])
            }
        };
        let mut indices = vec![self.first_index(module, element)];
        if self.parts.len() == 2 {
            let one = module.integer(element.ty, 1);
            indices.push(module.compute(Op::IAdd, element.ty, list![indices[0], one]));
        }
        let address = |index: Id| {
            let path = base.iter().cloned().chain([index.into()]).collect();
            module.address(op, class, self.stored, path)
        };
        indices.into_iter().map(address).collect()
    }

    /// Where the element's first part is in its buffer, counted in parts.
    fn first_index(&self, module: &mut Module, element: Element) -> Id {
        let Element { flavor, mut index, length, ty } = element;
        if self.parts.len() == 2 {
            index = module.compute(Op::IAdd, ty, list![index, index]);
        }
        let Flavor::Vulkan { buffers: Buffers::Packed, .. } = flavor else { return index };
        let parts_per_block = self.bytes_before * PACKED_MULTIPLE / self.part_bytes() as usize;
        let steps = [
            (Op::IAdd, PACKED_MULTIPLE - 1),
            (Op::UDiv, PACKED_MULTIPLE),
            (Op::IMul, parts_per_block),
        ];
        let start = steps.into_iter().fold(length, |value, (op, number)| {
            let number = module.integer(ty, number);
            module.compute(op, ty, list![value, number])
        });
        module.compute(Op::IAdd, ty, list![start, index])
    }

    /// The variable of its storage buffer. An output may be an input, so all may alias.
    fn bind(&self, module: &mut Module, buffers: Buffers) -> Id {
        let block = self.block_type(module);
        let variable = module.variable(StorageClass::StorageBuffer, block, None);
        let binding = if buffers == Buffers::Packed { 0 } else { self.position };
        module.decorate(list![variable, Decoration::DescriptorSet, 0]);
        module.decorate(list![variable, Decoration::Binding, binding]);
        module.decorate(list![variable, Decoration::Aliased]);
        if self.is_input {
            module.decorate(list![variable, Decoration::NonWritable]);
        }
        variable
    }

    fn block_type(&self, module: &mut Module) -> Id {
        if self.stored == Type::I8 {
            module.require(Capability::StorageBuffer8BitAccess);
            module.require_extension("SPV_KHR_8bit_storage");
        } else if self.stored == Type::I16 {
            module.require(Capability::StorageBuffer16BitAccess);
        }
        let stored = module.ty(self.stored);
        let (array, is_new) = module.intern(Op::TypeRuntimeArray, None, list![stored]);
        if is_new {
            module.decorate(list![array, Decoration::ArrayStride, self.part_bytes()]);
        }
        block_of(module, array)
    }
}

/// The type of an interface block that has one member.
pub(super) fn block_of(module: &mut Module, member: Id) -> Id {
    let (block, is_new) = module.intern(Op::TypeStruct, None, list![member]);
    if is_new {
        module.decorate(list![block, Decoration::Block]);
        let offset = list![block, 0, Decoration::Offset, 0];
        module.state(Section::Decorations, Op::MemberDecorate, offset);
    }
    block
}
