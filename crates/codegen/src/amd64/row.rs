//! What a row of the amd64 op table says. One row serves every width and every encoding scheme.

use estrin_ir::{Lane, Type};

use crate::machine::{Constraints, FLAGS};

/// Which field of the instruction takes each operand. `r` is the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `r, r/m`
    Unary,
    /// `Unary`, but a scalar keeps the upper lanes of another register.
    Merging,
    /// `r, a, r/m`. Without VEX, `r` is `a`.
    Binary,
    /// `r, r/m`, with the opcode continued in the `reg` field. Without VEX, `r` is the operand.
    Extended(u8),
    /// `r/m, a`, where `r/m` is the result.
    Extract,
    /// `a * b + c`. The opcode is that of the 132 order; the encoder picks the order.
    Fused,
    /// Any function of three bits. The encoder picks the order, and sorts the truth table to match.
    Logic,
    /// `r, b, r/m`. Its operands are indices and two tables, and `r` is either of the first two.
    Permute,
    /// `Binary`, with a third operand that selects: a mask, a register in the immediate, or xmm0.
    Blend,
    /// `r {mask}, a, r/m`; the operands are `r` as it was, the two others and the mask.
    Masked,
    /// `a, r/m`
    Compare,
    /// `r/m`, with the opcode continued in the `reg` field.
    CompareExtended(u8),
    /// `r, [base + index + immediate]`; the index is optional.
    Load,
    /// `[base + index + immediate], a`; the operands are `a`, the base and the optional index.
    Store,
    /// `r {mask}, [base + immediate]`; the operands are `r` as it was, the base and the mask.
    MaskedLoad,
    /// `[base + immediate] {mask}, a`; the operands are `a`, the base and the mask.
    MaskedStore,
    /// `r, [base + index * width]`
    Indexed,
    /// `r, a, [base + index * width]`
    InsertIndexed,
    /// `Indexed`, with a vector of indices.
    Gather,
    /// `r, [slot + immediate]`, where the slot is the one to which the operand is spilled.
    Lane,
    /// `Extended`, with the amount moved to `cl`.
    ShiftByCl(u8),
    /// A division in `rdx:rax`, with the result taken from the given register.
    Divide {
        signed: bool,
        from: u8,
    },
    /// `Binary`, with a condition added to the opcode.
    ConditionalMove,
    /// A condition as 0 or 1.
    Set,
    Branch,
}

/// The oldest way to encode a row. Newer ones are used where the level has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// Never with VEX.
    Legacy,
    Sse,
    Vex,
    Evex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// Numbered as VEX does: none, 66, F3, F2.
    Fixed(u8),
    /// ps, pd, ss or sd.
    ByFloat,
    /// ps or pd, for scalars too.
    ByWidth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum W {
    Zero,
    One,
    ByWidth,
    /// The other schemes ignore the bit.
    ByWidthInEvex,
    OneInEvex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Of the instruction's own type.
    Typed,
    Int,
    Vector,
    Mask,
    Flags,
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Without the `v` of VEX. `*` is ps, pd, ss or sd, `#` is d or q, `?` is an FMA's order, `%` is
    /// a condition, and `|` separates the names that different widths and schemes have.
    #[cfg_attr(not(test), expect(dead_code, reason = "a disassembler checks the row by it"))]
    pub name: &'static str,
    pub form: Form,
    pub scheme: Scheme,
    pub prefix: Prefix,
    /// Numbered as VEX does: none, 0F, 0F 38, 0F 3A.
    pub map: u8,
    /// For 32 and for 64 bits.
    pub opcodes: [u8; 2],
    /// Added to the opcode of the scalar variant.
    pub scalar_step: u8,
    pub w: W,
    /// The vector length in bytes, if it is not the function's own.
    pub length: Option<u8>,
    pub immediate_bytes: u8,
    pub output: Output,
    pub commutes: bool,
    /// Its `r/m` operand cannot be in memory.
    pub registers_only: bool,
}

/// `bytes` are the prefix, the escapes and the opcode, as the manuals list them.
const fn row(name: &'static str, form: Form, scheme: Scheme, w: W, bytes: &[u8]) -> Row {
    let (prefix, bytes) = match bytes {
        [0x66, rest @ ..] => (1, rest),
        [0xF3, rest @ ..] => (2, rest),
        [0xF2, rest @ ..] => (3, rest),
        _ => (0, bytes),
    };
    let (map, opcode) = match *bytes {
        [opcode] => (0, opcode),
        [0x0F, opcode] => (1, opcode),
        [0x0F, 0x38, opcode] => (2, opcode),
        [0x0F, 0x3A, opcode] => (3, opcode),
        _ => panic!("not an opcode"),
    };
    let output = match form {
        Form::Compare | Form::CompareExtended(_) => Output::Flags,
        Form::Store | Form::MaskedStore | Form::Branch => Output::Nothing,
        _ => Output::Typed,
    };
    Row {
        name,
        form,
        scheme,
        prefix: Prefix::Fixed(prefix),
        map,
        opcodes: [opcode; 2],
        scalar_step: 0,
        w,
        length: None,
        immediate_bytes: 0,
        output,
        commutes: false,
        registers_only: false,
    }
}

