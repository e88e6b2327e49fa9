//! The memory and the queues through which the chunks of a run pass, several at a time.
//!
//! Each chunk has a *slot*, with a buffer on either side of the bus. It goes through these steps, while
//! the chunks in the other slots are at other ones:
//!
//! | Who | Does |
//! | --- | --- |
//! | the host | copies the inputs into the slot's staging buffer |
//! | the upload queue | copies them to its device-local buffer, and signals a semaphore |
//! | the compute queue | runs the shader, copies the results back, and signals a fence |
//! | the host | copies the results out |
//!
//! A device with one queue does both jobs on it, and one that shares the host's memory still copies.
//! So every device takes the path that the tests take on lavapipe.

use std::ops::Range;

use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::buffer::{Buffer, Place};
use super::device::Device;

/// One for each step.
pub(super) const SLOTS: usize = 4;

pub(super) struct Ring {
    device: ash::Device,
    upload: Queue,
    compute: Queue,
    slots: [Slot; SLOTS],
}

/// Here and in a slot, each handle is null until it is made.
#[derive(Default)]
struct Queue {
    handle: vk::Queue,
    pool: vk::CommandPool,
    /// By slot.
    commands: Vec<vk::CommandBuffer>,
}

#[derive(Default)]
struct Slot {
    staging: Buffer,
    mapped: &'static mut [u8],
    local: Buffer,
    uploaded: vk::Semaphore,
    done: vk::Fence,
    is_busy: bool,
}

impl Ring {
    pub fn new(physical: &Device, device: &ash::Device, slot_bytes: usize) -> VkResult<Ring> {
        let (upload, compute, slots) = Default::default();
        let mut ring = Ring { device: device.clone(), upload, compute, slots };
        ring.upload.prepare(device, physical.families.upload)?;
        ring.compute.prepare(device, physical.families.compute)?;
        for slot in &mut ring.slots {
            slot.staging.allocate((physical, device), Place::Host, slot_bytes)?;
            slot.local.allocate((physical, device), Place::Device, slot_bytes)?;
            // SAFETY: the handles are this device's. The mapping has `slot_bytes`, lasts until `drop`,
            // and is lent only while its slot is idle.
            unsafe {
                slot.uploaded = device.create_semaphore(&Default::default(), None)?;
                slot.done = device.create_fence(&Default::default(), None)?;
                let (memory, flags) = (slot.staging.memory, Default::default());
                let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, flags)?;
                slot.mapped = std::slice::from_raw_parts_mut(start.cast(), slot_bytes);
            }
        }
        Ok(ring)
    }

    pub fn slot_bytes(&self) -> usize {
        self.slots[0].mapped.len()
    }

    /// Waits until the slot is idle, and lends its staging buffer.
    pub fn wait(&mut self, slot: usize) -> VkResult<&mut [u8]> {
        let slot = &mut self.slots[slot];
        if slot.is_busy {
            // SAFETY: the fence was submitted, and only this ring has it.
            unsafe {
                self.device.wait_for_fences(&[slot.done], true, u64::MAX)?;
                self.device.reset_fences(&[slot.done])?;
            }
            slot.is_busy = false;
        }
        Ok(slot.mapped)
    }

    /// Starts an idle slot's chunk: the bytes `inputs` go to the device, the commands of `dispatch`
    /// run on the buffer that it is given, and the bytes `outputs` come back.
    pub fn start(
        &mut self,
        index: usize,
        [inputs, outputs]: [Range<usize>; 2],
        dispatch: impl FnOnce(vk::CommandBuffer, vk::Buffer),
    ) -> VkResult<()> {
        let (device, slot) = (&self.device, &mut self.slots[index]);
        assert!(!slot.is_busy && inputs.end.max(outputs.end) <= slot.mapped.len());
        slot.is_busy = true;
        let (staging, local) = (slot.staging.handle, slot.local.handle);
        let (upload, compute) = ([self.upload.commands[index]], [self.compute.commands[index]]);
        let (uploaded, waiting) = ([slot.uploaded], [Stage::COMPUTE_SHADER]);
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the slot's last commands are over, and the ranges lie in both its buffers. The
        // context's lock keeps other threads from the queues.
        unsafe {
            let copy = |commands, from, to, range: Range<usize>| {
                let (start, size) = (range.start as u64, range.len() as u64);
                let region = vk::BufferCopy { src_offset: start, dst_offset: start, size };
                if size > 0 {
                    device.cmd_copy_buffer(commands, from, to, &[region]);
                }
            };
            let barrier = |buffer, (from, written), (to, read)| {
                let barrier = vk::BufferMemoryBarrier::default()
                    .src_access_mask(written)
                    .dst_access_mask(read)
                    .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                    .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                    .buffer(buffer)
                    .size(vk::WHOLE_SIZE);
                let flags = Default::default();
                device.cmd_pipeline_barrier(compute[0], from, to, flags, &[], &[barrier], &[]);
            };

            device.begin_command_buffer(upload[0], &once)?;
            copy(upload[0], staging, local, inputs);
            device.end_command_buffer(upload[0])?;
            let batch =
                vk::SubmitInfo::default().command_buffers(&upload).signal_semaphores(&uploaded);
            device.queue_submit(self.upload.handle, &[batch], vk::Fence::null())?;

            device.begin_command_buffer(compute[0], &once)?;
            dispatch(compute[0], local);
            let computed = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
            barrier(local, computed, (Stage::TRANSFER, Access::TRANSFER_READ));
            copy(compute[0], local, staging, outputs);
            let copied = (Stage::TRANSFER, Access::TRANSFER_WRITE);
            barrier(staging, copied, (Stage::HOST, Access::HOST_READ));
            device.end_command_buffer(compute[0])?;
            let batch = vk::SubmitInfo::default()
                .wait_semaphores(&uploaded)
                .wait_dst_stage_mask(&waiting)
                .command_buffers(&compute);
            device.queue_submit(self.compute.handle, &[batch], slot.done)
        }
    }
}

impl Queue {
    fn prepare(&mut self, device: &ash::Device, family: u32) -> VkResult<()> {
        let pool = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
            .queue_family_index(family);
        // SAFETY: the device was opened with one queue of this family.
        unsafe {
            self.handle = device.get_device_queue(family, 0);
            self.pool = device.create_command_pool(&pool, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(SLOTS as u32);
            self.commands = device.allocate_command_buffers(&info)?;
        }
        Ok(())
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        let device = &self.device;
        // SAFETY: the device is then idle or lost, and each handle is its own or null.
        unsafe {
            _ = device.device_wait_idle();
            device.destroy_command_pool(self.upload.pool, None);
            device.destroy_command_pool(self.compute.pool, None);
            for slot in &mut self.slots {
                slot.mapped = &mut [];
                device.destroy_fence(slot.done, None);
                device.destroy_semaphore(slot.uploaded, None);
                slot.staging.destroy(device);
                slot.local.destroy(device);
            }
        }
    }
}
