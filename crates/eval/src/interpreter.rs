//! Runs a [`Function`] as its kernel would.

use std::sync::atomic::{AtomicBool, Ordering};

use estrin_ir::{Diagnostic, Function, Opcode, Scalar, Type};

use crate::operation::parts;
use crate::tape::{AsCompiled, Compiler, Event, Slot, Tape};
use crate::{Bits, mask};

/// What a legal function finds above a narrow argument, so that relying on those bits shows.
const GARBAGE: Bits = 0xA5A5_A5A5;

/// A function that is ready to run, from any stage before the entry points are made.
#[derive(Clone, Debug)]
pub struct Interpreter {
    tape: Tape,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
}

/// Where the caller keeps one real argument or result.
#[derive(Clone, Copy, Debug)]
struct Port {
    /// Its type in the signature, or that of a part.
    outside: Type,
    /// Its type in the body, which is wider once the function is legal.
    inside: Type,
    array: usize,
    offset: usize,
    stride: usize,
}

impl Port {
    fn all(signature: &[Type], body: impl Iterator<Item = Type>) -> Result<Vec<Port>, Diagnostic> {
        let body: Vec<Type> = body.flat_map(parts).collect();
        let places = signature.iter().enumerate().flat_map(|(array, &ty)| {
            parts(ty)
                .enumerate()
                .map(move |(part, outside)| (array, part, parts(ty).len(), outside))
        });
        let fits = |(.., outside): (_, _, _, Type)| (1..=64).contains(&outside.bits());
        if places.clone().count() != body.len() || !places.clone().all(fits) {
            return Err(Diagnostic::new(
                "arguments and results must be scalars of at most 64 bits",
            ));
        }
        let port = |((array, part, count, outside), inside)| {
            let size = size(outside);
            Port { outside, inside, array, offset: part * size, stride: count * size }
        };
        Ok(places.zip(body).map(port).collect())
    }

    fn bytes(self, index: usize) -> std::ops::Range<usize> {
        let start = index * self.stride + self.offset;
        start..start + size(self.outside)
    }

    /// From the bits of the C type to those that the body sees.
    fn admit(self, bits: Bits) -> Bits {
        match self.inside {
            Type::I1 => (bits != 0).into(),
            inside => (bits | GARBAGE << (8 * size(self.outside))) & mask(inside.bits()),
        }
    }
}

/// The bytes that a scalar takes in an array.
fn size(ty: Type) -> usize {
    ty.bits().div_ceil(8).next_power_of_two() as usize
}

impl Interpreter {
    pub fn new(function: &Function) -> Result<Interpreter, Diagnostic> {
        let Function { ir, signature, .. } = function;
        let tape = tape_of(function)?;
        let mut inputs =
            Port::all(&signature.inputs, function.arguments().iter().map(|&x| ir.ty(x)))?;
        inputs
            .iter_mut()
            .filter(|port| signature.is_uniform(port.array))
            .for_each(|port| port.stride = 0);
        Ok(Interpreter {
            tape,
            inputs,
            outputs: Port::all(&signature.outputs, function.returned().iter().map(|&x| ir.ty(x)))?,
        })
    }

    /// The results for one element, typed as the signature says. A complex number is two scalars.
    ///
    /// # Panics
    /// If the number of arguments is wrong.
    pub fn call(&self, arguments: &[Scalar]) -> Vec<Scalar> {
        assert_eq!(arguments.len(), self.inputs.len(), "the number of arguments");
        let mut slots = self.tape.new_slots(&mut AsCompiled);
        for ((port, &slot), argument) in self.inputs.iter().zip(&self.tape.arguments).zip(arguments)
        {
            slots[slot as usize] = port.admit(argument.bits.into());
        }
        let results = self.run(&mut slots, &AtomicBool::new(false));
        let results = self.outputs.iter().zip(results);
        results
            .map(|(port, &slot)| Scalar::new(port.outside, slots[slot as usize] as u64))
            .collect()
    }

    /// Does what `NAME_map` does, on arrays in the same layout.
    ///
    /// # Panics
    /// If an array is missing, or has fewer than `count` elements. A uniform input needs only one.
    pub fn map(&self, inputs: &[&[u8]], outputs: &mut [&mut [u8]], count: usize) {
        self.map_until(inputs, outputs, count, &AtomicBool::new(false));
    }

    /// As [`Interpreter::map`], where `stop` is the byte of a stoppable function.
    pub fn map_until(
        &self,
        inputs: &[&[u8]],
        outputs: &mut [&mut [u8]],
        count: usize,
        stop: &AtomicBool,
    ) {
        let mut slots = self.tape.new_slots(&mut AsCompiled);
        for index in 0..count {
            for (port, &slot) in self.inputs.iter().zip(&self.tape.arguments) {
                slots[slot as usize] = port.admit(load(&inputs[port.array][port.bytes(index)]));
            }
            let results = self.run(&mut slots, stop);
            for (port, &slot) in self.outputs.iter().zip(results) {
                store(&mut outputs[port.array][port.bytes(index)], slots[slot as usize]);
            }
        }
    }

    /// Gives the slots of the results.
    fn run(&self, slots: &mut [Bits], stop: &AtomicBool) -> &[Slot] {
        let mut position = 0;
        loop {
            let Ok(event) = self.tape.resume(&mut AsCompiled, slots, &mut position);
            match event {
                Event::Return(results) => return results,
                Event::Poll(flag) => slots[*flag as usize] = stop.load(Ordering::Relaxed).into(),
                _ => unreachable!("a `Function` has no {event:?}"),
            }
        }
    }
}

pub fn tape_of(function: &Function) -> Result<Tape, Diagnostic> {
    let mut has_effects = false;
    function.ir.walk(function.region, &mut |op| {
        has_effects |= matches!(function.ir[op].opcode, Opcode::Call | Opcode::VectorPrint);
    });
    if has_effects {
        return Err(Diagnostic::new("a kernel can neither call nor print"));
    }
    Compiler::new(&function.ir).compile(function.region)
}

fn load(bytes: &[u8]) -> Bits {
    let append = |bits: Bits, &byte: &u8| bits << 8 | Bits::from(byte);
    match cfg!(target_endian = "little") {
        true => bytes.iter().rfold(0, append),
        false => bytes.iter().fold(0, append),
    }
}

fn store(bytes: &mut [u8], bits: Bits) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    if cfg!(target_endian = "big") {
        bytes.reverse();
    }
}
