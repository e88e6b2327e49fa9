//! Locations for what the text gave none.

use estrin_ir::{AttrData, Ir, Loc, Location, Module, Op, Span};

/// Gives each op and block argument that has no `loc(...)` its line and column in `file`.
///
/// The module was read from `text`, which begins at the line and column `origin`.
pub fn locate(module: &mut Module, file: &str, text: &str, origin: (u32, u32)) {
    let file = module.ir.string_attr(file);
    let line_ends: Vec<u32> = text.match_indices('\n').map(|(at, _)| at as u32).collect();
    update_locations(&mut module.ir, module.top, |ir, location| {
        let offset = location.span.start;
        let start = match line_ends.partition_point(|&end| end < offset) {
            _ if location.span == Span::default() && origin == (1, 1) => (0, 0),
            0 => (origin.0, origin.1 + offset),
            line => (origin.0 + line as u32, offset - line_ends[line - 1]),
        };
        let here = AttrData::Location(Loc::File { file, start, end: start });
        Location { attr: location.attr.or_else(|| Some(ir.intern_attr(here))), ..location }
    });
}

/// Maps the location of `top`, and of every op and block argument in it.
pub(crate) fn update_locations(
    ir: &mut Ir,
    top: Op,
    mut update: impl FnMut(&mut Ir, Location) -> Location,
) {
    let mut pending = vec![top];
    while let Some(op) = pending.pop() {
        let old = ir[op].location;
        ir[op].location = update(ir, old);
        let blocks: Vec<_> = ir.regions(op).iter().flat_map(|&r| ir.blocks(r)).copied().collect();
        for block in blocks {
            for index in 0..ir.arguments(block).len() {
                let old = ir.argument_locations(block)[index];
                ir.argument_locations_mut(block)[index] = update(ir, old);
            }
            pending.extend(ir.ops(block));
        }
    }
}
