//! The value of a constant, in the type that holds it on the target.

use estrin_ir::{Attr, AttrData, Dim, Imm, Ir, Op, Resource, Scalar, Type, TypeData};

use super::Missing;
use super::types::{Target, is_array};

/// The most elements that are worth an attribute each; more are kept as bytes.
const MAX_UNPACKED: usize = 1 << 16;

/// The `value` of the `spirv.Constant` that stands for an `arith.constant` or a `complex.constant`.
pub fn convert(
    ir: &mut Ir,
    op: Op,
    target: &Target,
    resources: &[Resource],
) -> Result<Attr, Missing> {
    let ty = ir.ty(ir.result(op));
    let from = ir.part_type(ty).unwrap_or(ir.element_type(ty));
    let (to, converted) = (target.scalar(from)?, target.convert(ir, ty)?);
    let count = ir.element_count(ty).unwrap_or(1);
    let bits = match ir[op].imm {
        Imm::Bits(bits) => Some(vec![bits]),
        Imm::Attr(attr) => read(ir, attr, from, count, resources),
        _ => None,
    };
    let bits = bits.ok_or("its elements must be dense, or all in a resource of this file")?;
    let elements = bits.into_iter().map(|bits| convert_number(Scalar::new(from, bits), to));
    let elements = elements.collect::<Result<Vec<_>, _>>()?;
    let flat =
        TypeData::Tensor { shape: Some([Dim::Fixed(count)].into()), element: to, encoding: None };
    let ty = if is_array(ir, converted) { ir.intern_type(flat) } else { converted };
    Ok(attribute(ir, ty, &elements))
}

/// A number, or the elements of a vector or tensor. Just one is a splat.
pub fn attribute(ir: &mut Ir, ty: Type, elements: &[Scalar]) -> Attr {
    let first = elements[0];
    let is_splat = elements.iter().all(|&element| element == first);
    let elements = if is_splat { &elements[..1] } else { elements };
    let data = if ty == first.ty {
        first.into()
    } else if elements.len() > MAX_UNPACKED {
        let bytes = |element: &Scalar| element.bits.to_le_bytes().into_iter().take(size(first.ty));
        AttrData::Packed { ty, bytes: elements.iter().flat_map(bytes).collect() }
    } else {
        let elements = elements.iter().map(|&element| ir.intern_attr(element.into())).collect();
        AttrData::Dense { ty, elements }
    };
    ir.intern_attr(data)
}

fn size(ty: Type) -> usize {
    ty.bits().div_ceil(8) as usize
}

fn read(ir: &Ir, attr: Attr, of: Type, count: u64, resources: &[Resource]) -> Option<Vec<u64>> {
    let number = |&attr: &Attr| match ir.attr_data(attr) {
        AttrData::Float { bits, .. } => Some(*bits as u64),
        _ => ir.int_value(attr).map(|int| int as u64),
    };
    let unpack = |bytes: &[u8]| {
        let join = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks(size(of)).map(join).collect()
    };
    match ir.attr_data(attr) {
        AttrData::Dense { elements, .. } | AttrData::Array(elements) => {
            elements.iter().map(number).collect()
        }
        AttrData::Packed { bytes, .. } => Some(unpack(bytes)),
        AttrData::Resource { name, .. } => {
            let bytes = Resource::blob(resources, name)?;
            (bytes.len() as u64 == count * size(of) as u64).then(|| unpack(&bytes))
        }
        _ => number(&attr).map(|bits| vec![bits]),
    }
}

fn convert_number(number: Scalar, to: Type) -> Result<Scalar, Missing> {
    let value = number.signed();
    if number.ty == to {
        Ok(number)
    } else if let Some(widened) = number.to_f64().and_then(|float| Scalar::from_f64(to, float)) {
        Ok(widened)
    } else if i32::try_from(value).is_ok() || u32::try_from(value).is_ok() {
        Ok(Scalar::new(to, value as u64))
    } else {
        Err(format!("{value} does not fit in {to}, which holds {}", number.ty))
    }
}
