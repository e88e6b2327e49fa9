//! Runs a kernel as a compute shader. Vulkan is loaded when it is first asked for.

#![allow(unsafe_code)]

mod buffer;
mod context;
mod device;
mod instance;
mod lavapipe;
mod pipeline;
mod ring;

use std::ops::Range;
use std::sync::OnceLock;

use ash::vk;
use estrin_ir::Function;
use estrin_spirv::binary::{self, Buffers, Flavor, FloatControls, PACKED_MULTIPLE, WORKGROUP_SIZE};

use crate::pipeline::{legalize_for_spirv, spirv_module, timed};
use crate::{DType, Error};
use context::Context;
use device::Device;
pub(crate) use device::find as find_device;
use pipeline::Pipeline;
use ring::{Ring, SLOTS};

/// The inputs and outputs of one dispatch: enough to hide its cost, and few enough that a million
/// elements fill the ring.
const CHUNK_BYTES: usize = 2 << 20;

pub(crate) struct Shader {
    pipeline: Pipeline,
    /// The size of an element of each input, of each output, and then of any canary.
    sizes: Vec<usize>,
    input_count: usize,
    buffers: Buffers,
    /// The most elements in one chunk.
    capacity: usize,
    failure: OnceLock<Error>,
}

impl Shader {
    /// `function` is expanded. Without an `index`, the best device runs it.
    pub fn new(
        mut function: Function,
        [inputs, outputs]: [&[DType]; 2],
        index: Option<u32>,
    ) -> Result<Shader, Error> {
        let device = Device::choose(index)?;
        let controls = device.float_controls();
        legalize_for_spirv(&mut function, Flavor::Vulkan { buffers: Buffers::Separate, controls });
        let mut sizes: Vec<usize> = inputs.iter().chain(outputs).map(|it| it.size()).collect();
        if device.is_lavapipe() {
            lavapipe::check_nesting(&function)?;
            sizes.extend(lavapipe::add_canary(&mut function).then_some(DType::I32.size()));
        }
        let buffers =
            if sizes.len() > device.max_buffers() { Buffers::Packed } else { Buffers::Separate };
        let entry = binary::entry_name(&function);
        let module = spirv_module(vec![function], Flavor::Vulkan { buffers, controls })?;
        device.check_features(&module)?;

        let row_bytes = sizes.iter().sum::<usize>().max(1);
        let capacity = (CHUNK_BYTES / row_bytes).min(device.max_groups() * WORKGROUP_SIZE);
        let capacity = (capacity - capacity % PACKED_MULTIPLE).max(PACKED_MULTIPLE);
        if capacity * row_bytes > device.max_buffer_bytes() {
            let (name, count) = (&device.name, sizes.len());
            return Err(Error::device(format!("{count} arrays are too many for {name}")));
        }
        let bindings = if buffers == Buffers::Packed { 1 } else { sizes.len() };
        let context = timed("open", || Context::shared(device))?;
        let pipeline = timed("driver", || Pipeline::new(context, &module, &entry, bindings))?;
        let failure = OnceLock::new();
        Ok(Shader { pipeline, sizes, input_count: inputs.len(), buffers, capacity, failure })
    }

