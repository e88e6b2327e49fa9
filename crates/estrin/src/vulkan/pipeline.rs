//! One shader, compiled by the driver.

use std::ffi::CString;
use std::ops::Range;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use estrin_spirv::binary::{Module, WORKGROUP_SIZE};

use super::context::Context;
use super::ring::SLOTS;
use crate::Error;

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub(super) struct Pipeline {
    pub context: Arc<Context>,
    handles: Handles,
}

/// Each is null until it is made, and Vulkan lets a null handle be destroyed.
#[derive(Default)]
struct Handles {
    set_layout: vk::DescriptorSetLayout,
    set_pool: vk::DescriptorPool,
    /// One for each slot of the ring.
    sets: Vec<vk::DescriptorSet>,
    shader: vk::ShaderModule,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Pipeline {
    pub fn new(
        context: Arc<Context>,
        module: &Module,
        entry: &str,
        bindings: usize,
    ) -> Result<Pipeline, Error> {
        let entry = CString::new(entry).map_err(|_| Error::new("the name has a null byte"))?;
        let mut new = Pipeline { context: context.clone(), handles: Handles::default() };
        new.make_sets(bindings as u32).map_err(context.failed("bind the arrays"))?;
        new.compile(&module.words(), &entry).map_err(context.failed("compile the shader"))?;
        Ok(new)
    }

    fn make_sets(&mut self, count: u32) -> VkResult<()> {
        let (device, handles) = (&self.context.device, &mut self.handles);
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(STORAGE)
            .descriptor_count(1)
            .stage_flags(COMPUTE);
        let bindings: Vec<_> = (0..count).map(|it| binding.binding(it)).collect();
        let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let descriptor_count = count.max(1) * SLOTS as u32;
        let counts = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count }];
        let pool =
            vk::DescriptorPoolCreateInfo::default().max_sets(SLOTS as u32).pool_sizes(&counts);
        // SAFETY: the handles are this device's, and the pool has room for the sets.
        unsafe {
            handles.set_layout = device.create_descriptor_set_layout(&layout, None)?;
            handles.set_pool = device.create_descriptor_pool(&pool, None)?;
            let layouts = [handles.set_layout; SLOTS];
            let sets = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(handles.set_pool)
                .set_layouts(&layouts);
            handles.sets = device.allocate_descriptor_sets(&sets)?;
        }
        Ok(())
    }

    fn compile(&mut self, words: &[u32], entry: &CString) -> VkResult<()> {
        let (device, handles) = (&self.context.device, &mut self.handles);
        let sets = [handles.set_layout];
        let length = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: 4 }];
        let layout = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&length);
        let shader = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the module is valid, the device has its features, and the layout is its own.
        unsafe {
            handles.layout = device.create_pipeline_layout(&layout, None)?;
            handles.shader = device.create_shader_module(&shader, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(COMPUTE)
                .module(handles.shader)
                .name(entry);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(handles.layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            handles.pipeline = made.map_err(|(_, code)| code)?[0];
        }
        Ok(())
    }

    /// Records the work on `length` elements, with a range of `buffer` at each binding.
    ///
    /// # Safety
    ///
    /// `commands` and `buffer` are those that the ring gives for `slot`. Each range lies in the
    /// buffer, has room for the elements, and begins at a multiple of 256, the most that a device asks.
    pub unsafe fn record(
        &self,
        (slot, commands, buffer): (usize, vk::CommandBuffer, vk::Buffer),
        bindings: &[Range<usize>],
        length: usize,
    ) {
        let (device, point) = (&self.context.device, vk::PipelineBindPoint::COMPUTE);
        let (Handles { layout, pipeline, .. }, set) = (&self.handles, self.handles.sets[slot]);
        // SAFETY: as the caller promises. The slot is idle, so no pending command uses its set.
        unsafe {
            for (index, bytes) in (0..).zip(bindings) {
                let (offset, range) = (bytes.start as u64, bytes.len() as u64);
                let buffers = [vk::DescriptorBufferInfo { buffer, offset, range }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(index)
                    .descriptor_type(STORAGE)
                    .buffer_info(&buffers);
                device.update_descriptor_sets(&[write], &[]);
            }
            device.cmd_bind_pipeline(commands, point, *pipeline);
            device.cmd_bind_descriptor_sets(commands, point, *layout, 0, &[set], &[]);
            let constants = (length as u32).to_ne_bytes();
            device.cmd_push_constants(commands, *layout, COMPUTE, 0, &constants);
            device.cmd_dispatch(commands, length.div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let (device, handles) = (&self.context.device, &self.handles);
        // SAFETY: no run returns while its commands are pending. Each handle is the device's or null.
        unsafe {
            device.destroy_pipeline(handles.pipeline, None);
            device.destroy_shader_module(handles.shader, None);
            device.destroy_pipeline_layout(handles.layout, None);
            device.destroy_descriptor_pool(handles.set_pool, None);
            device.destroy_descriptor_set_layout(handles.set_layout, None);
        }
    }
}
