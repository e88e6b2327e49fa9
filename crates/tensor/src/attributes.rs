//! The attributes that define an op. Older producers write them among its discardable ones.

use estrin_ir::{Attr, AttrData, Ir, Op};

pub fn attribute(ir: &Ir, op: Op, name: &str) -> Option<Attr> {
    let details = ir[op].details.as_ref()?;
    let entries = [details.properties, details.attributes].map(|it| ir.attr_entries(it));
    entries.into_iter().flatten().find(|entry| *entry.0 == *name).map(|entry| entry.1)
}

pub fn integer(ir: &Ir, op: Op, name: &str) -> Option<i64> {
    ir.int_value(attribute(ir, op, name)?)
}

/// An `array<i64>`, or a dense tensor with one axis.
pub fn integers(ir: &Ir, op: Op, name: &str) -> Option<Vec<i64>> {
    const MOST: u64 = 1 << 10;
    let (elements, count) = match ir.attr_data(attribute(ir, op, name)?) {
        AttrData::DenseArray { elements, .. } => (elements, elements.len()),
        AttrData::Dense { ty, elements } => {
            (elements, ir.element_count(*ty).filter(|&count| count <= MOST)? as usize)
        }
        _ => return None,
    };
    elements.iter().cycle().take(count).map(|&element| ir.int_value(element)).collect()
}

/// The items of an array attribute.
pub fn items(ir: &Ir, attr: Attr) -> Option<&[Attr]> {
    match ir.attr_data(attr) {
        AttrData::Array(items) => Some(items),
        _ => None,
    }
}

/// `LT`, of `#stablehlo<comparison_direction LT>`.
pub fn case<'ir>(ir: &'ir Ir, op: Op, name: &str) -> Option<&'ir str> {
    let AttrData::Opaque(text) = ir.attr_data(attribute(ir, op, name)?) else { return None };
    text.strip_suffix('>')?.split_whitespace().last()
}
