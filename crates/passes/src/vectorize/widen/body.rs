//! What widening makes: a block of ops from registers to registers.

use estrin_ir::{Builder, Function, Location, Opcode, Region, Signature, Values};

use super::arguments::Chunk;
use super::guards::Guards;
use super::invariants::Invariants;
use crate::vectorize::batch::Batch;
use crate::vectorize::emit::{Emitter, Prologue, Registers};

/// Its ops are in the entry point's `Ir` already, so that the loop moves them and copies nothing.
pub struct Body {
    /// One block, with no terminator. Only `Fetch` ops use its arguments.
    pub region: Region,
    pub prologue: Prologue,
    /// `None` for scalar code.
    pub batch: Option<Batch>,
    /// What each of the block's arguments is.
    pub chunks: Vec<Chunk>,
    /// The registers of each of the function's results.
    pub results: Vec<Registers>,
    /// `None` if the results are always right.
    pub guards: Option<Guards>,
}

impl Body {
    /// A copy that stands by itself, to dump or to verify. It returns the results and then, if it
    /// has guards, whether any has failed. The invariants are its last arguments.
    pub fn extract(&self, out: &Emitter, invariants: Option<&Invariants>) -> Function {
        let entry_point = out.function().clone();
        let (name, signature) = (format!("{}.body", entry_point.name), Signature::default());
        let mut function = Function { name, signature, region: self.region, ..entry_point };
        let (block, ir) = (function.body(), &mut function.ir);
        let failed = self.guards.as_ref().map(|guards| guards.any_failed);
        let returned: Values = self.results.iter().flatten().copied().chain(failed).collect();
        Builder::new(ir, block).terminate(Opcode::Return, &returned);
        ir.ops_mut(block).splice(..0, self.prologue.ops.iter().copied());
        for value in invariants.into_iter().flat_map(Invariants::values) {
            let argument = ir.add_argument(block, ir.ty(value), Location::default());
            ir.replace(value, argument);
        }
        ir.resolve_all_operands(self.region);
        function
    }
}
