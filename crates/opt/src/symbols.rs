//! The symbols that an op refers to.

use estrin_ir::{Attr, AttrData, Imm, Ir, Op, deeper};

/// Visits each name that the op may refer to and, if `deep`, those of the ops inside it.
pub fn mentioned<'ir>(ir: &'ir Ir, op: Op, deep: bool, visit: &mut impl FnMut(&'ir str)) {
    let mut scan = |op: Op| {
        let details =
            ir[op].details.iter().flat_map(|details| [details.properties, details.attributes]);
        let immediate = if let Imm::Attr(attr) = ir[op].imm { Some(attr) } else { None };
        details.chain([immediate]).flatten().for_each(|attr| in_attribute(ir, attr, visit));
    };
    scan(op);
    ir.regions(op).iter().filter(|_| deep).for_each(|&region| ir.walk(region, &mut scan));
}

fn in_attribute<'ir>(ir: &'ir Ir, attr: Attr, visit: &mut impl FnMut(&'ir str)) {
    let mut descend = |attr| deeper(|| in_attribute(ir, attr, visit));
    match ir.attr_data(attr) {
        AttrData::Array(elements) => elements.iter().copied().for_each(descend),
        AttrData::Dictionary(entries) => entries.iter().map(|entry| entry.1).for_each(descend),
        AttrData::Distinct { attr, .. } | AttrData::Typed { attr, .. } => descend(*attr),
        AttrData::Symbol(path) => path.iter().for_each(|name| visit(name)),
        AttrData::Opaque(text) => text.split('@').skip(1).map(leading_name).for_each(visit),
        _ => {}
    }
}

fn leading_name(text: &str) -> &str {
    let name = match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split(|next: char| !next.is_alphanumeric() && !"_$.".contains(next)).next(),
    };
    name.unwrap_or_default()
}