pub const fn legacy(name: &'static str, form: Form, bytes: &[u8]) -> Row {
    row(name, form, Scheme::Legacy, W::ByWidth, bytes)
}

pub const fn sse(name: &'static str, form: Form, bytes: &[u8]) -> Row {
    row(name, form, Scheme::Sse, W::ByWidthInEvex, bytes)
}

pub const fn vex(name: &'static str, form: Form, bytes: &[u8]) -> Row {
    row(name, form, Scheme::Vex, W::ByWidth, bytes)
}

pub const fn evex(name: &'static str, form: Form, bytes: &[u8]) -> Row {
    row(name, form, Scheme::Evex, W::ByWidth, bytes)
}

/// The ps, pd, ss and sd variants.
pub const fn float(name: &'static str, form: Form, opcode: u8) -> Row {
    Row { prefix: Prefix::ByFloat, ..sse(name, form, &[0x0F, opcode]) }
}

/// The ps and pd variants.
pub const fn packed(name: &'static str, form: Form, opcode: u8) -> Row {
    Row { prefix: Prefix::ByWidth, ..sse(name, form, &[0x0F, opcode]) }
}

/// The w variant for sixteen lanes, and the b variant for eight.
pub const fn mask(name: &'static str, form: Form, opcode: u8) -> Row {
    let length = if matches!(form, Form::Binary) { 32 } else { 16 };
    let row = vex(name, form, &[0x0F, opcode]).w(W::Zero).length(length).registers_only();
    Row { prefix: Prefix::ByWidth, ..row }
}

impl Row {
    pub const fn commutes(self) -> Row {
        Row { commutes: true, ..self }
    }

    pub const fn registers_only(self) -> Row {
        Row { registers_only: true, ..self }
    }

    pub const fn imm8(self) -> Row {
        Row { immediate_bytes: 1, ..self }
    }

    pub const fn imm32(self) -> Row {
        Row { immediate_bytes: 4, ..self }
    }

    pub const fn w(self, w: W) -> Row {
        Row { w, ..self }
    }

    pub const fn wide(self, opcode: u8) -> Row {
        Row { opcodes: [self.opcodes[0], opcode], ..self }
    }

    pub const fn scalar_step(self, scalar_step: u8) -> Row {
        Row { scalar_step, ..self }
    }

    pub const fn length(self, bytes: u8) -> Row {
        Row { length: Some(bytes), ..self }
    }

    pub const fn gives(self, output: Output) -> Row {
        Row { output, ..self }
    }

    pub const fn scheme(self, scheme: Scheme) -> Row {
        Row { scheme, ..self }
    }

    /// Whether the variant for `ty` works on one lane.
    pub fn is_scalar(&self, ty: Type) -> bool {
        !ty.is_simd() && (self.prefix == Prefix::ByFloat || self.scalar_step != 0)
    }

    /// `three_operands` says that the level has VEX.
    pub fn constraints(&self, ty: Type, three_operands: bool) -> Constraints {
        let overwrites = self.scheme == Scheme::Legacy || !three_operands;
        let either = |one: u8| if self.commutes { 0b11 } else { one };
        let (tied, memory, address) = match self.form {
            Form::Unary | Form::Merging | Form::CompareExtended(_) => (0, 0b1, 0),
            Form::Binary | Form::Blend | Form::ConditionalMove => {
                (if overwrites { either(0b01) } else { 0 }, either(0b10), 0)
            }
            Form::Extended(_) | Form::ShiftByCl(_) => (u8::from(overwrites), 0, 0),
            Form::Fused | Form::Logic => (0b111, 0b111, 0),
            Form::Masked => (0b001, 0b100, 0),
            Form::Permute => (0b011, 0b100, 0),
            Form::Compare => (0, 0b10, 0),
            Form::Load => (0, 0, 0b01),
            Form::Store | Form::MaskedStore => (0, 0, 0b10),
            Form::MaskedLoad => (0b001, 0, 0b010),
            Form::Lane => (0, 0b1, 0),
            Form::Indexed | Form::InsertIndexed | Form::Gather => (0, 0, 0),
            Form::Extract | Form::Divide { .. } | Form::Set | Form::Branch => (0, 0, 0),
        };
        let gathers = self.form == Form::Gather;
        Constraints {
            result: match self.output {
                Output::Typed => Some(ty),
                Output::Int => Some(Type::I64),
                Output::Vector => Some(Type::Simd(Lane::F32)),
                Output::Mask => Some(Type::Simd(Lane::M32)),
                Output::Flags => Some(FLAGS),
                Output::Nothing => None,
            },
            tied,
            memory: if self.registers_only { 0 } else { memory },
            needs_memory: self.form == Form::Lane,
            address,
            scratch: gathers.then_some(Type::Simd(Lane::M32)),
            early_result: gathers,
            effect: matches!(
                self.form,
                Form::Load | Form::Store | Form::MaskedLoad | Form::MaskedStore | Form::Branch
            ),
            ..Constraints::default()
        }
    }
}
