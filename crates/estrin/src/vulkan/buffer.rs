//! A buffer, in the kind of memory that suits its user.

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as For, MemoryPropertyFlags as Is};

use super::device::Device;

#[derive(Clone, Copy)]
pub(super) enum Place {
    /// What the host maps, to fill and to read.
    Host,
    /// What shaders work in. It is never mapped.
    Device,
}

impl Place {
    /// The best of the `allowed` types. Among equals, a driver lists the faster one first.
    fn memory_type(self, types: &[vk::MemoryType], allowed: u32) -> Option<u32> {
        // The device's memory that the host can map is scarce, and slow for the host to read.
        let (needed, wanted, unwanted) = match self {
            Place::Host => {
                (Is::HOST_VISIBLE | Is::HOST_COHERENT, Is::HOST_CACHED, Is::DEVICE_LOCAL)
            }
            Place::Device => (Is::DEVICE_LOCAL, Is::empty(), Is::HOST_VISIBLE),
        };
        (0..)
            .zip(types.iter().map(|it| it.property_flags))
            .filter(|&(index, flags)| allowed >> index & 1 == 1 && flags.contains(needed))
            .min_by_key(|(_, flags)| (!flags.contains(wanted), flags.intersects(unwanted)))
            .map(|(index, _)| index)
    }
}

/// Each handle is null until it is made, and Vulkan lets a null handle be destroyed.
#[derive(Default)]
pub(super) struct Buffer {
    pub handle: vk::Buffer,
    pub memory: vk::DeviceMemory,
}

impl Buffer {
    pub fn allocate(
        &mut self,
        (physical, device): (&Device, &ash::Device),
        place: Place,
        bytes: usize,
    ) -> VkResult<()> {
        let usage = match place {
            Place::Host => For::TRANSFER_SRC | For::TRANSFER_DST,
            Place::Device => For::TRANSFER_SRC | For::TRANSFER_DST | For::STORAGE_BUFFER,
        };
        let mut info = vk::BufferCreateInfo::default().size(bytes as u64).usage(usage);
        let families = physical.families.distinct();
        if families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }
        // SAFETY: the handles are this device's, and the memory is what the buffer asks for.
        unsafe {
            self.handle = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(self.handle);
            let memory = physical.memory();
            let kind = place.memory_type(memory.memory_types_as_slice(), needs.memory_type_bits);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?);
            self.memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(self.handle, self.memory, 0)
        }
    }

    /// # Safety
    ///
    /// It is of this `device`, and nothing uses it now or later.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: as the caller promises.
        unsafe {
            device.destroy_buffer(self.handle, None);
            device.free_memory(self.memory, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_of_a_discrete_gpu_gets_its_own_memory() {
        let (local, mapped) = (Is::DEVICE_LOCAL, Is::HOST_VISIBLE | Is::HOST_COHERENT);
        let types = [Is::empty(), local | mapped, local, mapped, mapped | Is::HOST_CACHED]
            .map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
        let chosen =
            |allowed| [Place::Host, Place::Device].map(|it| it.memory_type(&types, allowed));
        assert_eq!(chosen(0b11111), [Some(4), Some(2)]);
        assert_eq!(chosen(0b01011), [Some(3), Some(1)]);
        assert_eq!(chosen(0b00001), [None, None]);
    }
}
