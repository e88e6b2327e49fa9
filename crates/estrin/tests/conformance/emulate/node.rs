//! Describes the calls to `runner.mjs`, which makes them.

use std::fs;
use std::ops::Range;
use std::path::Path;

use estrin_ir::Type;

use super::{Pending, command, input, run};
use crate::arrays::size;
use crate::subject::scalar_types;

/// Gives the arena as the calls leave it.
pub fn call_all(
    folder: &Path,
    modules: &[String],
    pending: &[Pending],
    arena: &[u8],
) -> Result<Vec<u8>, String> {
    let describe = |Pending { object, symbol, kernel, arrays }: &Pending| {
        let (module, count, signature) = (&modules[*object], kernel.length(), &kernel.signature);
        let inputs = list(&signature.inputs, &arrays.inputs);
        let map = list(&signature.outputs, &arrays.map);
        let scalar = list(&signature.outputs, arrays.scalar.as_deref().unwrap_or_default());
        format!("call({module:?}, {symbol:?}, {count}, [{inputs}], [{map}], [{scalar}]);\n")
    };
    let calls: String = pending.iter().map(describe).collect();
    let script = format!("{}\n{calls}process.stdout.write(arena);\n", include_str!("runner.mjs"));
    fs::write(folder.join("runner.mjs"), script).unwrap();
    run(command(folder, &["node", "runner.mjs"]).stdin(input(folder, arena)))
}

fn list(types: &[Type], arrays: &[Range<usize>]) -> String {
    let describe = |(&ty, array): (&Type, &Range<usize>)| {
        let parts = scalar_types(&[ty]);
        let view = match parts[0] {
            Type::I1 => "Uint8",
            Type::I8 => "Int8",
            Type::I16 => "Int16",
            Type::I32 => "Int32",
            Type::F16 | Type::BF16 => "Uint16",
            Type::F32 => "Float32",
            Type::F64 => "Float64",
            _ => "BigInt64",
        };
        let (parts, start) = (parts.len(), array.start);
        let step = if array.len() == size(ty) { 0 } else { size(ty) };
        format!("{{ View: {view}Array, parts: {parts}, start: {start}, step: {step} }}, ")
    };
    types.iter().zip(arrays).map(describe).collect()
}
