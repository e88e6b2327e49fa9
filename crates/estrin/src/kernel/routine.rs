//! An elementwise function, and its code for each choice of the inputs that are single values.

#![allow(unsafe_code)]

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;

use estrin_eval::Interpreter;
use estrin_formula::DTypeExt;
use estrin_ir::{Def, Function, Opcode, SlotAccess, Type, Value};
use estrin_passes::vectorize::Lengths;

use super::cache::Cache;
use super::lean::{LONG_RUN, Lean};
use super::memory::Executable;
use super::subtrees::{self, Totals};
use super::with_ieee_mode;
use crate::pipeline::{self, timed};
use crate::target::Runtime;
use crate::vulkan::Shader;
use crate::{DType, Error, Options};

#[cfg(test)]
mod tests;

/// What loading and storing an element is counted as, in ops.
pub(super) const MEMORY: usize = 16;

/// A set of inputs. Only the first 64 can be in it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Uniform(u64);

impl Uniform {
    pub fn has(self, input: usize) -> bool {
        input < 64 && self.0 >> input & 1 == 1
    }

    pub fn with(self, input: usize) -> Uniform {
        Uniform(self.0 | 1_u64.unbounded_shl(input as u32))
    }
}

impl FromIterator<bool> for Uniform {
    fn from_iter<Inputs: IntoIterator<Item = bool>>(inputs: Inputs) -> Uniform {
        let members = inputs.into_iter().enumerate().filter(|it| it.1);
        members.fold(Uniform::default(), |set, it| set.with(it.0))
    }
}

pub(super) struct Routine {
    /// Its math is not yet expanded.
    pub function: Function,
    options: Options,
    /// Integers count as signed here, where only sizes matter.
    pub outputs: Vec<DType>,
    /// Roughly the ops for one element, to judge when threads pay.
    pub cost: usize,
    /// The inputs on which the exponent of some power depends.
    exponents: Uniform,
    has_loop: bool,
    lengths: Lengths,
    codes: Cache<Uniform, Code>,
    subtrees: Cache<(Uniform, Totals), Routine>,
}

pub(super) struct Code {
    engine: Engine,
    /// Why it is interpreted although native code was asked for.
    pub warning: Option<String>,
}

enum Engine {
    Compiled(Executable),
    Lean(Box<Lean>),
    /// With the size of an element of each array, and the inputs that are single values.
    Interpreted(Box<Interpreter>, [Vec<usize>; 2], Uniform),
    Shader(Box<Shader>),
}

