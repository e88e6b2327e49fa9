//! What a row of a fixed-width op table says: its bits, and how it is written.

use estrin_ir::Type;

use crate::machine::{Constraints, FLAGS, MachineOp};

/// Where a family of instructions has its fields. Registers are numbered from the result on.
#[derive(Debug)]
pub struct Format {
    /// `{x0}` is the first register, named as `Risc::register_name` names an `x`; `{i}` is the
    /// immediate, `{c}` the immediate as a condition, and `{l}` the target of a branch.
    pub syntax: &'static str,
    /// For each register, a bit at the bottom of each field that holds it.
    pub fields: &'static [u32],
    /// The bits of the immediate, or `None` if it does not fit. The flag says that the type is wide.
    pub immediate: fn(i64, bool) -> Option<u32>,
}

impl Format {
    pub const fn registers(syntax: &'static str, fields: &'static [u32]) -> Format {
        Format { syntax, fields, immediate: |_, _| Some(0) }
    }
}

/// The low `bits` of `value`, if it fits them as a signed number.
pub fn signed(value: i64, bits: u32) -> Option<u32> {
    (-1 << (bits - 1)..1 << (bits - 1)).contains(&value).then_some(value as u32 & !(!0 << bits))
}

pub fn unsigned(value: i64, bits: u32) -> Option<u32> {
    (0..1 << bits).contains(&value).then_some(value as u32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Compute,
    /// The first operand is overwritten, and is not encoded apart from the result.
    Update,
    /// A load or store. Its last operand is a base, and its immediate an offset of any size.
    Access,
    /// With the row that branches in the opposite case. Its immediate is a distance in bytes.
    Branch(MachineOp),
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// `(a|b)` is `a` for 32 bits and `b` for 64.
    pub name: &'static str,
    pub format: &'static Format,
    /// For 32 and for 64 bits.
    pub bits: [u32; 2],
    pub role: Role,
    pub output: Output,
}

#[derive(Clone, Copy, Debug)]
pub enum Output {
    /// Of the instruction's own type.
    Typed,
    Always(Type),
    Nothing,
}

/// An instruction that is the same for both widths.
pub const fn row(name: &'static str, format: &'static Format, bits: u32) -> Row {
    sized(name, format, bits, bits)
}

pub const fn sized(name: &'static str, format: &'static Format, narrow: u32, wide: u32) -> Row {
    Row { name, format, bits: [narrow, wide], role: Role::Compute, output: Output::Typed }
}

impl Row {
    pub const fn gives(self, ty: Type) -> Row {
        Row { output: Output::Always(ty), ..self }
    }

    pub const fn sets_flags(self) -> Row {
        self.gives(FLAGS)
    }

    pub const fn updates(self) -> Row {
        Row { role: Role::Update, ..self }
    }

    pub const fn loads(self) -> Row {
        Row { role: Role::Access, ..self }
    }

    pub const fn stores(self) -> Row {
        Row { role: Role::Access, output: Output::Nothing, ..self }
    }

    pub const fn opposite_of(self, other: MachineOp) -> Row {
        Row { role: Role::Branch(other), output: Output::Nothing, ..self }
    }

    pub fn fits(&self, immediate: i64, ty: Type) -> bool {
        (self.format.immediate)(immediate, ty.bits() == 64).is_some()
    }

    pub fn mnemonic(&self, wide: bool) -> String {
        let mut pieces = self.name.split(['(', '|', ')']);
        let mut mnemonic = String::new();
        while let Some(plain) = pieces.next() {
            let choices = [pieces.next(), pieces.next()];
            mnemonic.extend([plain, choices[usize::from(wide)].unwrap_or_default()]);
        }
        mnemonic
    }

    pub fn constraints(&self, ty: Type) -> Constraints {
        Constraints {
            result: match self.output {
                Output::Typed => Some(ty),
                Output::Always(ty) => Some(ty),
                Output::Nothing => None,
            },
            tied: u8::from(self.role == Role::Update),
            effect: matches!(self.role, Role::Access | Role::Branch(_)),
            ..Constraints::default()
        }
    }
}
