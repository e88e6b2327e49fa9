//! The call graph, measured before anything is copied so that a refusal is quick.

use estrin_ir::{AttrData, Diagnostic, Imm, Ir, Module, Op, Opcode, Region, deeper};
use rustc_hash::FxHashMap;

/// How many ops the calls of one function may add to it.
pub const MAX_INLINED_OPS: u64 = 200_000;

/// How deeply regions and calls together may nest.
pub const MAX_NESTING: u32 = 2_000;

#[derive(Clone, Copy, Default)]
struct Size {
    written: u64,
    inlined: u64,
    depth: u32,
}

pub(super) struct CallGraph<'module> {
    ir: &'module Ir,
    functions: FxHashMap<&'module str, Op>,
    /// `None` while the function is being measured.
    sizes: FxHashMap<Op, Option<Size>>,
}

impl<'module> CallGraph<'module> {
    /// Checks that every call under `func` can be inlined, within the limits.
    pub(super) fn checked(module: &'module Module, func: Op) -> Result<Self, Diagnostic> {
        let ir = &module.ir;
        let functions = |scope| module.members(scope, Opcode::Func);
        let scope = module.modules().into_iter().find(|&it| functions(it).any(|op| op == func));
        let named =
            functions(scope.unwrap_or(module.top)).filter_map(|op| Some((ir.symbol_name(op)?, op)));
        let mut graph = CallGraph { ir, functions: named.collect(), sizes: FxHashMap::default() };
        graph.measure_function(func, func, 0)?;
        Ok(graph)
    }

    /// The function that was checked, and all that it calls, in no order.
    pub(super) fn reached(&self) -> impl Iterator<Item = Op> {
        self.sizes.keys().copied()
    }

    pub(super) fn callee(&self, call: Op) -> Result<Op, Diagnostic> {
        let path = match self.ir[call].imm {
            Imm::Attr(attr) if let AttrData::Symbol(path) = self.ir.attr_data(attr) => &path[..],
            _ => &[],
        };
        match path {
            [name] if let Some(&callee) = self.functions.get(&**name) => Ok(callee),
            _ => Err(self.error(call, format!("@{} is not in this module", path.join("::@")))),
        }
    }

    fn error(&self, op: Op, message: String) -> Diagnostic {
        Diagnostic::at(self.ir[op].location.span, message)
    }

    fn measure_function(&mut self, func: Op, user: Op, level: u32) -> Result<Size, Diagnostic> {
        let name = self.ir.symbol_name(func).unwrap_or_default();
        match self.sizes.get(&func) {
            Some(&Some(size)) => return Ok(size),
            Some(None) => {
                let error = self.error(user, format!("recursion cannot be compiled: @{name}"));
                return Err(error.with_help("write it as a loop, with `scf.while`"));
            }
            None => {}
        }
        let body = self.ir.regions(func).first().filter(|&&body| !self.ir.blocks(body).is_empty());
        let Some(&body) = body else {
            let error = self.error(user, format!("@{name} has no body"));
            return Err(error.with_help("a kernel calls nothing outside itself"));
        };
        self.sizes.insert(func, None);
        let size = self.measure_region(body, user, level)?;
        self.sizes.insert(func, Some(size));
        Ok(size)
    }

    fn measure_region(
        &mut self,
        region: Region,
        owner: Op,
        level: u32,
    ) -> Result<Size, Diagnostic> {
        let ir = self.ir;
        self.check_depth(owner, level)?;
        let mut size = Size::default();
        for &op in ir.blocks(region).iter().flat_map(|&block| ir.ops(block)) {
            size.written += 1;
            if ir[op].opcode == Opcode::Call {
                let callee = self.callee(op)?;
                let inner = deeper(|| self.measure_function(callee, op, level + 1))?;
                size.inlined += inner.written + inner.inlined;
                size.depth = size.depth.max(inner.depth + 1);
                self.check_depth(op, level + size.depth)?;
            }
            for &inner in ir.regions(op) {
                let inner = deeper(|| self.measure_region(inner, op, level + 1))?;
                size.written += inner.written;
                size.inlined += inner.inlined;
                size.depth = size.depth.max(inner.depth + 1);
            }
            if size.inlined > MAX_INLINED_OPS {
                let message = format!("inlining would add more than {MAX_INLINED_OPS} ops");
                return Err(self.error(op, message).with_help("repeat a call in a loop instead"));
            }
        }
        Ok(size)
    }

    fn check_depth(&self, op: Op, depth: u32) -> Result<(), Diagnostic> {
        if depth > MAX_NESTING {
            let message = format!("regions and calls nest more than {MAX_NESTING} deep");
            return Err(self.error(op, message));
        }
        Ok(())
    }
}
