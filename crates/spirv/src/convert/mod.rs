//! Replaces arith, math and complex ops by the spirv dialect's.

use estrin_ir::{Diagnostic, Ir, Region};

use crate::Environment;

/// Converts every arith, math and complex op in `region`, or names one that the target cannot express.
pub fn convert(
    _ir: &mut Ir,
    _region: Region,
    _environment: &Environment,
) -> Result<(), Diagnostic> {
    Err(Diagnostic::new("estrin cannot convert to SPIR-V yet"))
}
