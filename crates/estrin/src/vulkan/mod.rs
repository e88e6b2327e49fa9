//! Runs a kernel as a compute shader. Vulkan is loaded when it is first asked for.

#![allow(unsafe_code)]

mod device;
mod lavapipe;
mod pipeline;

use std::sync::{Mutex, OnceLock, PoisonError};

use ash::vk;
use estrin_ir::Function;
use estrin_spirv::binary::{self, Buffers, Flavor, FloatControls, PACKED_MULTIPLE, WORKGROUP_SIZE};

use crate::pipeline::{legalize_for_spirv, spirv_module, timed};
use crate::{DType, Error};
use device::Device;
pub(crate) use device::find as find_device;
use pipeline::Pipeline;

/// The buffer that the elements pass through: large enough to hide the cost of a dispatch.
const BUFFER_BYTES: usize = 16 << 20;

pub(crate) struct Shader {
    pipeline: Mutex<Pipeline>,
    /// The size of an element of each input, of each output, and then of any canary.
    sizes: Vec<usize>,
    input_count: usize,
    buffers: Buffers,
    /// The most elements in one dispatch.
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

        let row_bytes = sizes.iter().sum::<usize>().max(1);
        let capacity = (BUFFER_BYTES / row_bytes).min(device.max_groups() * WORKGROUP_SIZE);
        let capacity = (capacity - capacity % PACKED_MULTIPLE).max(PACKED_MULTIPLE);
        if capacity * row_bytes > device.max_buffer_bytes() {
            let (name, count) = (&device.name, sizes.len());
            return Err(Error::device(format!("{count} arrays are too many for {name}")));
        }
        let bindings: Vec<usize> = match buffers {
            Buffers::Separate => sizes.iter().map(|size| size * capacity).collect(),
            Buffers::Packed => vec![row_bytes * capacity],
        };
        let pipeline = timed("driver", || Pipeline::new(&device, &module, &entry, &bindings))?;
        let (pipeline, failure) = (Mutex::new(pipeline), OnceLock::new());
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
        let mut pipeline = self.pipeline.lock().unwrap_or_else(PoisonError::into_inner);
        for start in (0..count).step_by(self.capacity) {
            if self.failure().is_some() {
                return;
            }
            let length = self.capacity.min(count - start);
            let transfers = || arrays.iter().zip(&self.sizes).zip(self.offsets(length));
            for ((array, size), offset) in transfers().take(self.input_count) {
                let room = &mut pipeline.memory()[offset..][..length * size];
                // SAFETY: the input has `count` elements, and is no part of the device's memory.
                unsafe { array.add(start * size).copy_to(room.as_mut_ptr(), room.len()) };
            }
            if let Err(error) = self.dispatch(&mut pipeline, arrays.len(), length) {
                _ = self.failure.set(error);
                return;
            }
            for ((array, size), offset) in transfers().skip(self.input_count) {
                let results = &pipeline.memory()[offset..][..length * size];
                // SAFETY: the output has `count` elements, which nothing else reads or writes.
                unsafe { array.add(start * size).copy_from(results.as_ptr(), results.len()) };
            }
        }
    }

    fn dispatch(&self, pipeline: &mut Pipeline, arrays: usize, length: usize) -> Result<(), Error> {
        pipeline.dispatch(length).map_err(failed("run the shader"))?;
        let Some(canary) = self.offsets(length).nth(arrays) else { return Ok(()) };
        lavapipe::check_canary(&pipeline.memory()[canary..][..length * self.sizes[arrays]])
    }

    /// Where each array begins in the device's memory, in a dispatch of `length` elements.
    fn offsets(&self, length: usize) -> impl Iterator<Item = usize> {
        let room = match self.buffers {
            Buffers::Separate => self.capacity,
            Buffers::Packed => length.next_multiple_of(PACKED_MULTIPLE),
        };
        self.sizes.iter().scan(0, move |end, size| Some(std::mem::replace(end, *end + size * room)))
    }
}

pub(crate) fn float_controls(index: u32) -> Result<FloatControls, Error> {
    Ok(Device::choose(Some(index))?.float_controls())
}

fn failed(step: &'static str) -> impl Fn(vk::Result) -> Error {
    move |code| Error::device(format!("Vulkan could not {step}: {code}"))
}
