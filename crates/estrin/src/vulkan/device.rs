//! The Vulkan devices of this machine, and what each can do.

use std::ffi::CStr;

use ash::prelude::VkResult;
use ash::{khr, vk};
use estrin_spirv::binary::{Capability, FloatControls, Module};

use super::instance::{instance, no_driver};
use crate::{Error, listed};

/// The index of the device that has this number, or this text in its name.
pub(crate) fn find(wanted: &str) -> Result<u32, Error> {
    let (devices, fragment) = (Device::all()?, wanted.to_lowercase());
    // A longer number is a model's.
    let found = match wanted.parse::<usize>() {
        Ok(index @ ..100) => (index < devices.len()).then_some(index),
        _ => devices.iter().position(|device| device.name.to_lowercase().contains(&fragment)),
    };
    found.map(|index| index as u32).ok_or_else(|| {
        let known = (0..).zip(&devices).map(|(index, it)| format!("{index} is `{}`", it.name));
        Error::device(format!("there is no Vulkan device `{wanted}`"))
            .with_help(format!("give a number or part of a name: {}", listed(known)))
    })
}

/// The best first.
const KINDS: [vk::PhysicalDeviceType; 3] = [
    vk::PhysicalDeviceType::DISCRETE_GPU,
    vk::PhysicalDeviceType::INTEGRATED_GPU,
    vk::PhysicalDeviceType::VIRTUAL_GPU,
];

pub(super) struct Device {
    instance: &'static ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub name: String,
    properties: vk::PhysicalDeviceProperties,
    extensions: Vec<vk::ExtensionProperties>,
    pub families: Families,
}

/// The families of the queues that we use, one queue of each.
#[derive(Debug, PartialEq)]
pub(super) struct Families {
    pub compute: u32,
    /// A copy engine, which works beside the shaders, or else `compute`.
    pub upload: u32,
}

impl Families {
    fn choose(offered: impl Iterator<Item = vk::QueueFlags> + Clone) -> Option<Families> {
        use vk::QueueFlags as Does;
        let compute = offered.clone().position(|it| it.contains(Does::COMPUTE))?;
        let only_copies =
            |it: Does| it & !(Does::SPARSE_BINDING | Does::PROTECTED) == Does::TRANSFER;
        let upload = offered.clone().position(only_copies).unwrap_or(compute);
        Some(Families { compute: compute as u32, upload: upload as u32 })
    }

    pub fn distinct(&self) -> Vec<u32> {
        let mut families = vec![self.compute, self.upload];
        families.dedup();
        families
    }
}

/// Those that a kernel may need and that the device has.
struct Features {
    core: vk::PhysicalDeviceFeatures,
    halves: vk::Bool32,
    bytes: vk::Bool32,
}

impl Device {
    /// Those that have Vulkan 1.1 and can compute, in the driver's order. There is at least one.
    fn all() -> Result<Vec<Device>, Error> {
        let instance = instance()?;
        // SAFETY: the instance is never destroyed.
        let handles = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        let devices: Vec<_> =
            handles.into_iter().flat_map(|it| Device::new(instance, it)).collect();
        if devices.is_empty() {
            return Err(no_driver("there is no device with Vulkan 1.1".into()));
        }
        Ok(devices)
    }

