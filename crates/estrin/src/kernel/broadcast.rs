//! NumPy's broadcasting. An input that is not laid out as the result is goes through a small buffer.

use smallvec::SmallVec;

use super::{Engine, Input, Kernel, Output, element_count};
use crate::{Error, counted, listed};

/// Elements in a buffer: few enough that several buffers stay in the first-level cache.
const BLOCK: usize = 512;

/// The shape of the results for these inputs, by NumPy's rules.
pub fn broadcast_shape(inputs: &[Input]) -> Result<Vec<usize>, Error> {
    let mut shape = vec![1; inputs.iter().map(|input| input.shape.len()).max().unwrap_or(0)];
    for input in inputs {
        for (common, &length) in shape.iter_mut().rev().zip(input.shape.iter().rev()) {
            if *common == 1 {
                *common = length;
            } else if length != 1 && length != *common {
                let shapes = listed(inputs.iter().map(|input| shape_text(&input.shape)));
                return Err(Error::new(format!("the shapes {shapes} do not broadcast")).with_help(
                    format!("counted from the last, lengths must be equal or 1, unlike {common} and {length}"),
                ));
            }
        }
    }
    Ok(shape)
}

/// As Python writes a tuple.
pub(crate) fn shape_text(shape: &[usize]) -> String {
    format!("({}{})", listed(shape), if shape.len() == 1 { "," } else { "" })
}

impl Kernel {
    /// Computes every element of `outputs`. The inputs broadcast as in NumPy, and have exactly the
    /// types that the kernel was compiled for.
    pub fn run(&self, inputs: &[Input], outputs: &mut [Output]) -> Result<(), Error> {
        let shape = broadcast_shape(inputs)?;
        let count = self.check(inputs, outputs, &shape)?;
        if count == 0 {
            return Ok(());
        }
        let readers: Vec<Reader> = inputs.iter().map(|input| Reader::new(input, &shape)).collect();
        let length = self.task_length(count);
        let mut chunks: Vec<_> = (outputs.iter_mut())
            .map(|output| output.bytes.chunks_mut(length * output.dtype.size()))
            .collect();
        let tasks = (0..count).step_by(length).map(|start| {
            let outputs: Vec<&mut [u8]> = chunks.iter_mut().flat_map(Iterator::next).collect();
            (start, outputs)
        });
        super::threads::share(self.threads, tasks, |(start, mut outputs)| {
            self.run_task(&readers, &mut outputs, start, length.min(count - start));
        });
        self.health()
    }

    /// Gives the number of elements.
    fn check(&self, inputs: &[Input], outputs: &[Output], shape: &[usize]) -> Result<usize, Error> {
        if (inputs.len(), outputs.len()) != (self.inputs.len(), self.outputs.len()) {
            let wanted =
                [counted(self.inputs.len(), "input"), counted(self.outputs.len(), "output")];
            return Err(Error::new(format!("the kernel takes {} and {}", wanted[0], wanted[1])));
        }
        for ((input, &wanted), name) in inputs.iter().zip(&self.inputs).zip(&self.names) {
            if input.dtype != wanted {
                return Err(Error::new(format!("`{name}` must be {wanted}, not {}", input.dtype)));
            }
        }
        let count = element_count(shape).ok_or_else(|| Error::new("the result is too large"))?;
        for (index, (output, &wanted)) in outputs.iter().zip(&self.outputs).enumerate() {
            if output.dtype != wanted || output.bytes.len() / wanted.size() != count {
                let count = counted(count, "element");
                return Err(Error::new(format!("output {index} must have {count} of {wanted}")));
            }
        }
        Ok(count)
    }

