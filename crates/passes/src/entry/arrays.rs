//! How a function's arguments and results lie in memory, and the loads and stores that reach them.

use estrin_ir::{Access, Function, Opcode, Type, Value, Values};
use smallvec::SmallVec;

use super::emit::{Emitter, simd};

/// One register for each group of lanes that is computed together.
pub type Registers = SmallVec<[Value; 8]>;

/// The arrays that a function reads, and then those that it writes. Unused inputs are left out.
pub struct Arrays {
    pub all: Vec<Array>,
    pub input_count: usize,
}

pub struct Array {
    /// Its place in `args`.
    pub position: u32,
    /// The size of an element.
    pub bytes: u32,
    /// The function's values that make up an element: two for a complex number, and for an `i64`
    /// that a 32-bit target has split, the low word and the high one.
    pub pieces: SmallVec<[Value; 2]>,
    /// The type of each piece.
    pub ty: Type,
    is_complex: bool,
}

impl Arrays {
    pub fn of(function: &Function) -> Self {
        let Function { ir, signature, .. } = function;
        let mut values = function.arguments().iter().chain(function.returned()).copied().peekable();
        let mut arrays = Arrays { all: Vec::new(), input_count: 0 };
        for (position, element) in (0..).zip(signature.inputs.iter().chain(&signature.outputs)) {
            let ty = ir.ty(*values.peek().expect("the body has a value for each array"));
            let count = if element.is_complex() || element.bits() > ty.bits() { 2 } else { 1 };
            let pieces = values.by_ref().take(count).collect();
            let (bytes, is_complex) = (element.bits().div_ceil(8), element.is_complex());
            let array = Array { position, bytes, pieces, ty, is_complex };
            if array.pieces.iter().any(|&piece| ir.use_count(piece) > 0) {
                arrays.input_count += usize::from((position as usize) < signature.inputs.len());
                arrays.all.push(array);
            }
        }
        arrays
    }

    pub fn inputs(&self) -> &[Array] {
        &self.all[..self.input_count]
    }

    pub fn outputs(&self) -> &[Array] {
        &self.all[self.input_count..]
    }
}

impl Array {
    /// Whether reading it takes one load, and nothing else.
    pub fn is_plain(&self) -> bool {
        self.bytes * 8 == self.ty.bits() && self.pieces.len() == 1
    }

    fn piece_bits(&self) -> u32 {
        self.bytes * 8 / self.pieces.len() as u32
    }

    /// The pieces of the element at `address`, as scalars of type `ty`.
    pub fn load_element(&self, out: &mut Emitter, address: Value, ty: Type) -> Values {
        let row = load_row(out, address, ty, self.piece_bits(), self.pieces.len());
        self.reordered(out, &row)
    }

    /// From the order of the pieces to that of their addresses, or back.
    fn reordered(&self, out: &Emitter, pieces: &[Value]) -> Values {
        let mut pieces = Values::from_slice(pieces);
        if out.big_endian && !self.is_complex {
            pieces.reverse();
        }
        pieces
    }

    pub fn store_element(&self, out: &mut Emitter, address: Value, pieces: &[Value]) {
        store_row(out, address, self.piece_bits(), &self.reordered(out, pieces));
    }

    /// For each piece, `count` registers of the elements from `address` on.
    pub fn load_lanes(&self, out: &mut Emitter, address: Value, count: usize) -> Vec<Registers> {
        let (ty, bits) = (simd(self.ty, 0), self.piece_bits());
        if self.pieces.len() == 1 {
            return vec![load_row(out, address, ty, bits, count)];
        }
        if bits == 16 {
            let words = load_row(out, address, ty, 32, count);
            let high = words.iter().map(|&word| out.by_constant(Opcode::ShrUI, word, 16)).collect();
            return vec![words, high];
        }
        let mut pieces = vec![Registers::new(); 2];
        for index in 0..count {
            let pair = [0, 1].map(|half| load(out, address, ty, bits, 2 * index + half));
            pieces[0].push(out.op(Opcode::EvenLanes, &pair));
            pieces[1].push(out.op(Opcode::OddLanes, &pair));
        }
        pieces
    }

    pub fn store_lanes(&self, out: &mut Emitter, address: Value, pieces: &[Registers]) {
        let bits = self.piece_bits();
        let [real, imaginary] = pieces else { return store_row(out, address, bits, &pieces[0]) };
        for (index, (&real, &imaginary)) in real.iter().zip(imaginary).enumerate() {
            if bits == 16 {
                let high = out.by_constant(Opcode::ShlI, imaginary, 16);
                let word = out.op(Opcode::OrI, &[real, high]);
                store(out, address, 32, index, word);
                continue;
            }
            for (half, zip) in [Opcode::ZipLow, Opcode::ZipHigh].into_iter().enumerate() {
                let zipped = out.op(zip, &[real, imaginary]);
                store(out, address, bits, 2 * index + half, zipped);
            }
        }
    }
}

pub fn load_row(out: &mut Emitter, address: Value, ty: Type, bits: u32, count: usize) -> Registers {
    (0..count).map(|index| load(out, address, ty, bits, index)).collect()
}

pub fn store_row(out: &mut Emitter, address: Value, bits: u32, values: &[Value]) {
    values.iter().enumerate().for_each(|(index, &value)| store(out, address, bits, index, value));
}

/// Entry `index` in a row of scalars or registers of type `ty`, whose lanes take `bits` in memory.
pub fn load(out: &mut Emitter, row: Value, ty: Type, bits: u32, index: usize) -> Value {
    let access = access(out, ty, bits, index);
    out.builder().value(Opcode::Load, access.into(), &[row], ty)
}

pub fn store(out: &mut Emitter, row: Value, bits: u32, index: usize, value: Value) {
    let access = access(out, out.ty(value), bits, index);
    out.builder().typed(Opcode::Store, access.into(), &[row, value], &[]);
}

fn access(out: &Emitter, ty: Type, bits: u32, index: usize) -> Access {
    let lanes = if ty.is_simd() { out.register_bytes * 8 / ty.bits() } else { 1 };
    Access { offset: (index as u32 * lanes * bits / 8) as i32, bits }
}
