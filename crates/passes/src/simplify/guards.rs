//! What rules ask of the values that they match.

use estrin_ir::{
    Attr, AttrData, Flags, Float, FloatPredicate, Imm, Opcode, Scalar, Type, Value, Values,
};

use super::context::Context;
use super::ranges::Range;

macro_rules! flags {
    ($($method:ident $flag:ident),*) => {
        impl Context<'_> {$(
            pub fn $method(&self, value: Value) -> bool {
                self.ir().defining_op(value).is_some_and(|op| self.ir()[op].flags.contains(Flags::$flag))
            }
        )*}
    };
}
flags!(reassoc REASSOC, nnan NNAN, ninf NINF, nsz NSZ, arcp ARCP, contract CONTRACT, afn AFN, nsw NSW, nuw NUW);

impl Context<'_> {
    pub fn has_one_use(&self, value: Value) -> bool {
        self.ir().use_count(value) == 1
    }

    pub fn fuses_with(&self, product: Value, sum: Value) -> bool {
        self.contract(sum) && self.contract(product) && self.has_one_use(product)
    }

    pub fn is_result_unused(&self, position: usize) -> bool {
        self.ir()
            .results(self.root)
            .nth(position)
            .is_some_and(|result| self.ir().use_count(result) == 0)
    }

    pub fn element(&self, value: Value) -> Type {
        self.ir().element_type(self.ir().ty(value)).lane()
    }

    pub fn bits(&self, value: Value) -> u32 {
        self.element(value).bits()
    }

    /// Whether `ExtUI` can make the result of a select from its condition, which may be a scalar.
    pub fn widens_to(&self, condition: Value, result: Value) -> bool {
        let is_scalar = |value| self.element(value) == self.ir().ty(value);
        matches!(self.element(result), Type::Int(2..)) && is_scalar(condition) == is_scalar(result)
    }

    /// Whether the value comes from a few constants, by selects that serve nothing else.
    pub fn chooses_constants(&self, value: Value) -> bool {
        let mut pending = Values::from_slice(&[value]);
        for _ in 0..32 {
            let Some(value) = pending.pop() else { return true };
            match self.ir().defining_op(value).map(|op| (self.ir()[op].opcode, op)) {
                Some((Opcode::Const, _)) => {}
                Some((Opcode::Select, op)) if self.has_one_use(value) => {
                    pending.extend_from_slice(&self.ir().operands(op)[1..]);
                }
                _ => return false,
            }
        }
        false
    }

    /// Whether a `TruncF` was given no rounding mode.
    pub fn rounds_by_default(&self, value: Value) -> bool {
        self.ir().defining_op(value).is_some_and(|op| self.ir()[op].imm == Imm::None)
    }

    /// Whether the float type of `wide` holds every number of the type of `narrow`, and is wider.
    pub fn fits_in(&self, narrow: Value, wide: Value) -> bool {
        let standard = |value| {
            use Float::{BF16, F16, F32, F64, F128};
            self.element(value)
                .format()
                .filter(|format| matches!(format, BF16 | F16 | F32 | F64 | F128))
        };
        match (self.element(narrow), standard(narrow), standard(wide)) {
            (Type::Int(bits), _, Some(wide)) => bits <= wide.mantissa_bits() + 1,
            (_, Some(narrow), Some(wide)) => narrow.bits() < wide.bits(),
            _ => false,
        }
    }

    /// Whether the attribute of a `ComplexConst` is exactly `re + im i`.
    pub fn is_complex(&self, constant: Attr, re: f64, im: f64) -> bool {
        let is = |part: &Attr, number| match *self.ir().attr_data(*part) {
            AttrData::Float { ty, bits } => {
                Scalar::from_f64(ty, number).is_some_and(|wanted| bits == wanted.bits.into())
            }
            _ => false,
        };
        matches!(self.ir().attr_data(constant), AttrData::Array(parts) if is(&parts[0], re) && is(&parts[1], im))
    }

    /// The range of one of the root's operands, narrowed by what the root's flags promise.
    pub fn range(&self, operand: Value) -> Range {
        let flags = self.ir()[self.root].flags;
        let mut range = self.ranges.of(operand);
        range.nan &= !flags.contains(Flags::NNAN);
        if flags.contains(Flags::NINF) && !self.is_constant(operand) {
            range.low = range.low.max(f64::MIN).min(range.high);
            range.high = range.high.min(f64::MAX).max(range.low);
        }
        range
    }

    /// The answer of a comparison of two of the root's operands, if it is always the same.
    pub fn decide(&self, predicate: FloatPredicate, x: Value, y: Value) -> Option<bool> {
        self.range(x).compare(predicate, self.range(y), x == y)
    }

    /// The answer of the root's test of its operand's class, if it is always the same.
    pub fn classify(&self, x: Value) -> Option<bool> {
        let range = self.range(x);
        match self.ir()[self.root].opcode {
            Opcode::IsNan => (!range.nan).then_some(false),
            Opcode::IsInf => (!range.may_be_infinite()).then_some(false),
            _ => (!range.nan && !range.may_be_infinite()).then_some(true),
        }
    }
}