impl Routine {
    /// An array can hold each of its arguments and results.
    pub fn new(function: Function, options: &Options) -> Routine {
        const TRIPS: usize = 16;
        let (ir, mut ops, mut has_loop, mut exponents) = (&function.ir, MEMORY, false, Vec::new());
        ir.walk(function.region, &mut |op| {
            ops += if ir.regions(op).is_empty() { estrin_plan::cost(ir, op) as usize } else { 1 };
            has_loop |= matches!(ir[op].opcode, Opcode::While | Opcode::For);
            if matches!(ir[op].opcode, Opcode::PowF | Opcode::ComplexPow) {
                exponents.push(ir.operands(op)[1]);
            }
        });
        let exponents = inputs_behind(&function, exponents);
        let slowness = if options.target.runtime() == Runtime::Interpreter { 100 } else { 1 };
        let cost = ops * slowness * if has_loop { TRIPS } else { 1 };
        let outputs = dtypes(&function.signature.outputs);
        Routine {
            function,
            options: options.clone(),
            outputs,
            cost,
            exponents,
            has_loop,
            lengths: Lengths::Any,
            codes: Cache::default(),
            subtrees: Cache::default(),
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn is_on_device(&self) -> bool {
        matches!(self.options.target.runtime(), Runtime::Vulkan(_))
    }

    /// Whether an input that stays the same throughout a call may be passed as a single value. A
    /// power takes short cuts with such an exponent, and only a scalar may change its bits so.
    pub fn takes_as_uniform(&self, input: usize, is_scalar: bool) -> bool {
        input < 64 && (is_scalar || !self.exponents.has(input)) && !self.is_on_device()
    }

    pub fn compiled(&self) -> impl Iterator<Item = &Code> {
        self.codes.values().flat_map(|code| code.lean().and_then(Lean::full).or(Some(code)))
    }

    /// For a run of so many elements. It is lean until this run and the earlier ones repay more.
    pub fn code(&self, uniform: Uniform, elements: usize) -> Result<&Code, Error> {
        let code =
            self.codes.get(&uniform, || with_ieee_mode(|| self.compile(uniform, elements)))?;
        code.lean().map_or(Ok(code), |lean| Ok(lean.full_if_repaid(elements)?.unwrap_or(code)))
    }

    /// The code of `subtrees::function`.
    pub fn subtree_code(&self, uniform: Uniform, totals: Totals) -> Result<&Code, Error> {
        let key = (uniform, totals);
        let make = || {
            let function = subtrees::function(&self.function, uniform, &key.1);
            Ok(Routine { lengths: subtrees::LENGTHS, ..Routine::new(function, &self.options) })
        };
        self.subtrees.get(&key, make)?.code(uniform, LONG_RUN)
    }

    fn compile(&self, uniform: Uniform, elements: usize) -> Result<Code, Error> {
        let (mut function, options) = (self.function.clone(), &self.options);
        for input in 0..function.signature.inputs.len() {
            let access =
                if uniform.has(input) { SlotAccess::Uniform } else { SlotAccess::Contiguous };
            function.signature.set_access(input, access);
        }
        function.signature.is_stoppable = !self.is_on_device();
        // With a loop, a few elements may be any amount of work.
        let is_short = elements < LONG_RUN && !self.has_loop;
        if is_short && let Some(lean) = Lean::new(&function, options)? {
            return Ok(Code { engine: Engine::Lean(Box::new(lean)), warning: None });
        }
        Code::full(function, self.lengths, options)
    }
}

/// The inputs on which these values may depend.
fn inputs_behind(function: &Function, mut values: Vec<Value>) -> Uniform {
    let (ir, mut inputs, mut seen) = (&function.ir, Uniform::default(), HashSet::new());
    while let Some(value) = values.pop() {
        match ir.def(value) {
            Def::Argument(block, input) if block == function.body() => {
                inputs = inputs.with(input as usize);
            }
            Def::Result(op, _) if ir.regions(op).is_empty() => {
                values.extend(ir.operands(op).iter().filter(|&&it| seen.insert(it)));
            }
            // What passes through a branch or a loop is not followed.
            _ => return Uniform(u64::MAX),
        }
    }
    inputs
}

#[inline(always)]
pub(super) fn advance(arrays: &mut [*mut u8], steps: &[isize]) {
    for (array, &step) in arrays.iter_mut().zip(steps) {
        *array = array.wrapping_offset(step);
    }
}

/// An array holds each of them.
pub(super) fn dtypes(types: &[Type]) -> Vec<DType> {
    types.iter().map(|&ty| DType::from_ir(ty).expect("an array holds it")).collect()
}

fn load(function: &Function, lengths: Lengths, options: &Options) -> Result<Executable, String> {
    let generator = options.target.generator().map_err(|error| error.message().to_owned())?;
    let code = pipeline::map_code(function.clone(), lengths, generator);
    timed("load", || Executable::new(&code))
        .map_err(|error| format!("the system refused executable memory ({error})"))
}

impl Code {
    /// The best that the target can do for a function whose math is not yet expanded.
    pub fn full(
        mut function: Function,
        lengths: Lengths,
        options: &Options,
    ) -> Result<Code, Error> {
        pipeline::expand(&mut function, options).map_err(Error::without_source)?;
        let [inputs, outputs] =
            [&function.signature.inputs, &function.signature.outputs].map(|types| dtypes(types));
        let cause = match options.target.runtime() {
            Runtime::Vulkan(device) => {
                let shader = Shader::new(function, [&inputs, &outputs], device)?;
                return Ok(Code { engine: Engine::Shader(Box::new(shader)), warning: None });
            }
            Runtime::Interpreter => None,
            _ => match load(&function, lengths, options) {
                Ok(executable) => {
                    return Ok(Code { engine: Engine::Compiled(executable), warning: None });
                }
                Err(cause) => Some(cause),
            },
        };
        let interpreter = Box::new(Interpreter::new(&function).map_err(Error::without_source)?);
        let uniform = (0..inputs.len()).map(|input| function.signature.is_uniform(input)).collect();
        let sizes = [inputs, outputs].map(|dtypes| dtypes.iter().map(|it| it.size()).collect());
        let warning = cause.map(|cause| format!("{cause}, so the much slower interpreter runs"));
        Ok(Code { engine: Engine::Interpreted(interpreter, sizes, uniform), warning })
    }

    pub fn lean(&self) -> Option<&Lean> {
        if let Engine::Lean(lean) = &self.engine { Some(lean) } else { None }
    }

    /// Whether every call so far has written its results. A device can be lost.
    pub fn health(&self) -> Result<(), Error> {
        match &self.engine {
            Engine::Shader(shader) => shader.failure().cloned().map_or(Ok(()), Err),
            _ => Ok(()),
        }
    }

    /// `NAME_map(arrays, count)`.
    ///
    /// # Safety
    ///
    /// `arrays` are the inputs and then the outputs, each with `count` aligned elements of its type,
    /// or one if it is uniform. Nothing else writes to any, or reads an output. An output is the very
    /// array of an input of the same width, or else overlaps no other array. Last comes an
    /// `AtomicBool`, which ends the function's loops early once it is set.
    #[inline(always)]
    pub unsafe fn call(&self, arrays: &[*mut u8], count: usize) -> Result<(), Error> {
        // SAFETY: the caller promises all that either asks.
        unsafe {
            match &self.engine {
                Engine::Compiled(executable) => executable.call(arrays, count),
                Engine::Lean(lean) => return lean.call(arrays, count),
                _ => return self.call_uncompiled(arrays, count),
            }
        }
        Ok(())
    }

    /// A call on each of `rows` stretches of `length`. Each array moves by its step after each.
    ///
    /// # Safety
    ///
    /// As for `call`, for each stretch.
    #[inline]
    pub unsafe fn call_on_rows(
        &self,
        arrays: &mut [*mut u8],
        steps: &[isize],
        [length, rows]: [usize; 2],
    ) -> Result<(), Error> {
        for _ in 0..rows {
            // SAFETY: as the caller promises.
            unsafe { self.call(arrays, length) }?;
            advance(arrays, steps);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `call`.
    unsafe fn call_uncompiled(&self, arrays: &[*mut u8], count: usize) -> Result<(), Error> {
        let (&stop, arrays) = arrays.split_last().expect("the flag is there");
        // SAFETY: as the caller promises.
        let stop = unsafe { AtomicBool::from_ptr(stop.cast()) };
        match &self.engine {
            Engine::Compiled(_) | Engine::Lean(_) => unreachable!("`call` runs it"),
            // SAFETY: as the caller promises.
            Engine::Shader(shader) => unsafe { shader.call(arrays, count) },
            Engine::Interpreted(interpreter, [inputs, outputs], uniform) => {
                // Copies stand for the inputs, since an output may be one of them.
                let copy = |(index, size): (usize, &usize)| {
                    let length = if uniform.has(index) { 1 } else { count };
                    // SAFETY: the array has so many bytes, and nothing writes to them yet.
                    unsafe { std::slice::from_raw_parts(arrays[index], length * size) }.to_vec()
                };
                let borrow = |(&array, size): (&*mut u8, &usize)| {
                    // SAFETY: the array has so many bytes, which no other output overlaps.
                    unsafe { std::slice::from_raw_parts_mut(array, count * size) }
                };
                let copies: Vec<_> = inputs.iter().enumerate().map(copy).collect();
                let inputs: Vec<_> = copies.iter().map(Vec::as_slice).collect();
                let outputs = arrays[inputs.len()..].iter().zip(outputs).map(borrow);
                interpreter.map_until(&inputs, &mut outputs.collect::<Vec<_>>(), count, stop);
            }
        }
        self.health()
    }
}
