//! The slots of `NAME_map`, as the interfaces to other languages see them.

use estrin_formula::{DTypeExt, Kind};
use estrin_ir::Type;

use super::Exported;

pub(super) struct Slot {
    /// That of an argument, or `result 0`.
    pub name: String,
    /// Of a scalar, or of each part of a complex number.
    pub part: Type,
    pub is_complex: bool,
    pub is_unsigned: bool,
    /// Whether it points to one value, and not to `n`.
    pub is_single: bool,
}

impl Exported {
    /// The inputs, and the outputs.
    pub(super) fn slots(&self) -> (Vec<Slot>, Vec<Slot>) {
        let (signature, (inputs, outputs)) = (&self.body.function().signature, &self.dtypes);
        let results = (0..).map(|index| format!("result {index}"));
        let names = self.names.iter().cloned().chain(results);
        let mut dtypes = inputs.iter().chain(outputs);
        let describe = |(slot, (&ty, name)): (usize, (&Type, String))| Slot {
            name,
            part: ty.format().map_or(ty, Type::Float),
            is_complex: ty.is_complex(),
            is_unsigned: dtypes.next().is_some_and(|dtype| dtype.kind() == Kind::Unsigned),
            is_single: signature.is_uniform(slot),
        };
        let types = signature.inputs.iter().chain(&signature.outputs);
        let mut inputs: Vec<Slot> = types.zip(names).enumerate().map(describe).collect();
        let outputs = inputs.split_off(signature.inputs.len());
        (inputs, outputs)
    }
}
