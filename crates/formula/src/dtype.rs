//! The types of array elements, and NumPy 2's rules for the type in which two of them meet.

use std::fmt;

use estrin_ir::{Float, Type};

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// One byte, true unless it is zero.
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// IEEE 754's binary16.
    F16,
    /// The upper half of an `f32`.
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// Two `f32`s, the real part first.
    C64,
    /// Two `f64`s, the real part first.
    C128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

impl Kind {
    /// A weak value takes the type of any strong one whose rank is at least its own.
    fn rank(self) -> u8 {
        match self {
            Kind::Bool => 0,
            Kind::Signed | Kind::Unsigned => 1,
            Kind::Float => 2,
            Kind::Complex => 3,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Kind::Signed | Kind::Unsigned)
    }

    pub fn is_inexact(self) -> bool {
        matches!(self, Kind::Float | Kind::Complex)
    }
}

/// Each type with its short name, its name in NumPy, its kind and its type in the IR.
const ROWS: [(DType, &str, &str, Kind, Type); 15] = [
    (DType::Bool, "bool", "bool", Kind::Bool, Type::I1),
    (DType::I8, "i8", "int8", Kind::Signed, Type::I8),
    (DType::I16, "i16", "int16", Kind::Signed, Type::I16),
    (DType::I32, "i32", "int32", Kind::Signed, Type::I32),
    (DType::I64, "i64", "int64", Kind::Signed, Type::I64),
    (DType::U8, "u8", "uint8", Kind::Unsigned, Type::I8),
    (DType::U16, "u16", "uint16", Kind::Unsigned, Type::I16),
    (DType::U32, "u32", "uint32", Kind::Unsigned, Type::I32),
    (DType::U64, "u64", "uint64", Kind::Unsigned, Type::I64),
    (DType::F16, "f16", "float16", Kind::Float, Type::F16),
    (DType::BF16, "bf16", "bfloat16", Kind::Float, Type::BF16),
    (DType::F32, "f32", "float32", Kind::Float, Type::F32),
    (DType::F64, "f64", "float64", Kind::Float, Type::F64),
    (DType::C64, "c64", "complex64", Kind::Complex, Type::Complex(Float::F32)),
    (DType::C128, "c128", "complex128", Kind::Complex, Type::Complex(Float::F64)),
];

impl DType {
    /// Every type.
    pub fn all() -> impl Iterator<Item = DType> + Clone {
        ROWS.iter().map(|row| row.0)
    }

    /// By its short name or by NumPy's.
    pub fn from_name(name: &str) -> Option<DType> {
        DType::all().find(|dtype| dtype.name() == name || dtype.numpy_name() == name)
    }

    /// Its short name, such as `f32`, which is also how it displays.
    pub fn name(self) -> &'static str {
        ROWS[self as usize].1
    }

    /// Its name in NumPy, such as `float32`.
    pub fn numpy_name(self) -> &'static str {
        ROWS[self as usize].2
    }

    /// The bytes of one element.
    #[inline]
    pub fn size(self) -> usize {
        self.ir().bits().div_ceil(8) as usize
    }
}

/// What the compiler asks of a type. It is a trait because `DType`'s own methods are estrin's public
/// API, and hidden because rustdoc would list it there all the same.
#[doc(hidden)]
pub trait DTypeExt {
    /// Signless integers count as signed.
    fn from_ir(ty: Type) -> Option<DType>;

    /// The type of this kind that has `size` bytes; f16 rather than bf16.
    fn sized(kind: Kind, size: usize) -> Option<DType>;

    fn kind(self) -> Kind;

    fn ir(self) -> Type;

    /// The type of a complex number's parts; any other type is its own part.
    fn part(self) -> DType;

    /// Whether this is not an integer type, or one that has the value `number`.
    fn holds(self, number: i128) -> bool;

    /// NumPy's "safe" casts, which include those from 64-bit integers to f64.
    fn widens_to(self, to: DType) -> bool;

    /// The smallest type that both widen to.
    fn promote(self, other: DType) -> DType;

