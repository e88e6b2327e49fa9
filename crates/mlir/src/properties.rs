//! The attributes that define a known op, and the part of an `OpData` where each is kept.

use estrin_ir::{
    Attr, AttrData, Flags, FloatPredicate, Imm, IntPredicate, Ir, Op, Opcode, Scalar, Type,
};

use crate::parse::OpState;

#[derive(Clone, Copy, PartialEq)]
pub enum Property {
    Flags(&'static FlagSet),
    Exact,
    Predicate,
    RoundingMode,
    Constant,
    Callee,
    Unsigned,
    /// How a branch's operands divide among its successors, which their arguments tell as well.
    Segments,
    /// Kept in `Details::properties`, unless it is this opaque attribute.
    Defaulted(&'static str),
    /// Kept in `Details::properties`.
    Kept,
}

pub const ROUNDING_MODES: [&str; 5] =
    ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];
pub const NEWLINE: &str = "#vector.punctuation<newline>";

/// The properties that ops of this kind may have.
pub fn of(opcode: Opcode) -> impl Iterator<Item = (&'static str, Property)> {
    use {Opcode::*, Property::Kept};
    let own: &[(&str, Property)] = match opcode {
        Const | ComplexConst => &[("value", Property::Constant)],
        CmpI | CmpF => &[("predicate", Property::Predicate)],
        TruncF | ScalingTruncF => &[("roundingmode", Property::RoundingMode)],
        Module => &[("sym_name", Kept), ("sym_visibility", Kept)],
        Func => &[
            ("sym_name", Kept),
            ("sym_visibility", Kept),
            ("function_type", Kept),
            ("arg_attrs", Kept),
            ("res_attrs", Kept),
            ("no_inline", Kept),
        ],
        Call => &[
            ("callee", Property::Callee),
            ("arg_attrs", Kept),
            ("res_attrs", Kept),
            ("no_inline", Kept),
        ],
        Poison => &[("value", Property::Defaulted("#ub.poison"))],
        For => &[("unsignedCmp", Property::Unsigned)],
        CondBr => &[("operandSegmentSizes", Property::Segments), ("branch_weights", Kept)],
        VectorExtract | VectorInsert => &[("static_position", Kept)],
        VectorPrint => &[("punctuation", Property::Defaulted(NEWLINE)), ("stringLiteral", Kept)],
        _ => &[],
    };
    let flags = [
        ("fastmath", Property::Flags(&FASTMATH), Flags::FAST),
        ("overflowFlags", Property::Flags(&OVERFLOW), Flags::NSW),
        ("isExact", Property::Exact, Flags::EXACT),
    ];
    let carried = flags.into_iter().filter(move |row| opcode.info().flags.contains(row.2));
    own.iter().copied().chain(carried.map(|row| (row.0, row.1)))
}

/// Flags that are spelled together, as `keyword<a, b>` or `#arith.keyword<a, b>`.
#[derive(PartialEq)]
pub struct FlagSet {
    pub keyword: &'static str,
    /// A name may stand for several flags; the first that fits is printed.
    pub names: &'static [&'static [(&'static str, Flags)]],
    pub all: Flags,
    separator: &'static str,
}

pub const FASTMATH: FlagSet = FlagSet {
    keyword: "fastmath",
    names: &[&[("fast", Flags::FAST)], &Flags::FASTMATH_NAMES],
    all: Flags::FAST,
    separator: ",",
};

pub const OVERFLOW: FlagSet = FlagSet {
    keyword: "overflow",
    names: &[&[("nsw", Flags::NSW), ("nuw", Flags::NUW)]],
    all: Flags::NSW.union(Flags::NUW),
    separator: ", ",
};

impl FlagSet {
    pub fn rows(&self) -> impl Iterator<Item = (&'static str, Flags)> {
        self.names.iter().copied().flatten().copied()
    }

    pub fn named(&self, name: &str) -> Option<Flags> {
        self.rows().chain([("none", Flags::empty())]).find(|row| row.0 == name).map(|row| row.1)
    }

    pub fn write(&self, mut flags: Flags, out: &mut String) {
        out.extend([self.keyword, "<", if flags.intersects(self.all) { "" } else { "none" }]);
        for (name, named) in self.rows() {
            if flags.contains(named) {
                flags -= named;
                out.extend([name, if flags.intersects(self.all) { self.separator } else { "" }]);
            }
        }
        out.push('>');
    }

    pub fn attr_text(&self, flags: Flags) -> String {
        let mut text = "#arith.".to_owned();
        self.write(flags, &mut text);
        text
    }

    pub fn read_attr(&self, attr: &AttrData) -> Option<Flags> {
        let AttrData::Opaque(text) = attr else { return None };
        let list = text.strip_prefix("#arith.")?.strip_prefix(self.keyword)?.strip_prefix('<')?;
        list.strip_suffix('>')?.split(self.separator).map(|name| self.named(name)).collect()
    }
}

impl Property {
    /// Stores `attr` where it belongs, or gives `None` if this property cannot have that value.
    pub fn store(self, ir: &Ir, state: &mut OpState, name: &str, attr: Attr) -> Option<()> {
        let case =
            |ty| usize::try_from(ir.int_value(attr).filter(|_| ir.attr_type(attr) == ty)?).ok();
        match (self, ir.attr_data(attr)) {
            (Property::Flags(set), data) => {
                state.flags = (state.flags - set.all) | set.read_attr(data)?;
            }
            (Property::Exact, AttrData::Unit) => state.flags |= Flags::EXACT,
            (Property::Predicate, _) => {
                state.imm = *predicates(state.opcode).get(case(Some(Type::I64))?)?;
            }
            (Property::RoundingMode, _) => {
                let mode = case(Some(Type::I32)).filter(|&mode| mode < ROUNDING_MODES.len())?;
                state.imm = Imm::Number(mode as u32);
            }
            (Property::Constant, _) => {
                let bits = constant_bits(ir, attr).filter(|_| state.opcode == Opcode::Const);
                let is_result = ir.attr_type(attr) == state.types.first().copied();
                state.imm = bits.filter(|_| is_result).map_or(Imm::Attr(attr), Imm::Bits);
            }
            (Property::Callee, AttrData::Symbol(path)) if path.len() == 1 => {
                state.imm = attr.into()
            }
            (Property::Unsigned, AttrData::Unit) => state.imm = IntPredicate::Ult.into(),
            (Property::Segments, AttrData::DenseArray { element: Type::I32, elements }) => {
                let size = |&size| usize::try_from(ir.int_value(size)?).ok();
                let sizes: Vec<usize> = elements.iter().map(size).collect::<Option<_>>()?;
                let [1, taken, not_taken] = sizes[..] else { return None };
                (1 + taken + not_taken == state.operands.len()).then_some(())?;
                state.first_successor_operands = Some(taken);
            }
            (Property::Defaulted(default), AttrData::Opaque(text)) if **text == *default => {}
            (Property::Defaulted(_), AttrData::Opaque(_) | AttrData::Typed { .. })
            | (Property::Kept, _) => {
                state.properties.retain(|entry| *entry.0 != *name);
                state.properties.push((name.into(), attr));
            }
            _ => return None,
        }
        Some(())
    }

    /// How `op` spells this property in generic form, if it has it.
    pub fn spell(self, ir: &Ir, op: Op, name: &str) -> Option<Spelling> {
        let data = &ir[op];
        let kept = || {
            let entries = ir.attr_entries(data.details.as_ref()?.properties);
            entries.iter().find(|entry| *entry.0 == *name).map(|entry| Spelling::Attr(entry.1))
        };
        Some(match (self, data.imm) {
            (Property::Flags(set), _)
                if data.flags.intersects(set.all) || has_default(data.opcode) =>
            {
                Spelling::Text(set.attr_text(data.flags))
            }
            (Property::Exact, _) if data.flags.contains(Flags::EXACT) => Spelling::Unit,
            (Property::Predicate, Imm::Int(case)) => {
                Spelling::Text(format!("{} : i64", case as u8))
            }
            (Property::Predicate, Imm::Float(case)) => {
                Spelling::Text(format!("{} : i64", case as u8))
            }
            (Property::RoundingMode, Imm::Number(mode)) => Spelling::Text(format!("{mode} : i32")),
            (Property::Constant, _) => Spelling::Constant(op),
            (Property::Callee, Imm::Attr(callee)) => Spelling::Attr(callee),
            (Property::Unsigned, Imm::Int(IntPredicate::Ult)) => Spelling::Unit,
            (Property::Segments, _) => {
                let [taken, not_taken] = [0, 1].map(|index| ir.successor_operands(op, index).len());
                Spelling::Text(format!("array<i32: 1, {taken}, {not_taken}>"))
            }
            (Property::Defaulted(default), _) => kept().unwrap_or(Spelling::Text(default.into())),
            (Property::Kept, _) => kept()?,
            _ => return None,
        })
    }
}

/// A value in a dictionary that is being printed, which need not be an interned attribute.
pub enum Spelling {
    Attr(Attr),
    Unit,
    Text(String),
    /// The value of this constant op.
    Constant(Op),
}

/// Whether upstream gives the op a flags attribute even when it has no flags.
fn has_default(opcode: Opcode) -> bool {
    use Opcode::*;
    !matches!(opcode, ExtF | TruncF | ScalingExtF | ScalingTruncF | ComplexPowI)
}

/// The predicates of a comparison, in the order of MLIR's numbering.
pub fn predicates(opcode: Opcode) -> smallvec::SmallVec<[Imm; 16]> {
    match opcode {
        Opcode::CmpI => IntPredicate::ALL.iter().map(|&case| case.into()).collect(),
        _ => FloatPredicate::ALL.iter().map(|&case| case.into()).collect(),
    }
}

/// The `Imm::Bits` of a scalar or a splat whose element has at most 64 bits.
fn constant_bits(ir: &Ir, attr: Attr) -> Option<u64> {
    match ir.attr_data(attr) {
        AttrData::Int { ty, words } if ty.is_int() && ty.bits() <= 64 => {
            Some(Scalar::new(*ty, words[0]).bits)
        }
        AttrData::Float { ty, bits } if ty.bits() <= 64 => Some(*bits as u64),
        AttrData::Dense { ty, elements } if elements.len() == 1 && ir.shape(*ty).is_some() => {
            constant_bits(ir, elements[0])
        }
        _ => None,
    }
}
