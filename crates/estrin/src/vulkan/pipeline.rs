//! One shader on one device, with the memory that it works in.

use std::ffi::CString;

use ash::prelude::VkResult;
use ash::vk;
use estrin_spirv::binary::{Module, WORKGROUP_SIZE};

use super::{Device, failed};
use crate::Error;

const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub(super) struct Pipeline {
    device: ash::Device,
    handles: Handles,
    mapped: &'static mut [u8],
}

/// Each is null until it is made, and Vulkan lets a null handle be destroyed.
#[derive(Default)]
struct Handles {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    set_layout: vk::DescriptorSetLayout,
    set_pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
    shader: vk::ShaderModule,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
    command_pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    queue: vk::Queue,
}

impl Pipeline {
    /// `bindings` are the sizes of the buffers, which lie end to end in [`Pipeline::memory`].
    pub fn new(
        device: &Device,
        module: &Module,
        entry: &str,
        bindings: &[usize],
    ) -> Result<Pipeline, Error> {
        let entry = CString::new(entry).map_err(|_| Error::new("the name has a null byte"))?;
        let mut new =
            Pipeline { device: device.open(module)?, handles: Handles::default(), mapped: &mut [] };
        new.allocate(device, bindings.iter().sum()).map_err(failed("allocate memory"))?;
        new.bind(bindings).map_err(failed("bind the arrays"))?;
        new.compile(&module.words(), &entry).map_err(failed("compile the shader"))?;
        new.prepare_queue(device.queue_family).map_err(failed("make a command buffer"))?;
        Ok(new)
    }

    pub fn memory(&mut self) -> &mut [u8] {
        self.mapped
    }

    fn allocate(&mut self, physical: &Device, bytes: usize) -> VkResult<()> {
        let Pipeline { device, handles, mapped } = self;
        let info = vk::BufferCreateInfo::default()
            .size(bytes.max(1) as u64)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        // SAFETY: the handles are this device's. The mapping has `bytes` bytes, lasts until `drop`,
        // and is lent only while the device is idle.
        unsafe {
            handles.buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(handles.buffer);
            let kind = physical.memory_type(needs.memory_type_bits);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind.ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?);
            handles.memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(handles.buffer, handles.memory, 0)?;
            let start = device.map_memory(handles.memory, 0, vk::WHOLE_SIZE, Default::default())?;
            *mapped = std::slice::from_raw_parts_mut(start.cast(), bytes);
        }
        Ok(())
    }

    fn bind(&mut self, sizes: &[usize]) -> VkResult<()> {
        let Pipeline { device, handles, .. } = self;
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(STORAGE)
            .descriptor_count(1)
            .stage_flags(COMPUTE);
        let bindings: Vec<_> = (0..sizes.len() as u32).map(|it| binding.binding(it)).collect();
        let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let counts =
            [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: sizes.len().max(1) as u32 }];
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&counts);
        // SAFETY: the handles are this device's. Each range lies in the buffer, at a multiple of
        // 256 bytes, which is the most that a device may ask.
        unsafe {
            handles.set_layout = device.create_descriptor_set_layout(&layout, None)?;
            handles.set_pool = device.create_descriptor_pool(&pool, None)?;
            let layouts = [handles.set_layout];
            let set = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(handles.set_pool)
                .set_layouts(&layouts);
            handles.set = device.allocate_descriptor_sets(&set)?[0];
            let mut offset = 0;
            for (index, &size) in (0..).zip(sizes) {
                let range = size as u64;
                let buffers = [vk::DescriptorBufferInfo { buffer: handles.buffer, offset, range }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(handles.set)
                    .dst_binding(index)
                    .descriptor_type(STORAGE)
                    .buffer_info(&buffers);
                device.update_descriptor_sets(&[write], &[]);
                offset += range;
            }
        }
        Ok(())
    }

    fn compile(&mut self, words: &[u32], entry: &CString) -> VkResult<()> {
        let Pipeline { device, handles, .. } = self;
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

    fn prepare_queue(&mut self, family: u32) -> VkResult<()> {
        let Pipeline { device, handles, .. } = self;
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the device was opened with one queue of this family.
        unsafe {
            handles.queue = device.get_device_queue(family, 0);
            handles.command_pool = device.create_command_pool(&pool, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(handles.command_pool)
                .command_buffer_count(1);
            handles.commands = device.allocate_command_buffers(&info)?[0];
        }
        Ok(())
    }

    /// Computes `length` elements, for which the buffers have room, and waits for them.
    pub fn dispatch(&mut self, length: usize) -> VkResult<()> {
        let Handles { set, layout, pipeline, command_pool, commands, queue, .. } = self.handles;
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        let results = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        // SAFETY: all handles are made, the last dispatch is over, and no other thread has the queue.
        unsafe {
            device.reset_command_pool(command_pool, Default::default())?;
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[]);
            device.cmd_push_constants(commands, layout, COMPUTE, 0, &(length as u32).to_ne_bytes());
            device.cmd_dispatch(commands, length.div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
            device.cmd_pipeline_barrier(
                commands,
                from,
                to,
                Default::default(),
                &[results],
                &[],
                &[],
            );
            device.end_command_buffer(commands)?;
            let submitted = [commands];
            let batch = vk::SubmitInfo::default().command_buffers(&submitted);
            device.queue_submit(queue, &[batch], vk::Fence::null())?;
            device.queue_wait_idle(queue)
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let Pipeline { device, handles, mapped } = self;
        *mapped = &mut [];
        // SAFETY: the device is idle or lost, and each handle is its own or null.
        unsafe {
            _ = device.device_wait_idle();
            device.destroy_command_pool(handles.command_pool, None);
            device.destroy_pipeline(handles.pipeline, None);
            device.destroy_shader_module(handles.shader, None);
            device.destroy_pipeline_layout(handles.layout, None);
            device.destroy_descriptor_pool(handles.set_pool, None);
            device.destroy_descriptor_set_layout(handles.set_layout, None);
            device.destroy_buffer(handles.buffer, None);
            device.free_memory(handles.memory, None);
            device.destroy_device(None);
        }
    }
}
