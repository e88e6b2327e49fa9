//! A compiled function, and the call that runs it over arrays.

mod array;
mod execute;
mod float_mode;
mod memory;
#[cfg(feature = "ndarray")]
mod ndarray;
mod run;
mod shape;
mod threads;
mod view;
mod walk;

use std::fmt;
use std::num::NonZeroUsize;

use estrin_eval::Interpreter;
use estrin_ir::{Function, Opcode};
use smallvec::SmallVec;

pub use array::{Element, Input, Output};
pub(crate) use float_mode::with_ieee_mode;
pub use run::RunOptions;
pub use shape::broadcast_shape;
pub(crate) use shape::{element_count, shape_text};
pub(crate) use threads::share;

use crate::pipeline::{self, timed};
use crate::program::{Typed, no_array_holds};
use crate::target::Runtime;
use crate::vulkan::Shader;
use crate::{DType, Error, Options, Program};
use memory::Executable;

/// A function compiled for one set of argument types. Any number of threads may run it at once.
pub struct Kernel {
    engine: Engine,
    names: Vec<String>,
    inputs: Vec<DType>,
    outputs: Vec<DType>,
    /// Each weak integer input, with a type that its value must fit.
    narrowed: Vec<(usize, DType)>,
    /// Roughly the ops for one element, to judge when threads pay.
    cost: usize,
    threads: Option<NonZeroUsize>,
    warning: Option<String>,
}

enum Engine {
    Compiled(Executable),
    Interpreted(Box<Interpreter>),
    Shader(Box<Shader>),
}

impl Kernel {
    pub(crate) fn new(program: &Program, typed: Typed, options: &Options) -> Result<Kernel, Error> {
        let Typed { mut function, names, dtypes, narrowed, .. } = typed;
        let Some((inputs, outputs)) = dtypes else {
            let mut types = function.signature.inputs.iter().chain(&function.signature.outputs);
            let odd = types.find(|&&ty| DType::from_ir(ty).is_none());
            return Err(no_array_holds(*odd.expect("some type has no dtype")));
        };
        options.target.check_runs_here()?;
        pipeline::expand(&mut function, options).map_err(|error| program.error(error))?;
        if let Runtime::Vulkan(device) = options.target.runtime() {
            let engine =
                Engine::Shader(Box::new(Shader::new(function, [&inputs, &outputs], device)?));
            // This machine only copies, for one dispatch at a time.
            let (cost, threads, warning) = (1, Some(NonZeroUsize::MIN), None);
            return Ok(Kernel { engine, names, inputs, outputs, narrowed, cost, threads, warning });
        }
        let mut cost = cost(&function);
        let compiled = match options.target.runtime() {
            Runtime::Interpreter => Err(None),
            _ => compile(&function, options).map_err(Some),
        };
        let (engine, warning) = match compiled {
            Ok(executable) => (Engine::Compiled(executable), None),
            Err(cause) => {
                cost *= 100;
                let interpreter =
                    Interpreter::new(&function).map_err(|error| program.error(error))?;
                let warning =
                    cause.map(|cause| format!("{cause}, so the much slower interpreter runs"));
                (Engine::Interpreted(Box::new(interpreter)), warning)
            }
        };
        let threads = options.threads;
        Ok(Kernel { engine, names, inputs, outputs, narrowed, cost, threads, warning })
    }

    /// The type of each argument.
    pub fn inputs(&self) -> &[DType] {
        &self.inputs
    }

    /// The type of each result.
    pub fn outputs(&self) -> &[DType] {
        &self.outputs
    }

    /// Why this kernel is interpreted although native code was asked for: estrin has no back end
    /// for this machine, or the system refused executable memory. Show it to your user.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Whether every call so far has written its results. A device can be lost.
    pub(crate) fn health(&self) -> Result<(), Error> {
        match &self.engine {
            Engine::Shader(shader) => shader.failure().cloned().map_or(Ok(()), Err),
            _ => Ok(()),
        }
    }

    /// `NAME_map(arrays, count)`. Ask [`Kernel::health`] afterwards.
    ///
    /// # Safety
    ///
    /// `arrays` are the inputs and then the outputs, each with `count` aligned elements of its type.
    /// Nothing else writes to any, or reads an output. An output is the very array of an input of
    /// the same width, or else overlaps no other array.
    #[allow(unsafe_code)]
    unsafe fn call(&self, arrays: &[*mut u8], count: usize) {
        match &self.engine {
            // SAFETY: the caller promises all that `NAME_map` asks.
            Engine::Compiled(executable) => unsafe { executable.call(arrays, count) },
            // SAFETY: as above.
            Engine::Shader(shader) => unsafe { shader.call(arrays, count) },
            Engine::Interpreted(interpreter) => {
                // Copies stand for the inputs, since an output may be one of them.
                let copy = |(&array, dtype): (&*mut u8, &DType)| {
                    // SAFETY: the array has so many bytes, and nothing writes to them yet.
                    unsafe { std::slice::from_raw_parts(array, count * dtype.size()) }.to_vec()
                };
                let borrow = |(&array, dtype): (&*mut u8, &DType)| {
                    // SAFETY: the array has so many bytes, which no other output overlaps.
                    unsafe { std::slice::from_raw_parts_mut(array, count * dtype.size()) }
                };
                let copies: Vec<_> = arrays.iter().zip(&self.inputs).map(copy).collect();
                let inputs: Vec<_> = copies.iter().map(Vec::as_slice).collect();
                let outputs = arrays[inputs.len()..].iter().zip(&self.outputs).map(borrow);
                interpreter.map(&inputs, &mut outputs.collect::<Vec<_>>(), count);
            }
        }
    }

    /// Runs `count` elements on this thread.
    #[allow(unsafe_code)]
    pub(crate) fn map(&self, inputs: &[&[u8]], outputs: &mut [&mut [u8]], count: usize) {
        assert_eq!((inputs.len(), outputs.len()), (self.inputs.len(), self.outputs.len()));
        let read = inputs.iter().map(|bytes| (bytes.as_ptr().cast_mut(), bytes.len()));
        let written = outputs.iter_mut().map(|bytes| (bytes.as_mut_ptr(), bytes.len()));
        let check = |((start, length), dtype): ((*mut u8, usize), &DType)| {
            assert!(length / dtype.size() >= count && start.addr() % dtype.part().size() == 0);
            start
        };
        let dtypes = self.inputs.iter().chain(&self.outputs);
        let arrays: SmallVec<[_; 8]> = read.chain(written).zip(dtypes).map(check).collect();
        // SAFETY: lengths and alignments were checked, and the borrows rule out any overlap.
        with_ieee_mode(|| unsafe { self.call(&arrays, count) });
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut kernel = f.debug_struct("Kernel");
        kernel.field("inputs", &self.inputs).field("outputs", &self.outputs).finish_non_exhaustive()
    }
}

fn compile(function: &Function, options: &Options) -> Result<Executable, String> {
    let generator = options.target.jit().map_err(|error| error.message().to_owned())?;
    let code = pipeline::map_code(function.clone(), generator);
    timed("load", || Executable::new(&code))
        .map_err(|error| format!("the system refused executable memory ({error})"))
}

fn cost(function: &Function) -> usize {
    const MEMORY: usize = 16;
    const TRIPS: usize = 16;
    let (ir, mut loops) = (&function.ir, false);
    ir.walk(function.region, &mut |op| {
        loops |= matches!(ir[op].opcode, Opcode::While | Opcode::For)
    });
    (MEMORY + ir.ops(function.body()).len()) * if loops { TRIPS } else { 1 }
}
