//! Runs a whole module, as `mlir-runner` does.

use std::fmt;
use std::rc::Rc;

use estrin_ir::{AttrData, Diagnostic, Imm, Module, Op};
use rustc_hash::FxHashMap;

use crate::Bits;
use crate::tape::{AsCompiled, Compiler, Event, Piece, Slot, Tape};

/// The most slots that the calls in progress may hold, which ends a runaway recursion.
const LARGEST_STACK: usize = 1 << 23;

/// Interprets the function called `entry`, which takes no arguments. What it prints goes to `out`.
pub fn run_main(module: &Module, entry: &str, out: &mut dyn fmt::Write) -> Result<(), Diagnostic> {
    let ir = &module.ir;
    let mut library = Library::new(module);
    let (main, tape) = library.load(entry)?;
    if !tape.arguments.is_empty() {
        return Err(Diagnostic::at(ir[main].location.span, format!("`@{entry}` takes arguments")));
    }
    let unwritten = |fmt::Error| Diagnostic::new("the output could not be written");
    let mut frame = Frame::new(tape);
    let mut callers: Vec<(Frame, Vec<Slot>)> = Vec::new();
    let mut stack_size = 0;
    loop {
        let Ok(event) = frame.tape.resume(&mut AsCompiled, &mut frame.slots, &mut frame.position);
        match event {
            Event::Print(pieces) => {
                let write = |piece: &Piece| piece.write(&frame.slots, out);
                pieces.iter().try_for_each(write).map_err(unwritten)?;
            }
            Event::Call { source, arguments, results } => {
                let at_call = |error: Diagnostic| Diagnostic {
                    span: error.span.or(Some(ir[*source].location.span)),
                    ..error
                };
                let mut callee = Frame::new(library.callee(*source).map_err(at_call)?);
                stack_size += callee.size();
                if stack_size > LARGEST_STACK {
                    return Err(at_call(Diagnostic::new("calls are nested too deeply")));
                }
                pass(&frame.slots, arguments, &mut callee.slots, &callee.tape.arguments);
                let results = results.clone();
                callers.push((std::mem::replace(&mut frame, callee), results));
            }
            // Nobody stops a script, so its flag stays 0.
            Event::Poll(_) => {}
            Event::Return(returned) => {
                let Some((mut caller, results)) = callers.pop() else { return Ok(()) };
                pass(&frame.slots, returned, &mut caller.slots, &results);
                stack_size -= frame.size();
                frame = caller;
            }
        }
    }
}

struct Frame {
    tape: Rc<Tape>,
    slots: Vec<Bits>,
    position: usize,
}

impl Frame {
    fn new(tape: Rc<Tape>) -> Frame {
        Frame { slots: tape.new_slots(&mut AsCompiled), tape, position: 0 }
    }

    /// In slots, with an allowance for its own fields.
    fn size(&self) -> usize {
        self.slots.len() + 8
    }
}

fn pass(from: &[Bits], sources: &[Slot], to: &mut [Bits], targets: &[Slot]) {
    for (&source, &target) in sources.iter().zip(targets) {
        to[target as usize] = from[source as usize];
    }
}

/// A module's functions, each compiled when it is first called.
struct Library<'m> {
    module: &'m Module,
    compiler: Compiler<'m>,
    functions: FxHashMap<&'m str, (Op, Option<Rc<Tape>>)>,
}

impl<'m> Library<'m> {
    fn new(module: &'m Module) -> Self {
        let named = |op| Some((module.ir.symbol_name(op)?, (op, None)));
        let functions = module.functions().filter_map(named).collect();
        Library { module, compiler: Compiler::new(&module.ir), functions }
    }

    fn callee(&mut self, call: Op) -> Result<Rc<Tape>, Diagnostic> {
        let ir = &self.module.ir;
        if let Imm::Attr(symbol) = ir[call].imm
            && let AttrData::Symbol(path) = ir.attr_data(symbol)
        {
            return Ok(self.load(&path.join("::@"))?.1);
        }
        Err(Diagnostic::new("this call names no function"))
    }

    fn load(&mut self, name: &str) -> Result<(Op, Rc<Tape>), Diagnostic> {
        let Some((op, tape)) = self.functions.get_mut(name) else {
            return Err(Diagnostic::new(format!("there is no function `@{name}`")));
        };
        let body = self.module.ir.regions(*op)[0];
        let tape = match tape {
            Some(tape) => tape,
            None if self.module.ir.blocks(body).is_empty() => {
                return Err(Diagnostic::new(format!("`@{name}` has no body")));
            }
            None => tape.insert(self.compiler.compile(body)?.into()),
        };
        Ok((*op, Rc::clone(tape)))
    }
}
