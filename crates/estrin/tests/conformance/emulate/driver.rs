//! A C function that calls both entry points of many kernels, on arrays in one arena.

use std::fmt::Write;
use std::ops::Range;

use estrin_ir::Type;

use crate::arrays::{ByteOrder, size};
use crate::subject::{Kernel, scalar_types};

/// What outputs and the gaps between arrays hold at first.
const FILLER: u8 = 0xA5;
const GAP: usize = 128;

#[derive(Default)]
pub struct Driver {
    declarations: String,
    statements: String,
    pub arena: Vec<u8>,
    outputs: Vec<Range<usize>>,
}

/// Where the arguments are, and where the results of `NAME_map` and of `NAME` will be.
pub struct Arrays {
    pub inputs: Vec<Range<usize>>,
    pub map: Vec<Range<usize>>,
    pub scalar: Option<Vec<Range<usize>>>,
}

impl Driver {
    pub fn add(&mut self, symbol: &str, kernel: &Kernel, order: ByteOrder) -> Arrays {
        let contents = order.inputs(kernel);
        let arrays = kernel.signature.inputs.iter().zip(&contents);
        let mut inputs: Vec<_> = arrays.map(|(&ty, bytes)| self.place(ty, bytes)).collect();
        let map = self.reserve(kernel);
        if kernel.runs_in_place() {
            inputs[0] = map[0].clone();
            self.arena[map[0].clone()].copy_from_slice(&contents[0]);
        }
        self.call_map(symbol, kernel, &[&inputs[..], &map].concat());
        let scalar = kernel.reduced_length.is_none().then(|| self.reserve(kernel));
        scalar.iter().for_each(|scalar| self.call_scalar(symbol, kernel, &inputs, scalar));
        Arrays { inputs, map, scalar }
    }

    pub fn source(&self) -> String {
        let Driver { declarations, statements, .. } = self;
        format!(
            "#include <stddef.h>\n#include <stdint.h>\n{declarations}void run_all(char *arena) {{\n{statements}}}\n"
        )
    }

    pub fn wrote_only_outputs(&self, after: &[u8]) -> bool {
        let mut after = after.to_vec();
        self.outputs
            .iter()
            .for_each(|output| after[output.clone()].copy_from_slice(&self.arena[output.clone()]));
        after == self.arena
    }

    /// Aligns the array to one scalar and no more.
    fn place(&mut self, ty: Type, bytes: &[u8]) -> Range<usize> {
        let start = self.arena.len().next_multiple_of(64) + size(scalar_types(&[ty])[0]);
        self.arena.resize(start, FILLER);
        self.arena.extend(bytes.iter().chain(&[FILLER; GAP]));
        start..start + bytes.len()
    }

    fn reserve(&mut self, kernel: &Kernel) -> Vec<Range<usize>> {
        let blank = |(slot, &ty)| {
            let count = if kernel.signature.is_uniform(slot) { 1 } else { kernel.length() };
            self.place(ty, &vec![FILLER; size(ty) * count])
        };
        let outputs: Vec<_> =
            (kernel.signature.inputs.len()..).zip(&kernel.signature.outputs).map(blank).collect();
        self.outputs.extend_from_slice(&outputs);
        outputs
    }

    fn call_map(&mut self, symbol: &str, kernel: &Kernel, arrays: &[Range<usize>]) {
        writeln!(self.declarations, "void {symbol}_map(void *const *, size_t);").unwrap();
        let arrays: Vec<_> =
            arrays.iter().map(|array| format!("arena + {}", array.start)).collect();
        let (arrays, count) = (arrays.join(", "), kernel.length());
        writeln!(self.statements, "{symbol}_map((void *[]){{{arrays}}}, {count});").unwrap();
    }

    fn call_scalar(
        &mut self,
        symbol: &str,
        kernel: &Kernel,
        inputs: &[Range<usize>],
        outputs: &[Range<usize>],
    ) {
        let element = |ty: Type, array: &Range<usize>| {
            let step = if array.len() == size(ty) { 0 } else { size(ty) };
            format!("({} *)(arena + {} + {step} * i)", c_type(ty), array.start)
        };
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (&ty, array) in kernel.signature.inputs.iter().zip(inputs) {
            for part in 0..scalar_types(&[ty]).len() {
                parameters.push(c_type(ty).to_owned());
                arguments.push(format!("({})[{part}]", element(ty, array)));
            }
        }
        let (mut returned, mut assignment) = ("void", String::new());
        for (&ty, array) in kernel.signature.outputs.iter().zip(outputs) {
            if outputs.len() == 1 && !ty.is_complex() {
                (returned, assignment) = (c_type(ty), format!("*{} = ", element(ty, array)));
            } else {
                parameters.push(format!("{} *", c_type(ty)));
                arguments.push(element(ty, array));
            }
        }
        let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
        writeln!(self.declarations, "{returned} {symbol}({parameters});").unwrap();
        let each = format!("for (size_t i = 0; i < {}; i++)", kernel.calls.len());
        writeln!(self.statements, "{each} {assignment}{symbol}({arguments});").unwrap();
    }
}

/// That of a part, for a complex number.
fn c_type(ty: Type) -> &'static str {
    match scalar_types(&[ty])[0] {
        Type::I1 => "_Bool",
        Type::I8 => "int8_t",
        Type::I16 => "int16_t",
        Type::I32 => "int32_t",
        Type::F16 | Type::BF16 => "uint16_t",
        Type::F32 => "float",
        Type::F64 => "double",
        _ => "int64_t",
    }
}
