//! The loop of `NAME_map` over the arrays, and its tail.

use estrin_ir::{IntPredicate, Opcode, Type, Value, Values};

use super::arrays::{Array, Arrays, Registers, load};
use super::emit::{Emitter, simd};
use super::widen::{Kernel, Widener};

/// Beyond this many arrays, pointers would not stay in registers, and one index serves them all.
const MAX_BUMPED: usize = 8;

/// About how many ops the loops and the tail take.
const LOOP_OPS: usize = 200;

/// Where the current element of each array is.
pub struct Position<'a> {
    arrays: &'a [Array],
    pointers: Values,
    /// How many elements past `pointers`, unless these move themselves.
    index: Option<Value>,
}

impl<'a> Position<'a> {
    pub fn at(arrays: &'a [Array], bases: &[Value], index: Value) -> Self {
        Position { arrays, pointers: bases.into(), index: Some(index) }
    }

    fn start(out: &mut Emitter, arrays: &'a [Array], bases: &[Value]) -> Self {
        let index = (arrays.len() > MAX_BUMPED).then(|| out.constant(out.pointer, 0));
        Position { arrays, pointers: bases.into(), index }
    }

    /// The same place, as plain pointers into the first `count` arrays.
    pub fn addresses(&self, out: &mut Emitter, count: usize) -> Values {
        (0..count).map(|array| self.address(out, array)).collect()
    }

    pub fn address(&self, out: &mut Emitter, array: usize) -> Value {
        let pointer = self.pointers[array];
        self.index.map_or(pointer, |index| element(out, self.arrays[array].bytes, pointer, index))
    }

    /// The values that a loop must carry.
    fn moving(&mut self) -> &mut [Value] {
        self.index.as_mut().map_or(&mut self.pointers, std::slice::from_mut)
    }

    fn advance(&mut self, out: &mut Emitter, elements: u32) {
        let (arrays, is_indexed) = (self.arrays, self.index.is_some());
        for (value, array) in self.moving().iter_mut().zip(arrays) {
            let step = if is_indexed { elements } else { elements * array.bytes };
            *value = out.by_constant(Opcode::AddI, *value, step.into());
        }
    }
}

/// The address of an element of so many `bytes`.
pub fn element(out: &mut Emitter, bytes: u32, base: Value, index: Value) -> Value {
    let offset = match bytes.ilog2() {
        0 => index,
        shift => out.by_constant(Opcode::ShlI, index, shift.into()),
    };
    out.op(Opcode::AddI, &[base, offset])
}

fn load_base(out: &mut Emitter, array: &Array, args: Value) -> Value {
    load(out, args, out.pointer, out.pointer.bits(), array.position as usize)
}

fn load_bases(out: &mut Emitter, arrays: &[Array], args: Value) -> Values {
    arrays.iter().map(|array| load_base(out, array, args)).collect()
}

/// One element at a time.
pub fn by_elements(kernel: &Kernel, out: &mut Emitter, args: Value, n: Value) {
    let arrays = Arrays::of(kernel.whole().function);
    let has_elements = out.is_nonzero(n);
    let (if_any, _) = out.open(&[]);
    let bases = load_bases(out, &arrays.all, args);
    let mut position = Position::start(out, &arrays.all, &bases);
    let end =
        if position.index.is_some() { n } else { element(out, arrays.all[0].bytes, bases[0], n) };

    let initial = Values::from_slice(position.moving());
    let (body, carried) = out.open_like(&initial);
    position.moving().copy_from_slice(&carried);
    Widener::apply_to_arrays(kernel, out, &arrays, &position);
    position.advance(out, 1);
    let again = out.compare(IntPredicate::Ne, position.moving()[0], end);
    out.close_loop(body, &initial, again, position.moving());
    out.close_if(if_any, has_elements);
}

/// A batch of elements at a time. The one body serves the tail too: an outer loop comes round a
/// second time, with a batch of buffers on the stack in place of the arrays.
pub fn by_batches(kernel: &Kernel, out: &mut Emitter, args: Value, n: Value) {
    let arrays = Arrays::of(kernel.whole().function);
    out.reserve(kernel.emitted_ops() + LOOP_OPS);
    let tail = Tail::new(kernel, out, &arrays, args, n);
    let mut initial = Values::from_slice(&[n, out.constant(out.pointer, 0)]);
    initial.extend(load_bases(out, &arrays.all, args));

    let (pass, carried) = out.open_like(&initial);
    let (count, buffered, bases) = (carried[0], carried[1], &carried[2..]);
    let left = whole_batches(kernel, out, &arrays, bases, count);
    let any_left = out.is_nonzero(left);
    let pass = out.close(pass, Opcode::Condition, &[any_left, left, buffered]);

    let (refill, carried) = out.open_like(&[left, buffered]);
    let mut next = Values::from_slice(&[out.constant(out.pointer, tail.batch.into()), carried[0]]);
    next.extend(tail.fill(out, carried[0]));
    let refill = out.close(refill, Opcode::Yield, &next);

    let buffered = out.builder().control(Opcode::While, &initial, &[pass, refill])[1];
    tail.drain(out, buffered);
}

