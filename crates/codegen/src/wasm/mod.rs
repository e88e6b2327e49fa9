//! WebAssembly with SIMD128. Locals take the place of registers, and the engine allocates those.
//!
//! Memory holds the tables of all functions, then one frame that they share, since none calls
//! another, and from `__heap_base` on whatever the host puts there.

mod binary;
mod features;
mod flatten;
mod locals;
mod ops;
mod row;
mod select;
#[cfg(test)]
mod tests;
mod text;

use estrin_ir::{Diagnostic, Function, Op};

pub(crate) use self::features::features;
use self::row::{ValueType, row};
use crate::lower::{Lowering, Operand, Selector, lower};
use crate::machine::{Constraints, Operation};
use crate::pool::{ALIGNMENT, Pool};

/// Above what a null pointer reaches first.
const POOL_ADDRESS: u32 = 1024;
const PAGE_BYTES: u32 = 1 << 16;
const MEMORY_NAME: &str = "memory";
const HEAP_BASE_NAME: &str = "__heap_base";

// The limits of WebAssembly's JavaScript interface, which all engines share.
const MAX_PARAMETERS: usize = 1000;
const MAX_LOCALS: usize = 50_000;
const MAX_BODY_BYTES: usize = 7_654_321;
const MAX_EXPORTS: usize = 100_000;

#[derive(Clone, Copy, Debug)]
struct Wasm;

impl Selector for Wasm {
    fn constraints(self, operation: Operation) -> Constraints {
        row(operation.op).constraints(operation.ty)
    }

    fn select(cx: &mut Lowering<Self>, op: Op) -> Option<Operand> {
        select::select(cx, op)
    }

    fn slot_bytes(self) -> u32 {
        16
    }
}

/// A function as the stack machine runs it.
#[derive(Default)]
struct Func {
    name: String,
    parameters: Vec<ValueType>,
    results: Vec<ValueType>,
    /// Those after the parameters.
    locals: Vec<ValueType>,
    code: Vec<Operation>,
}

pub(crate) struct Module {
    funcs: Vec<Func>,
    pool: Pool,
    heap_base: u32,
}

impl Module {
    pub(crate) fn new(entries: &[Function]) -> Result<Module, Diagnostic> {
        check_limit("the module", entries.len() + 2, MAX_EXPORTS, "exports")?;
        let (mut pool, mut bodies) = (Pool::new(false), Vec::new());
        for entry in entries {
            let body;
            (body, pool) = lower(Wasm, entry, pool);
            bodies.push(body);
        }
        let align = |bytes: u32| bytes.next_multiple_of(ALIGNMENT as u32);
        let frame = align(POOL_ADDRESS + pool.bytes().len() as u32);
        let frame_bytes = bodies.iter().map(|body| body.local_bytes).max().unwrap_or(0);
        let funcs = entries.iter().zip(&bodies).map(|(entry, body)| {
            let func = flatten::flatten(entry.name.clone(), body, frame);
            func.check().map(|()| func)
        });
        let funcs = funcs.collect::<Result<_, _>>()?;
        Ok(Module { funcs, pool, heap_base: align(frame + frame_bytes) })
    }

    fn pages(&self) -> u32 {
        self.heap_base.div_ceil(PAGE_BYTES)
    }
}

impl Func {
    fn check(&self) -> Result<(), Diagnostic> {
        let name = format!("`{}`", self.name);
        if [MEMORY_NAME, HEAP_BASE_NAME].contains(&self.name.as_str()) {
            return Err(Diagnostic::new(format!(
                "cannot export {name}: every wasm module has one"
            ))
            .with_help("rename the function, or give a prefix such as `--prefix my_`"));
        }
        check_limit(&name, self.parameters.len(), MAX_PARAMETERS, "parameters")?;
        check_limit(&name, self.parameters.len() + self.locals.len(), MAX_LOCALS, "locals")
    }
}

fn check_limit(subject: &str, count: usize, limit: usize, things: &str) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{subject} is too large for wasm: it has {count} {things}"))
        .with_help(format!("engines load at most {limit}")))
}
