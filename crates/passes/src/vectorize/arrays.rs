//! How a function's arguments and results are laid out in arrays. No address appears here.
//!
//! An element is one or two *pieces*, which are values of the function. A *chunk* is what one load
//! or store moves: a scalar, or a register's worth of consecutive memory. The two differ for complex
//! arrays, where the chunks `[re0 im0 re1 im1] [re2 im2 re3 im3]` must be shuffled into the pieces
//! `[re0 re1 re2 re3] [im0 im1 im2 im3]`.

use estrin_ir::{Function, Opcode, Type, Value, Values};
use smallvec::{SmallVec, smallvec};

use super::emit::{Emitter, Registers};

/// The registers of each piece of some elements.
pub type Pieces = SmallVec<[Registers; 2]>;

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
            let is_split = element.is_complex() && !ty.is_complex() || element.bits() > ty.bits();
            let count = if is_split { 2 } else { 1 };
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

    /// Those inputs that are one value for the whole call.
    pub fn uniform_inputs(function: &Function) -> Vec<Array> {
        let Arrays { mut all, input_count } = Arrays::of(function);
        all.truncate(input_count);
        all.retain(|array| function.signature.is_uniform(array.position as usize));
        all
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

    /// The width of a piece in memory.
    pub fn piece_bits(&self) -> u32 {
        self.bytes * 8 / self.pieces.len() as u32
    }

    /// Whether both pieces of an element fit in one 32-bit lane.
    fn shares_lanes(&self) -> bool {
        self.pieces.len() == 2 && self.piece_bits() == 16
    }

    /// The width in memory of one lane of a SIMD chunk.
    pub fn lane_bits(&self) -> u32 {
        if self.shares_lanes() { 32 } else { self.piece_bits() }
    }

    /// How many SIMD chunks hold so many registers of each piece.
    pub fn chunk_count(&self, registers: usize) -> usize {
        if self.shares_lanes() { registers } else { registers * self.pieces.len() }
    }

    /// One element's scalars, from the order of the pieces to that of their addresses, or back.
    pub fn reordered(&self, out: &Emitter, scalars: &[Value]) -> Values {
        let mut scalars = Values::from_slice(scalars);
        if out.big_endian && !self.is_complex {
            scalars.reverse();
        }
        scalars
    }

    /// Makes `count` registers of each piece, asking for each chunk in turn by its index.
    pub fn unpack(
        &self,
        out: &mut Emitter,
        count: usize,
        mut chunk: impl FnMut(&mut Emitter, usize) -> Value,
    ) -> Pieces {
        if self.chunk_count(count) == count {
            let chunks: Registers = (0..count).map(|index| chunk(out, index)).collect();
            if !self.shares_lanes() {
                return smallvec![chunks];
            }
            let high =
                chunks.iter().map(|&both| out.by_constant(Opcode::ShrUI, both, 16)).collect();
            return smallvec![chunks, high];
        }
        let mut pieces: Pieces = smallvec![Registers::new(); 2];
        for index in 0..count {
            let pair = [0, 1].map(|half| chunk(out, 2 * index + half));
            pieces[0].push(out.op(Opcode::EvenLanes, &pair));
            pieces[1].push(out.op(Opcode::OddLanes, &pair));
        }
        pieces
    }

    /// The reverse of `unpack`: hands each chunk in turn to `take`, with its index.
    pub fn pack(
        &self,
        out: &mut Emitter,
        pieces: &[Registers],
        mut take: impl FnMut(&mut Emitter, usize, Value),
    ) {
        let [real, imaginary] = pieces else {
            return (0..).zip(&pieces[0]).for_each(|(index, &chunk)| take(out, index, chunk));
        };
        for (index, (&real, &imaginary)) in real.iter().zip(imaginary).enumerate() {
            if self.shares_lanes() {
                let high = out.by_constant(Opcode::ShlI, imaginary, 16);
                let both = out.op(Opcode::OrI, &[real, high]);
                take(out, index, both);
                continue;
            }
            for (half, zip) in [Opcode::ZipLow, Opcode::ZipHigh].into_iter().enumerate() {
                let zipped = out.op(zip, &[real, imaginary]);
                take(out, 2 * index + half, zipped);
            }
        }
    }
}