/// Gives the number of elements that are left over.
fn whole_batches(
    kernel: &Kernel,
    out: &mut Emitter,
    arrays: &Arrays,
    bases: &[Value],
    count: Value,
) -> Value {
    let batch = kernel.batch(out);
    let size = out.constant(out.pointer, batch.into());
    let has_batch = out.compare(IntPredicate::Sge, count, size);
    let (then, _) = out.open(&[]);

    let mut position = Position::start(out, &arrays.all, bases);
    let initial = [&[count], &*position.moving()].concat();
    let (body, carried) = out.open_like(&initial);
    position.moving().copy_from_slice(&carried[1..]);
    Widener::apply_to_arrays(kernel, out, arrays, &position);
    position.advance(out, batch);
    let left = out.op(Opcode::SubI, &[carried[0], size]);
    let again = out.compare(IntPredicate::Sge, left, size);
    let left = out.close_loop(body, &initial, again, &[&[left], &*position.moving()].concat())[0];

    let then = out.close(then, Opcode::Yield, &[left]);
    let b = &mut out.builder();
    let otherwise = b.region(&[], Opcode::Yield, |_, _| Values::from_slice(&[count]));
    b.control(Opcode::If, &[has_batch], &[then, otherwise])[0]
}

/// The buffers through which the last elements pass.
struct Tail<'a> {
    kernel: &'a Kernel<'a>,
    arrays: &'a Arrays,
    args: Value,
    n: Value,
    batch: u32,
    slot: Value,
    /// Where each array's buffer is in the slot.
    offsets: Vec<u32>,
}

impl<'a> Tail<'a> {
    fn new(
        kernel: &'a Kernel,
        out: &mut Emitter,
        arrays: &'a Arrays,
        args: Value,
        n: Value,
    ) -> Self {
        let batch = kernel.batch(out);
        let (mut offsets, mut bytes) = (Vec::new(), 0);
        for array in &arrays.all {
            offsets.push(bytes);
            bytes += (batch * array.bytes).next_multiple_of(out.register_bytes);
        }
        Tail { kernel, arrays, args, n, batch, slot: out.stack_slot(bytes), offsets }
    }

    fn buffers(&self, out: &mut Emitter, offsets: &[u32]) -> Values {
        offsets
            .iter()
            .map(|&offset| out.by_constant(Opcode::AddI, self.slot, offset.into()))
            .collect()
    }

    /// The address in each of `arrays` of its last `count` elements.
    fn last(&self, out: &mut Emitter, arrays: &[Array], count: Value) -> Values {
        let first = out.op(Opcode::SubI, &[self.n, count]);
        let address = |array| {
            let base = load_base(out, array, self.args);
            element(out, array.bytes, base, first)
        };
        arrays.iter().map(address).collect()
    }

    /// Copies the last `count` inputs in, and gives every array's buffer. Spare lanes repeat a real
    /// element, so they run no longer and take no colder a path than it does.
    fn fill(&self, out: &mut Emitter, count: Value) -> Values {
        let (inputs, buffers) = (self.arrays.inputs(), self.buffers(out, &self.offsets));
        let sources = self.last(out, inputs, count);
        for ((array, &source), &buffer) in inputs.iter().zip(&sources).zip(&buffers) {
            let ty = Type::Int(array.ty.bits());
            let registers = self.kernel.registers(ty.bits());
            let pieces = array.load_element(out, source, ty);
            let repeat = |&piece| {
                Registers::from_elem(out.cast(Opcode::Splat, piece, simd(ty, 0)), registers)
            };
            let padding: Vec<Registers> = pieces.iter().map(repeat).collect();
            array.store_lanes(out, buffer, &padding);
        }
        copy(out, inputs, &sources, &buffers, count);
        buffers
    }

    /// Copies the last `count` outputs out.
    fn drain(&self, out: &mut Emitter, count: Value) {
        let outputs = self.arrays.outputs();
        let has_tail = out.is_nonzero(count);
        let (then, _) = out.open(&[]);
        let buffers = self.buffers(out, &self.offsets[self.arrays.input_count..]);
        let targets = self.last(out, outputs, count);
        copy(out, outputs, &buffers, &targets, count);
        out.close_if(then, has_tail);
    }
}

/// Copies `count` elements of each array, at least one.
fn copy(out: &mut Emitter, arrays: &[Array], sources: &[Value], targets: &[Value], count: Value) {
    let zero = out.constant(out.pointer, 0);
    let (body, carried) = out.open_like(&[zero]);
    for ((array, &source), &target) in arrays.iter().zip(sources).zip(targets) {
        let source = element(out, array.bytes, source, carried[0]);
        let pieces = array.load_element(out, source, Type::Int(array.ty.bits()));
        let target = element(out, array.bytes, target, carried[0]);
        array.store_element(out, target, &pieces);
    }
    let next = out.by_constant(Opcode::AddI, carried[0], 1);
    let again = out.compare(IntPredicate::Ne, next, count);
    out.close_loop(body, &[zero], again, &[next]);
}