    /// Why a call could not write its results, if one could not.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.get()
    }

    /// # Safety
    ///
    /// As for `Code::call`.
    pub unsafe fn call(&self, arrays: &[*mut u8], count: usize) {
        if self.failure().is_some() {
            return;
        }
        // SAFETY: as the caller promises.
        let stream = |ring: &mut Ring| unsafe { self.stream(ring, arrays, count) };
        let bytes = CHUNK_BYTES.max(self.capacity * self.sizes.iter().sum::<usize>());
        if let Err(error) = self.pipeline.context.with_ring(bytes, stream) {
            _ = self.failure.set(error);
        }
    }

    /// Each step empties a slot of the chunk that it was given one round ago, and gives it the next.
    ///
    /// # Safety
    ///
    /// As for `call`. A slot has room for `capacity` elements.
    unsafe fn stream(
        &self,
        ring: &mut Ring,
        arrays: &[*mut u8],
        count: usize,
    ) -> Result<(), Error> {
        let failed = self.pipeline.context.failed("run the shader");
        let chunks = count.div_ceil(self.capacity);
        let chunk = |index: usize| {
            let elements = index * self.capacity..count.min((index + 1) * self.capacity);
            (index < chunks).then(|| self.lay_out(elements))
        };
        for step in 0..chunks + SLOTS {
            let slot = step % SLOTS;
            let staging = ring.wait(slot).map_err(&failed)?;
            if let Some(done) = step.checked_sub(SLOTS).and_then(chunk) {
                if let Some(canary) = done.shares.get(arrays.len()) {
                    lavapipe::check_canary(&staging[canary.bytes.clone()])?;
                }
                for (array, share) in arrays.iter().zip(&done.shares).skip(self.input_count) {
                    let results = &staging[share.bytes.clone()];
                    // SAFETY: the output has `count` elements, which nothing else reads or writes.
                    unsafe { array.add(share.offset).copy_from(results.as_ptr(), results.len()) };
                }
            }
            let Some(next) = chunk(step) else { continue };
            for (array, share) in arrays.iter().zip(&next.shares).take(self.input_count) {
                let room = &mut staging[share.bytes.clone()];
                // SAFETY: the input has `count` elements, and is no part of the ring's memory.
                unsafe { array.add(share.offset).copy_to(room.as_mut_ptr(), room.len()) };
            }
            // SAFETY: the ring gives the handles, and `lay_out` keeps to what a binding needs.
            let dispatch = |commands, buffer| unsafe {
                self.pipeline.record((slot, commands, buffer), &next.bindings, next.length);
            };
            ring.start(slot, next.transfers, dispatch).map_err(&failed)?;
        }
        Ok(())
    }

    /// The arrays lie end to end, each padded to a multiple of `PACKED_MULTIPLE` elements.
    fn lay_out(&self, elements: Range<usize>) -> Chunk {
        let (length, room) = (elements.len(), elements.len().next_multiple_of(PACKED_MULTIPLE));
        let (mut shares, mut padded, mut end) = (Vec::new(), Vec::new(), 0);
        for size in &self.sizes {
            shares.push(Share { offset: elements.start * size, bytes: end..end + length * size });
            padded.push(end..end + room * size);
            end += room * size;
        }
        let middle = padded.get(self.input_count).map_or(end, |output| output.start);
        let bindings = match self.buffers {
            Buffers::Separate => padded,
            Buffers::Packed => std::iter::once(0..end).collect(),
        };
        Chunk { length, shares, bindings, transfers: [0..middle, middle..end] }
    }
}

/// Where the elements of one dispatch lie in a slot.
struct Chunk {
    length: usize,
    shares: Vec<Share>,
    bindings: Vec<Range<usize>>,
    /// The bytes of all the inputs, and of all the outputs.
    transfers: [Range<usize>; 2],
}

/// An array's share of a chunk.
struct Share {
    /// In bytes, in the caller's array.
    offset: usize,
    bytes: Range<usize>,
}

pub(crate) fn float_controls(index: u32) -> Result<FloatControls, Error> {
    Ok(Device::choose(Some(index))?.float_controls())
}

fn failed(step: &'static str) -> impl Fn(vk::Result) -> Error {
    move |code| Error::device(format!("Vulkan could not {step}: {code}"))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn lavapipe() -> Arc<Context> {
        Context::shared(Device::choose(Some(find_device("llvmpipe").unwrap())).unwrap()).unwrap()
    }

    /// With no shader, a slot gives back whatever its device-local buffer holds.
    #[test]
    fn a_chunk_goes_to_device_memory_and_back_in_every_slot_at_once() {
        let work = |ring: &mut Ring| {
            for slot in 0..SLOTS {
                ring.wait(slot).unwrap()[..8].fill(slot as u8 + 1);
                ring.start(slot, [0..8, 0..0], |_, _| ()).unwrap();
            }
            for slot in 0..SLOTS {
                ring.wait(slot).unwrap()[..8].fill(0);
                ring.start(slot, [0..0, 4..8], |_, _| ()).unwrap();
            }
            for (slot, k) in (0..SLOTS).zip(1..) {
                assert_eq!(ring.wait(slot).unwrap()[..8], [0, 0, 0, 0, k, k, k, k]);
            }
            Ok(())
        };
        lavapipe().with_ring(8, work).unwrap();
    }

    #[test]
    fn a_device_is_shared_until_it_is_lost() {
        let first = lavapipe();
        first.failed("allocate memory")(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        assert!(Arc::ptr_eq(&first, &lavapipe()));
        first.failed("run the shader")(vk::Result::ERROR_DEVICE_LOST);
        assert!(!Arc::ptr_eq(&first, &lavapipe()));
    }
}
