//! WebAssembly with SIMD128. Locals take the place of registers, and the engine allocates those.
//!
//! A module goes through three steps, each of which gives a value that can be printed and verified:
//! [`Selected::new`], [`Selected::assign_locals`] and [`Assigned::encode`].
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
mod verify;

use std::fmt::{self, Display, Formatter};

use estrin_ir::{Diagnostic, Function, Op};

pub use self::features::features;
use self::locals::{Home, Locals};
use self::row::{ValueType, row};
use crate::lower::{Lowering, Operand, Selector, lower};
use crate::machine::{Body, Constraints, Operation};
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
    const NAMES: &[&str] = ops::NAMES;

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

/// The machine IR of each function, with its name. They share one pool.
pub struct Selected {
    functions: Vec<(String, Body)>,
    pool: Pool,
}

impl Selected {
    /// Instruction selection, for entry points that are legal for [`features()`].
    pub fn new(entries: &[Function]) -> Selected {
        let (mut pool, mut functions) = (Pool::new(false), Vec::new());
        for entry in entries {
            let body;
            (body, pool) = lower(Wasm, entry, pool);
            functions.push((entry.name.clone(), body));
        }
        Selected { functions, pool }
    }

    pub fn assign_locals(self) -> Assigned {
        let locals = self.functions.iter().map(|(_, body)| locals::assign(body)).collect();
        Assigned { selected: self, locals }
    }
}

impl Display for Selected {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.functions.iter().try_for_each(|(name, body)| write!(f, "{name}{body}"))
    }
}

/// Machine IR whose values each have a home.
pub struct Assigned {
    selected: Selected,
    locals: Vec<Locals>,
}

impl Assigned {
    /// It fails if no engine would load the module.
    pub fn encode(self) -> Result<Module, Diagnostic> {
        let Selected { functions, pool } = self.selected;
        check_limit("the module", functions.len() + 2, MAX_EXPORTS, "exports")?;
        let align = |bytes: u32| bytes.next_multiple_of(ALIGNMENT as u32);
        let frame = align(POOL_ADDRESS + pool.bytes().len() as u32);
        let frame_bytes = functions.iter().map(|(_, body)| body.local_bytes).max().unwrap_or(0);
        let funcs = functions.into_iter().zip(self.locals).map(|((name, body), locals)| {
            let func = flatten::flatten(name, &body, locals, frame);
            func.check().map(|()| func)
        });
        let funcs = funcs.collect::<Result<_, _>>()?;
        Ok(Module { funcs, pool, heap_base: align(frame + frame_bytes) })
    }
}

impl Display for Assigned {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.selected.functions.iter().zip(&self.locals).try_for_each(|((name, body), locals)| {
            f.write_str(name)?;
            body.print(f, &|vreg| match locals.homes[vreg] {
                Home::Nowhere => "_".into(),
                Home::Stack => "stack".into(),
                Home::Local(local) => format!("local{local}"),
            })
        })
    }
}

/// Code for the stack machine. It is displayed in the text format.
pub struct Module {
    funcs: Vec<Func>,
    pool: Pool,
    heap_base: u32,
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl Module {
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
