//! Types. Those that a kernel computes with are self-contained; the rest are interned in the [`Ir`].

use crate::{Attr, Ir};

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    F4E2M1FN,
    F6E2M3FN,
    F6E3M2FN,
    F8E3M4,
    F8E4M3,
    F8E4M3B11FNUZ,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    F8E8M0FNU,
    BF16,
    F16,
    TF32,
    F32,
    F64,
    F80,
    F128,
}

impl Float {
    /// Each format with its name in MLIR, its width and the width of its exponent field.
    const ROWS: [(Float, &str, u32, u32); 18] = [
        (Float::F4E2M1FN, "f4E2M1FN", 4, 2),
        (Float::F6E2M3FN, "f6E2M3FN", 6, 2),
        (Float::F6E3M2FN, "f6E3M2FN", 6, 3),
        (Float::F8E3M4, "f8E3M4", 8, 3),
        (Float::F8E4M3, "f8E4M3", 8, 4),
        (Float::F8E4M3B11FNUZ, "f8E4M3B11FNUZ", 8, 4),
        (Float::F8E4M3FN, "f8E4M3FN", 8, 4),
        (Float::F8E4M3FNUZ, "f8E4M3FNUZ", 8, 4),
        (Float::F8E5M2, "f8E5M2", 8, 5),
        (Float::F8E5M2FNUZ, "f8E5M2FNUZ", 8, 5),
        (Float::F8E8M0FNU, "f8E8M0FNU", 8, 8),
        (Float::BF16, "bf16", 16, 8),
        (Float::F16, "f16", 16, 5),
        (Float::TF32, "tf32", 19, 8),
        (Float::F32, "f32", 32, 8),
        (Float::F64, "f64", 64, 11),
        (Float::F80, "f80", 80, 15),
        (Float::F128, "f128", 128, 15),
    ];

    pub fn from_name(name: &str) -> Option<Float> {
        Self::ROWS.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub const fn name(self) -> &'static str {
        Self::ROWS[self as usize].1
    }

    pub const fn bits(self) -> u32 {
        Self::ROWS[self as usize].2
    }

    pub const fn exponent_bits(self) -> u32 {
        Self::ROWS[self as usize].3
    }

    /// The width of the field below the exponent: 23 for f32.
    pub const fn mantissa_bits(self) -> u32 {
        (self.bits() - self.exponent_bits()).saturating_sub(1)
    }

    /// The exponent bias of a format laid out as IEEE 754's are: 127 for f32.
    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }
}

/// What a SIMD register holds. A mask has one truth value for each lane of the given width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    I32,
    I64,
    F32,
    F64,
    M32,
    M64,
}

/// A [`TypeData`] interned in an [`Ir`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A signless integer of this many bits.
    Int(u32),
    /// 64 bits on every target.
    Index,
    Float(Float),
    Complex(Float),
    /// One full SIMD register of the target. Only the vectorizer makes these.
    Simd(Lane),
    Interned(TypeId),
}

impl Type {
    pub const I1: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I16: Type = Type::Int(16);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);
    pub const BF16: Type = Type::Float(Float::BF16);
    pub const F16: Type = Type::Float(Float::F16);
    pub const F32: Type = Type::Float(Float::F32);
    pub const F64: Type = Type::Float(Float::F64);

    /// The width of a number or of one lane; 0 for an interned type.
    pub const fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits,
            Type::Float(float) => float.bits(),
            Type::Complex(float) => 2 * float.bits(),
            Type::Simd(Lane::I32 | Lane::F32 | Lane::M32) => 32,
            Type::Index | Type::Simd(_) => 64,
            Type::Interned(_) => 0,
        }
    }

    /// A signless integer or `index`.
    pub const fn is_int(self) -> bool {
        matches!(self, Type::Int(_) | Type::Index)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Type::Float(_))
    }

    pub const fn is_complex(self) -> bool {
        matches!(self, Type::Complex(_))
    }

    pub const fn is_simd(self) -> bool {
        matches!(self, Type::Simd(_))
    }

    pub const fn is_mask(self) -> bool {
        matches!(self, Type::Simd(Lane::M32 | Lane::M64))
    }

    /// The format of a float, or of the parts of a complex number.
    pub const fn format(self) -> Option<Float> {
        match self {
            Type::Float(float) | Type::Complex(float) => Some(float),
            _ => None,
        }
    }

    /// The type of one lane of a SIMD register; any other type is its own lane.
    pub const fn lane(self) -> Type {
        match self {
            Type::Simd(Lane::I32) => Type::I32,
            Type::Simd(Lane::I64) => Type::I64,
            Type::Simd(Lane::F32) => Type::F32,
            Type::Simd(Lane::F64) => Type::F64,
            Type::Simd(Lane::M32 | Lane::M64) => Type::I1,
            other => other,
        }
    }
}

