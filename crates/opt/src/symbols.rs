//! The symbols that an op refers to.

use estrin_ir::{Attr, AttrData, Imm, Ir, Op, Type, TypeData, deeper};

/// Visits each name that the op may refer to and, if `deep`, those of the ops inside it.
pub fn mentioned<'ir>(ir: &'ir Ir, op: Op, deep: bool, visit: &mut impl FnMut(&'ir str)) {
    let mut scan = |op| references(ir, op, &mut |path| path.into_iter().for_each(&mut *visit));
    scan(op);
    ir.regions(op).iter().filter(|_| deep).for_each(|&region| ir.walk(region, &mut scan));
}

/// The names in a reference such as `@outer::@inner`.
pub type Path<'ir> = Vec<&'ir str>;

/// Visits each reference in the op's own attributes and result types.
pub fn references<'ir>(ir: &'ir Ir, op: Op, visit: &mut impl FnMut(Path<'ir>)) {
    let details =
        ir[op].details.iter().flat_map(|details| [details.properties, details.attributes]);
    let immediate = if let Imm::Attr(attr) = ir[op].imm { Some(attr) } else { None };
    details.chain([immediate]).flatten().for_each(|attr| in_attribute(ir, attr, visit));
    ir.results(op).for_each(|result| in_type(ir, ir.ty(result), visit));
}

pub fn in_attribute<'ir>(ir: &'ir Ir, attr: Attr, visit: &mut impl FnMut(Path<'ir>)) {
    let mut descend = |attr| deeper(|| in_attribute(ir, attr, visit));
    match ir.attr_data(attr) {
        AttrData::Array(elements) => elements.iter().copied().for_each(descend),
        AttrData::Dictionary(entries) => entries.iter().map(|entry| entry.1).for_each(descend),
        AttrData::Distinct { attr, .. } | AttrData::Typed { attr, .. } => descend(*attr),
        AttrData::Type(ty) => in_type(ir, *ty, visit),
        AttrData::Symbol(path) => visit(path.iter().map(|name| &**name).collect()),
        AttrData::Opaque(text) => in_text(text, visit),
        _ => {}
    }
}

fn in_type<'ir>(ir: &'ir Ir, ty: Type, visit: &mut impl FnMut(Path<'ir>)) {
    let mut descend = |&ty: &Type| deeper(|| in_type(ir, ty, visit));
    let (element, attrs) = match ir.type_data(ty) {
        Some(TypeData::Tensor { element, encoding, .. }) => (element, [*encoding, None]),
        Some(TypeData::MemRef { element, layout, space, .. }) => (element, [*layout, *space]),
        Some(TypeData::Function { inputs, results }) => {
            return inputs.iter().chain(results).for_each(descend);
        }
        Some(TypeData::Tuple(types)) => return types.iter().for_each(descend),
        Some(TypeData::Opaque(text)) => return in_text(text, visit),
        _ => return,
    };
    descend(element);
    attrs.into_iter().flatten().for_each(|attr| deeper(|| in_attribute(ir, attr, visit)));
}

/// In another dialect's text, whatever looks like a reference is taken for one.
fn in_text<'ir>(text: &'ir str, visit: &mut impl FnMut(Path<'ir>)) {
    let mut path = Path::new();
    for part in text.split('@').skip(1) {
        path.push(leading_name(part));
        if !part.trim_end().ends_with("::") {
            visit(std::mem::take(&mut path));
        }
    }
}

fn leading_name(text: &str) -> &str {
    let name = match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split(|next: char| !next.is_alphanumeric() && !"_$.".contains(next)).next(),
    };
    name.unwrap_or_default()
}