    /// The type in which a function such as `exp` takes this one.
    fn inexact(self) -> DType;
}

impl DTypeExt for DType {
    fn from_ir(ty: Type) -> Option<DType> {
        let ty = if ty == Type::Index { Type::I64 } else { ty };
        DType::all().find(|dtype| dtype.ir() == ty)
    }

    fn sized(kind: Kind, size: usize) -> Option<DType> {
        DType::all().find(|dtype| dtype.kind() == kind && dtype.size() == size)
    }

    fn kind(self) -> Kind {
        ROWS[self as usize].3
    }

    #[inline]
    fn ir(self) -> Type {
        ROWS[self as usize].4
    }

    #[inline]
    fn part(self) -> DType {
        match self {
            DType::C64 => DType::F32,
            DType::C128 => DType::F64,
            real => real,
        }
    }

    fn holds(self, number: i128) -> bool {
        let bits = self.ir().bits();
        match self.kind() {
            Kind::Signed => (-1 << (bits - 1)..1 << (bits - 1)).contains(&number),
            Kind::Unsigned => (0..1 << bits).contains(&number),
            _ => true,
        }
    }

    fn widens_to(self, to: DType) -> bool {
        match (self.kind(), to.kind()) {
            _ if self == to => true,
            (Kind::Bool, _) => true,
            (from, kind) if from.rank() > kind.rank() => false,
            (Kind::Signed, Kind::Unsigned) => false,
            (Kind::Float, Kind::Complex) => self.size() <= to.part().size(),
            (from, _) if from.is_integer() && to.part() == DType::F64 => true,
            (Kind::Complex, _) => self.size() < to.size(),
            _ => self.size() < to.part().size(),
        }
    }

    fn promote(self, other: DType) -> DType {
        let holds_both = |&to: &DType| self.widens_to(to) && other.widens_to(to);
        DType::all().filter(holds_both).min_by_key(|to| to.size()).unwrap_or(DType::C128)
    }

    fn inexact(self) -> DType {
        if self.kind().is_inexact() { self } else { self.promote(DType::F16) }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A type, and whether it gives way. A weak value is worked out as bool, i64, f64 or c128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Typing {
    pub dtype: DType,
    pub weak: bool,
}

impl Typing {
    pub const fn strong(dtype: DType) -> Typing {
        Typing { dtype, weak: false }
    }

    pub const fn weak(dtype: DType) -> Typing {
        Typing { dtype, weak: true }
    }

    /// The type in which two values meet.
    pub fn join(self, other: Typing) -> Typing {
        if self.weak == other.weak {
            return Typing { dtype: self.dtype.promote(other.dtype), ..self };
        }
        let (weak, strong) =
            if self.weak { (self.dtype, other.dtype) } else { (other.dtype, self.dtype) };
        Typing::strong(match strong.kind() {
            kind if kind.rank() >= weak.kind().rank() => strong,
            Kind::Float => strong.promote(DType::C64),
            _ => weak,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::DType::*;
    use super::*;

    #[test]
    fn promotion_is_numpys() {
        let rows = [
            (Bool, I8, I8),
            (U8, U8, U8),
            (U8, U16, U16),
            (U8, I8, I16),
            (U32, I8, I64),
            (U64, I8, F64),
            (U8, F16, F16),
            (I16, F16, F32),
            (I32, F32, F64),
            (I8, BF16, BF16),
            (F16, BF16, F32),
            (I16, C64, C64),
            (I32, C64, C128),
            (F64, C64, C128),
        ];
        for (left, right, both) in rows {
            assert_eq!((left.promote(right), right.promote(left)), (both, both), "{left} {right}");
        }
    }

    #[test]
    fn a_weak_value_gives_way_within_its_kind() {
        let rows = [(I64, U8, U8), (I64, Bool, I64), (F64, F16, F16), (F64, I8, F64)];
        for (weak, strong, both) in rows.into_iter().chain([(C128, F16, C64), (C128, I8, C128)]) {
            assert_eq!(Typing::weak(weak).join(Typing::strong(strong)), Typing::strong(both));
        }
    }
}
