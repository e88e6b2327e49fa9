//! The type that holds a value of each of MLIR's types on a target.

use estrin_ir::{Dim, Float, Ir, Type, TypeData};

use super::Missing;
use crate::{Capabilities, Environment, Extensions};

/// What may stand in for a type that the target lacks.
#[derive(Clone, Copy, Debug)]
pub struct Emulation {
    /// 32 bits, for an integer or float of at most 16.
    pub narrow_types: bool,
    /// An i8, for the bits of an 8-bit float.
    pub byte_floats: bool,
}

impl Default for Emulation {
    fn default() -> Self {
        Emulation { narrow_types: true, byte_floats: true }
    }
}

#[derive(Clone, Copy)]
pub struct Target {
    pub environment: Environment,
    pub emulation: Emulation,
}

pub const NO_ARRAYS: &str = "a tensor becomes an array, and no instruction computes with those";

/// Whether the conversion of a type is an array.
pub fn is_array(ir: &Ir, converted: Type) -> bool {
    matches!(ir.type_data(converted), Some(TypeData::Opaque(_)))
}

pub fn is_byte_float(ty: Type) -> bool {
    ty.is_float() && ty.bits() == 8
}

impl Target {
    /// The target's own type for a number. That of `index` has 32 bits, as upstream.
    pub fn native(&self, ty: Type) -> Result<Type, Missing> {
        let (capability, name) = match ty {
            Type::I1 | Type::I32 | Type::F32 => return Ok(ty),
            Type::Index => return Ok(Type::I32),
            Type::I8 => (Capabilities::INT8, "Int8"),
            Type::I16 => (Capabilities::INT16, "Int16"),
            Type::I64 => (Capabilities::INT64, "Int64"),
            Type::F16 => (Capabilities::FLOAT16, "Float16"),
            Type::F64 => (Capabilities::FLOAT64, "Float64"),
            Type::BF16 if self.environment.extensions.contains(Extensions::BFLOAT16) => {
                (Capabilities::BFLOAT16, "BFloat16TypeKHR")
            }
            Type::BF16 => return Err("bf16 needs the extension SPV_KHR_bfloat16".into()),
            Type::Int(_) | Type::Float(_) => return Err(format!("it has no type like {ty}")),
            _ => return Err("only numbers, and vectors and tensors of them, are converted".into()),
        };
        match self.environment.capabilities.contains(capability) {
            true => Ok(ty),
            false => Err(format!("{ty} needs the capability {name}")),
        }
    }

    pub fn scalar(&self, ty: Type) -> Result<Type, Missing> {
        let Emulation { narrow_types, byte_floats } = self.emulation;
        self.native(ty).or_else(|missing| match ty {
            Type::Int(2..=16) if narrow_types => Ok(Type::I32),
            Type::Float(Float::F16 | Float::BF16) if narrow_types => Ok(Type::F32),
            _ if is_byte_float(ty) && byte_floats => self.scalar(Type::I8),
            _ => Err(missing),
        })
    }

    pub fn convert(&self, ir: &mut Ir, ty: Type) -> Result<Type, Missing> {
        if let Type::Complex(float) = ty {
            return Ok(vector(ir, 2, self.scalar(Type::Float(float))?));
        }
        let element = self.scalar(ir.element_type(ty))?;
        if ir.element_type(ty) == ty {
            return Ok(element);
        }
        let count = ir.element_count(ty).ok_or("the number of elements must be fixed")?;
        let has_long_vectors = self.environment.capabilities.contains(Capabilities::VECTOR16);
        match (count, ir.is_vector(ty)) {
            (1, _) => Ok(element),
            (2..=0xffff_ffff, false) => {
                Ok(opaque(ir, format!("!spirv.array<{count} x {element}>")))
            }
            (_, false) => Err(format!("an array cannot have {count} elements")),
            _ if ir.shape(ty).is_some_and(|shape| shape.len() > 1) => {
                Err("a vector can have only one dimension".into())
            }
            (8 | 16, _) if !has_long_vectors => {
                Err(format!("a vector of {count} needs the capability Vector16"))
            }
            (2..=4 | 8 | 16, _) => Ok(vector(ir, count, element)),
            _ => Err(format!("a vector cannot have {count} elements")),
        }
    }
}

pub fn vector(ir: &mut Ir, count: u64, element: Type) -> Type {
    ir.intern_type(TypeData::Vector { shape: [Dim::Fixed(count)].into(), element })
}

/// The struct of two scalars or vectors.
pub fn pair(ir: &mut Ir, member: Type) -> Type {
    let member = match ir.element_count(member) {
        Some(count) => format!("vector<{count}x{}>", ir.element_type(member)),
        None => member.to_string(),
    };
    opaque(ir, format!("!spirv.struct<({member}, {member})>"))
}

fn opaque(ir: &mut Ir, text: String) -> Type {
    ir.intern_type(TypeData::Opaque(text.into()))
}