/// One dimension of a vector or tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    Fixed(u64),
    /// `[4]`: a multiple known only at run time.
    Scalable(u64),
    /// `?`
    Dynamic,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Vector {
        shape: Box<[Dim]>,
        element: Type,
    },
    /// An unranked tensor has no shape.
    Tensor {
        shape: Option<Box<[Dim]>>,
        element: Type,
        encoding: Option<Attr>,
    },
    /// An unranked memref has no shape. The identity layout and the default space are `None`.
    MemRef {
        shape: Option<Box<[Dim]>>,
        element: Type,
        layout: Option<Attr>,
        space: Option<Attr>,
    },
    Function {
        inputs: Box<[Type]>,
        results: Box<[Type]>,
    },
    Tuple(Box<[Type]>),
    /// `si32`
    Signed(u32),
    /// `ui32`
    Unsigned(u32),
    /// A complex number whose parts are integers of this type.
    IntComplex(Type),
    None,
    /// Another dialect's type, as it was written.
    Opaque(Box<str>),
}

impl Ir {
    pub fn intern_type(&mut self, data: TypeData) -> Type {
        Type::Interned(TypeId(self.types.insert_full(data).0 as u32))
    }

    pub fn function_type(&mut self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeData::Function { inputs: inputs.into(), results: results.into() })
    }

    #[inline]
    pub fn type_data(&self, ty: Type) -> Option<&TypeData> {
        match ty {
            Type::Interned(id) => Some(&self.types[id.0 as usize]),
            _ => None,
        }
    }

    /// The element of a vector or tensor; any other type is its own element.
    #[inline]
    pub fn element_type(&self, ty: Type) -> Type {
        match self.type_data(ty) {
            Some(TypeData::Vector { element, .. } | TypeData::Tensor { element, .. }) => *element,
            _ => ty,
        }
    }

    /// The dimensions of a vector or a ranked tensor.
    pub fn shape(&self, ty: Type) -> Option<&[Dim]> {
        match self.type_data(ty)? {
            TypeData::Vector { shape, .. } => Some(shape),
            TypeData::Tensor { shape, .. } => shape.as_deref(),
            _ => None,
        }
    }

    /// How many elements a vector or tensor has, if its shape is fixed and the number fits.
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        self.shape(ty)?.iter().try_fold(1u64, |count, dim| match dim {
            Dim::Fixed(size) => count.checked_mul(*size),
            _ => None,
        })
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), Some(TypeData::Vector { .. }))
    }

    pub fn is_tensor(&self, ty: Type) -> bool {
        matches!(self.type_data(ty), Some(TypeData::Tensor { .. }))
    }

    /// The width of an integer of any signedness, or of `index`.
    pub fn int_width(&self, ty: Type) -> Option<u32> {
        match self.type_data(ty) {
            Some(TypeData::Signed(bits) | TypeData::Unsigned(bits)) => Some(*bits),
            _ => ty.is_int().then(|| ty.bits()),
        }
    }

    /// The type of both parts of a complex number.
    pub fn part_type(&self, ty: Type) -> Option<Type> {
        match (ty, self.type_data(ty)) {
            (Type::Complex(float), _) => Some(Type::Float(float)),
            (_, Some(TypeData::IntComplex(part))) => Some(*part),
            _ => None,
        }
    }

    /// `new` in the shape of `like`. A SIMD register of `i1` is the mask of the same lane width.
    pub fn with_element(&mut self, like: Type, new: Type) -> Type {
        if like.is_simd() && new == Type::I1 {
            return Type::Simd(if like.bits() == 32 { Lane::M32 } else { Lane::M64 });
        }
        let Some(data) = self.type_data(like) else { return new };
        let mut data = data.clone();
        match &mut data {
            TypeData::Vector { element, .. } | TypeData::Tensor { element, .. } => *element = new,
            _ => return new,
        }
        self.intern_type(data)
    }
}