    fn run_task(&self, readers: &[Reader], outputs: &mut [&mut [u8]], start: usize, count: usize) {
        let buffered = match &self.engine {
            Engine::Shader(shader) => shader.capacity(),
            _ => BLOCK,
        };
        let block = if readers.iter().all(Reader::is_direct) { count } else { buffered.min(count) };
        let mut buffers: Vec<Buffer> = readers.iter().map(|reader| reader.buffer(block)).collect();
        for done in (0..count).step_by(block) {
            let length = block.min(count - done);
            let inputs: SmallVec<[&[u8]; 8]> = (readers.iter().zip(&mut buffers))
                .map(|(reader, buffer)| reader.read(start + done, length, buffer))
                .collect();
            let mut rest: SmallVec<[&mut [u8]; 4]> = (outputs.iter_mut().zip(&self.outputs))
                .map(|(bytes, dtype)| &mut bytes[done * dtype.size()..])
                .collect();
            self.map(&inputs, &mut rest, length);
        }
    }
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// In elements.
    stride: usize,
}

/// An input as the result's elements see it.
struct Reader<'a> {
    bytes: &'a [u8],
    size: usize,
    /// The fastest first, and merged wherever they can be. There is at least one.
    axes: Vec<Axis>,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    is_filled: bool,
}

const CACHE_LINE: usize = 64;

impl<'a> Reader<'a> {
    fn new(input: &Input<'a>, shape: &[usize]) -> Reader<'a> {
        let own = &input.shape;
        let stride = |axis: usize| {
            if input.column_major { &own[..axis] } else { &own[axis + 1..] }.iter().product()
        };
        let mut axes: Vec<Axis> = Vec::new();
        for (from_last, &length) in shape.iter().rev().enumerate().filter(|axis| *axis.1 > 1) {
            let axis = own.len().checked_sub(from_last + 1).filter(|&axis| own[axis] > 1);
            let stride = axis.map_or(0, stride);
            match axes.last_mut() {
                Some(inner) if inner.length * inner.stride == stride => inner.length *= length,
                _ => axes.push(Axis { length, stride }),
            }
        }
        if axes.is_empty() {
            axes.push(Axis { length: 1, stride: 1 });
        }
        Reader { bytes: input.bytes, size: input.dtype.size(), axes }
    }

    fn is_direct(&self) -> bool {
        matches!(self.axes[..], [Axis { stride: 1, .. }])
    }

    fn buffer(&self, block: usize) -> Buffer {
        let length = if self.is_direct() { 0 } else { block * self.size + CACHE_LINE };
        Buffer { bytes: vec![0; length], is_filled: false }
    }

    /// The `count` elements from the result's index `start` on.
    fn read<'b>(&'b self, start: usize, count: usize, buffer: &'b mut Buffer) -> &'b [u8] {
        let row = self.axes[0];
        if row.stride == 1 && start % row.length + count <= row.length {
            return &self.bytes[self.position(start) * self.size..];
        }
        let padding = buffer.bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let room = &mut buffer.bytes[padding..][..count * self.size];
        if !buffer.is_filled {
            match self.size {
                1 => self.gather::<1>(start, room),
                2 => self.gather::<2>(start, room),
                4 => self.gather::<4>(start, room),
                8 => self.gather::<8>(start, room),
                _ => self.gather::<16>(start, room),
            }
            buffer.is_filled = matches!(self.axes[..], [Axis { stride: 0, .. }]);
        }
        room
    }

    fn position(&self, mut index: usize) -> usize {
        let offset = |axis: &Axis| {
            let along = index % axis.length;
            index /= axis.length;
            along * axis.stride
        };
        self.axes.iter().map(offset).sum()
    }

    fn gather<const SIZE: usize>(&self, mut start: usize, room: &mut [u8]) {
        let elements = self.bytes.as_chunks::<SIZE>().0;
        let (mut room, row) = (room.as_chunks_mut::<SIZE>().0, self.axes[0]);
        while !room.is_empty() {
            let (run, rest) = room.split_at_mut(room.len().min(row.length - start % row.length));
            let source = &elements[self.position(start)..];
            match row.stride {
                0 => run.fill(source[0]),
                1 => run.copy_from_slice(&source[..run.len()]),
                step => run
                    .iter_mut()
                    .zip(source.iter().step_by(step))
                    .for_each(|(to, from)| *to = *from),
            }
            start += run.len();
            room = rest;
        }
    }
}
