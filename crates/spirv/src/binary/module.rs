//! A module as lists of instructions. Its capabilities follow from what is put into it.

use estrin_ir::{Diagnostic, Scalar, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op,
    MemoryModel, Op, OpenclStd100Op, StorageClass,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Id(pub u32);

macro_rules! operands {
    ($($enumerant:ident)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub(super) enum Operand {
            Id(Id),
            Literal(u32),
            Number(Scalar),
            Text(Box<str>),
            /// An empty set of hints for a function or a branch.
            NoControl,
            DontUnroll,
            $($enumerant($enumerant),)*
        }

        $(impl From<$enumerant> for Operand {
            fn from(value: $enumerant) -> Operand {
                Operand::$enumerant(value)
            }
        })*

        impl Operand {
            /// The number and the name of an operand that is one of a list.
            pub fn enumerant(&self) -> Option<(u32, &dyn std::fmt::Debug)> {
                match self {
                    $(Operand::$enumerant(value) => Some((*value as u32, value)),)*
                    _ => None,
                }
            }
        }
    };
}
operands!(
    AddressingModel BuiltIn Capability Decoration ExecutionMode ExecutionModel GlslStd450Op
    MemoryModel OpenclStd100Op StorageClass
);

impl From<Id> for Operand {
    fn from(id: Id) -> Operand {
        Operand::Id(id)
    }
}

impl From<u32> for Operand {
    fn from(number: u32) -> Operand {
        Operand::Literal(number)
    }
}

impl From<&str> for Operand {
    fn from(text: &str) -> Operand {
        Operand::Text(text.into())
    }
}

pub(super) type Operands = SmallVec<[Operand; 3]>;

/// A list of operands of any kinds.
macro_rules! list {
    ($($operand:expr),*) => {
        <super::module::Operands as FromIterator<super::module::Operand>>::from_iter([
            $($operand.into()),*
        ])
    };
}
pub(super) use list;

pub(super) struct Instruction {
    pub op: Op,
    pub ty: Option<Id>,
    pub result: Option<Id>,
    pub operands: Operands,
}

/// In the order of the binary.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Decorations,
    Globals,
    Code,
}

pub struct Module {
    pub(super) version: (u8, u8),
    sections: [Vec<Instruction>; Section::Code as usize + 1],
    interned: FxHashMap<(Op, Option<Id>, Operands), Id>,
    capabilities: Vec<Capability>,
    last_id: u32,
}

impl Module {
    pub fn needs(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn words(&self) -> Vec<u32> {
        let version = u32::from_be_bytes([0, self.version.0, self.version.1, 0]);
        let mut words = vec![spirv::MAGIC_NUMBER, version, 0, self.bound(), 0];
        for Instruction { op, ty, result, operands } in self.instructions() {
            let start = words.len();
            words.push(*op as u32);
            words.extend(ty.iter().chain(result).map(|id| id.0));
            operands.iter().for_each(|operand| encode(operand, &mut words));
            words[start] |= ((words.len() - start) as u32) << 16;
        }
        words
    }

    /// Each id that is used is defined exactly once. The tests leave the rest to `spirv-val`.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        let mut definitions = vec![0; self.bound() as usize];
        self.instructions()
            .filter_map(|it| it.result)
            .for_each(|Id(id)| definitions[id as usize] += 1);
        let is_wrong = |Id(id): &Id| definitions[*id as usize] != 1;
        for Instruction { op, ty, result, operands } in self.instructions() {
            let ids = operands
                .iter()
                .filter_map(|it| if let Operand::Id(id) = it { Some(id) } else { None });
            if let Some(Id(id)) = ids.chain(ty).chain(result).copied().find(is_wrong) {
                return Err(Diagnostic::new(format!(
                    "%{id} of Op{op:?} is not defined exactly once"
                )));
            }
        }
        Ok(())
    }

    pub(super) fn new(version: (u8, u8)) -> Module {
        let (sections, interned, capabilities) = Default::default();
        Module { version, sections, interned, capabilities, last_id: 0 }
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.sections.iter().flatten()
    }

    pub(super) fn bound(&self) -> u32 {
        self.last_id + 1
    }

    pub(super) fn variable_count(&self) -> usize {
        self.sections[Section::Globals as usize].iter().filter(|it| it.op == Op::Variable).count()
    }

    pub(super) fn new_id(&mut self) -> Id {
        self.last_id += 1;
        Id(self.last_id)
    }

    pub(super) fn section(&mut self, section: Section) -> &mut Vec<Instruction> {
        &mut self.sections[section as usize]
    }