    fn new(instance: &'static ash::Instance, handle: vk::PhysicalDevice) -> Option<Device> {
        // SAFETY: the handle is one of this instance's.
        let (properties, extensions, families) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.enumerate_device_extension_properties(handle).ok()?,
                instance.get_physical_device_queue_family_properties(handle),
            )
        };
        let families = Families::choose(families.iter().map(|it| it.queue_flags))?;
        let name = properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
        let device = Device { instance, handle, name, properties, extensions, families };
        (properties.api_version >= vk::API_VERSION_1_1).then_some(device)
    }

    pub fn choose(index: Option<u32>) -> Result<Device, Error> {
        let rank = |device: &Device| {
            let kind = device.properties.device_type;
            KINDS.iter().position(|&it| it == kind).unwrap_or(KINDS.len())
        };
        let mut devices = Device::all()?.into_iter();
        let chosen = match index {
            Some(index) => devices.nth(index as usize),
            None => devices.min_by_key(rank),
        };
        chosen.ok_or_else(|| Error::device("the Vulkan device is gone"))
    }

    pub fn is_lavapipe(&self) -> bool {
        self.name.starts_with("llvmpipe")
    }

    pub fn max_buffers(&self) -> usize {
        let limits = &self.properties.limits;
        (limits.max_per_stage_descriptor_storage_buffers)
            .min(limits.max_descriptor_set_storage_buffers)
            .min(limits.max_per_stage_resources) as usize
    }

    pub fn max_buffer_bytes(&self) -> usize {
        self.properties.limits.max_storage_buffer_range as usize
    }

    pub fn max_groups(&self) -> usize {
        self.properties.limits.max_compute_work_group_count[0].min(1 << 20) as usize
    }

    fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(extension))
    }

    pub fn float_controls(&self) -> FloatControls {
        let mut it = vk::PhysicalDeviceFloatControlsProperties::default();
        if self.has(khr::shader_float_controls::NAME) {
            let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut it);
            // SAFETY: the device has Vulkan 1.1, and the extension that defines the structure.
            unsafe { self.instance.get_physical_device_properties2(self.handle, &mut all) };
        }
        let widths = |independence, offers: [vk::Bool32; 2]| {
            let go_together = independence == vk::ShaderFloatControlsIndependence::NONE;
            offers.map(|offer| offer == vk::TRUE && !(go_together && offers.contains(&vk::FALSE)))
        };
        FloatControls {
            keep_special_values: [
                it.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE,
                it.shader_signed_zero_inf_nan_preserve_float64 == vk::TRUE,
            ],
            keep_subnormals: widths(
                it.denorm_behavior_independence,
                [it.shader_denorm_preserve_float32, it.shader_denorm_preserve_float64],
            ),
            round_to_nearest: widths(
                it.rounding_mode_independence,
                [it.shader_rounding_mode_rte_float32, it.shader_rounding_mode_rte_float64],
            ),
        }
    }

    fn features(&self) -> Features {
        let mut halves = vk::PhysicalDevice16BitStorageFeatures::default();
        let mut bytes = vk::PhysicalDevice8BitStorageFeatures::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut halves);
        if self.has(khr::_8bit_storage::NAME) {
            all = all.push_next(&mut bytes);
        }
        // SAFETY: the device has Vulkan 1.1, and knows each structure of the chain.
        unsafe { self.instance.get_physical_device_features2(self.handle, &mut all) };
        let vk::PhysicalDeviceFeatures { shader_float64, shader_int64, .. } = all.features;
        Features {
            core: vk::PhysicalDeviceFeatures { shader_float64, shader_int64, ..Default::default() },
            halves: halves.storage_buffer16_bit_access,
            bytes: bytes.storage_buffer8_bit_access,
        }
    }

    pub fn check_features(&self, module: &Module) -> Result<(), Error> {
        let Features { core, halves, bytes } = self.features();
        let rows = [
            (Capability::Float64, core.shader_float64, "shaderFloat64"),
            (Capability::Int64, core.shader_int64, "shaderInt64"),
            (Capability::StorageBuffer16BitAccess, halves, "storageBuffer16BitAccess"),
            (Capability::StorageBuffer8BitAccess, bytes, "storageBuffer8BitAccess"),
        ];
        match rows.into_iter().find(|row| module.needs(row.0) && row.1 == vk::FALSE) {
            Some((_, _, feature)) => Err(Error::device(format!(
                "the kernel needs {feature}, which the device `{}` lacks",
                self.name
            ))),
            None => Ok(()),
        }
    }

    /// A logical device with our queues, and with all the [`Features`], so that any kernel can use it.
    pub fn open(&self) -> VkResult<ash::Device> {
        let features = self.features();
        let mut halves = vk::PhysicalDevice16BitStorageFeatures::default()
            .storage_buffer16_bit_access(features.halves == vk::TRUE);
        let mut bytes = vk::PhysicalDevice8BitStorageFeatures::default()
            .storage_buffer8_bit_access(features.bytes == vk::TRUE);
        // A portability driver requires the last. What it may lack is for graphics and for events.
        let extensions = [
            khr::_8bit_storage::NAME,
            khr::shader_float_controls::NAME,
            khr::portability_subset::NAME,
        ];
        let extensions: Vec<_> =
            extensions.into_iter().filter(|name| self.has(name)).map(CStr::as_ptr).collect();
        let queue = vk::DeviceQueueCreateInfo::default().queue_priorities(&[0.5]);
        let queues: Vec<_> =
            self.families.distinct().into_iter().map(|it| queue.queue_family_index(it)).collect();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features.core)
            .push_next(&mut halves);
        if self.has(khr::_8bit_storage::NAME) {
            info = info.push_next(&mut bytes);
        }
        // SAFETY: the device offers each feature and extension, and `info` outlives the call.
        unsafe { self.instance.create_device(self.handle, &info, None) }
    }

    pub fn memory(&self) -> vk::PhysicalDeviceMemoryProperties {
        // SAFETY: the handle is one of this instance's.
        unsafe { self.instance.get_physical_device_memory_properties(self.handle) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uploads_go_to_a_copy_engine_if_there_is_one() {
        use vk::QueueFlags as Does;
        let copies = Does::TRANSFER | Does::SPARSE_BINDING;
        let offered = [
            Does::GRAPHICS | copies,
            Does::COMPUTE | copies,
            Does::VIDEO_DECODE_KHR | copies,
            copies,
        ];
        let among = |count| Families::choose(offered.into_iter().take(count));
        assert_eq!(among(4), Some(Families { compute: 1, upload: 3 }));
        assert_eq!(among(3), Some(Families { compute: 1, upload: 1 }));
        assert_eq!(among(1), None);
    }
}
