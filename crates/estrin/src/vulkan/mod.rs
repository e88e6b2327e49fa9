//! Runs a kernel as a compute shader. Vulkan is loaded when it is first asked for.

#![allow(unsafe_code)]

mod device;
mod pipeline;

use std::sync::{Mutex, OnceLock, PoisonError};

use ash::vk;
use estrin_ir::Function;
use estrin_spirv::binary::{self, Buffers, Flavor, FloatControls, PACKED_MULTIPLE, WORKGROUP_SIZE};

use crate::pipeline::timed;
use crate::{DType, Error};
use device::Device;
pub(crate) use device::find as find_device;
use pipeline::Pipeline;

/// The buffer that the elements pass through: large enough to hide the cost of a dispatch.
const BUFFER_BYTES: usize = 16 << 20;

pub(crate) struct Shader {
    pipeline: Mutex<Pipeline>,
    /// The size of an element of each input, and then of each output.
    sizes: Vec<usize>,
    input_count: usize,
    buffers: Buffers,
    capacity: usize,
    failure: OnceLock<Error>,
}

impl Shader {
    /// `function` is expanded. Without an `index`, the best device runs it.
    pub fn new(
        function: Function,
        [inputs, outputs]: [&[DType]; 2],
        index: Option<u32>,
    ) -> Result<Shader, Error> {
        let device = Device::choose(index)?;
        let sizes: Vec<usize> = inputs.iter().chain(outputs).map(|dtype| dtype.size()).collect();
        let buffers =
            if sizes.len() > device.max_buffers() { Buffers::Packed } else { Buffers::Separate };
        let flavor = Flavor::Vulkan { buffers, controls: device.float_controls() };
        let entry = binary::entry_name(&function);
        let module = crate::pipeline::spirv_module(vec![function], flavor)?;

        let row_bytes = sizes.iter().sum::<usize>().max(1);
        let capacity = (BUFFER_BYTES / row_bytes).min(device.max_groups() * WORKGROUP_SIZE);
        let capacity = (capacity - capacity % PACKED_MULTIPLE).max(PACKED_MULTIPLE);
        if capacity * row_bytes > device.max_buffer_bytes() {
            let (name, count) = (&device.name, sizes.len());
            return Err(Error::new(format!("{count} arrays are too many for {name}")));
        }
        let bindings: Vec<usize> = match buffers {
            Buffers::Separate => sizes.iter().map(|size| size * capacity).collect(),
            Buffers::Packed => vec![row_bytes * capacity],
        };
        let pipeline = timed("driver", || Pipeline::new(&device, &module, &entry, &bindings))?;
        let (pipeline, failure) = (Mutex::new(pipeline), OnceLock::new());
        Ok(Shader { pipeline, sizes, input_count: inputs.len(), buffers, capacity, failure })
    }

    /// The most elements in one dispatch.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Why a call could not write its results, if one could not.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.get()
    }

    /// # Safety
    ///
    /// As for `Kernel::map_raw`.
    pub unsafe fn call(&self, arrays: &[*mut u8], count: usize) {
        let mut pipeline = self.pipeline.lock().unwrap_or_else(PoisonError::into_inner);
        for start in (0..count).step_by(self.capacity) {
            if self.failure().is_some() {
                return;
            }
            let length = self.capacity.min(count - start);
            let parts = || arrays.iter().zip(&self.sizes).zip(self.offsets(length));
            for ((array, size), offset) in parts().take(self.input_count) {
                let room = &mut pipeline.memory()[offset..][..length * size];
                // SAFETY: the input has `count` elements, and is no part of the device's memory.
                unsafe { array.add(start * size).copy_to(room.as_mut_ptr(), room.len()) };
            }
            if let Err(code) = pipeline.dispatch(length) {
                _ = self.failure.set(failed("run the shader")(code));
                return;
            }
            for ((array, size), offset) in parts().skip(self.input_count) {
                let results = &pipeline.memory()[offset..][..length * size];
                // SAFETY: the output has `count` elements, which nothing else reads or writes.
                unsafe { array.add(start * size).copy_from(results.as_ptr(), results.len()) };
            }
        }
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
    move |code| Error::new(format!("Vulkan could not {step}: {code}"))
}