    /// An instruction without a result.
    pub(super) fn state(&mut self, section: Section, op: Op, operands: Operands) {
        self.section(section).push(Instruction { op, ty: None, result: None, operands });
    }

    pub(super) fn define(&mut self, at: Section, op: Op, ty: Option<Id>, operands: Operands) -> Id {
        let id = self.new_id();
        self.section(at).push(Instruction { op, ty, result: Some(id), operands });
        id
    }

    /// Appends to the current function.
    pub(super) fn compute(&mut self, op: Op, ty: Type, operands: Operands) -> Id {
        let ty = self.ty(ty);
        self.define(Section::Code, op, Some(ty), operands)
    }

    pub(super) fn label(&mut self, label: Id) {
        let (ty, result, operands) = (None, Some(label), Operands::new());
        self.section(Section::Code).push(Instruction { op: Op::Label, ty, result, operands });
    }

    pub(super) fn decorate(&mut self, operands: Operands) {
        self.state(Section::Decorations, Op::Decorate, operands);
    }

    pub(super) fn require(&mut self, capability: Capability) {
        if !self.needs(capability) {
            self.capabilities.push(capability);
            self.state(Section::Capabilities, Op::Capability, list![capability]);
        }
    }

    pub(super) fn require_extension(&mut self, name: &str) {
        let operands = list![name];
        if !self.section(Section::Extensions).iter().any(|it| it.operands == operands) {
            self.state(Section::Extensions, Op::Extension, operands);
        }
    }

    /// An import, a type or a constant, made once. Tells whether it is new.
    pub(super) fn intern(&mut self, op: Op, ty: Option<Id>, operands: Operands) -> (Id, bool) {
        let key = (op, ty, operands);
        if let Some(&id) = self.interned.get(&key) {
            return (id, false);
        }
        let section = if op == Op::ExtInstImport { Section::Imports } else { Section::Globals };
        let id = self.define(section, op, ty, key.2.clone());
        self.interned.insert(key, id);
        (id, true)
    }

    pub(super) fn declare(&mut self, op: Op, operands: Operands) -> Id {
        self.intern(op, None, operands).0
    }

    /// What a narrow integer needs depends on the flavour, and is the caller's to require.
    pub(super) fn ty(&mut self, ty: Type) -> Id {
        match ty {
            Type::I64 => self.require(Capability::Int64),
            Type::F64 => self.require(Capability::Float64),
            _ => {}
        }
        match ty {
            Type::I1 => self.declare(Op::TypeBool, list![]),
            Type::Int(bits) => self.declare(Op::TypeInt, list![bits, 0]),
            Type::F32 | Type::F64 => self.declare(Op::TypeFloat, list![ty.bits()]),
            _ => unreachable!("{ty:?} is not legal"),
        }
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(Op::TypePointer, list![class, pointee])
    }

    pub(super) fn variable(&mut self, class: StorageClass, ty: Id, initial: Option<Id>) -> Id {
        let (pointer, mut operands) = (self.pointer(class, ty), list![class]);
        operands.extend(initial.map(Operand::Id));
        self.define(Section::Globals, Op::Variable, Some(pointer), operands)
    }

    /// The address of an element of type `ty`. `path` is the base and then the indices.
    pub(super) fn address(&mut self, op: Op, class: StorageClass, ty: Type, path: Operands) -> Id {
        let ty = self.ty(ty);
        let pointer = self.pointer(class, ty);
        self.define(Section::Code, op, Some(pointer), path)
    }

    pub(super) fn constant(&mut self, constant: Scalar) -> Id {
        let (op, operands) = match (constant.ty, constant.bits) {
            (Type::I1, 0) => (Op::ConstantFalse, list![]),
            (Type::I1, _) => (Op::ConstantTrue, list![]),
            _ => (Op::Constant, list![Operand::Number(constant)]),
        };
        let ty = self.ty(constant.ty);
        self.intern(op, Some(ty), operands).0
    }

    pub(super) fn integer(&mut self, ty: Type, number: usize) -> Id {
        self.constant(Scalar::new(ty, number as u64))
    }
}

fn encode(operand: &Operand, words: &mut Vec<u32>) {
    match *operand {
        Operand::Id(Id(word)) | Operand::Literal(word) => words.push(word),
        Operand::Number(Scalar { ty, bits }) => {
            words.extend(&[bits as u32, (bits >> 32) as u32][..ty.bits() as usize / 32]);
        }
        Operand::Text(ref text) => {
            let mut bytes = text.as_bytes().to_vec();
            bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
            words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        }
        Operand::DontUnroll => words.push(spirv::LoopControl::DONT_UNROLL.bits()),
        _ => words.push(operand.enumerant().map_or(0, |(number, _)| number)),
    }
}
