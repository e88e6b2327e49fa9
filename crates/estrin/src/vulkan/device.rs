//! The Vulkan devices of this machine, and what each can do.

use std::ffi::CStr;
use std::sync::LazyLock;

use ash::{khr, vk};
use estrin_spirv::binary::{Capability, FloatControls, Module};

use super::failed;
use crate::{Error, listed};

/// It lives as long as the process: drivers do not take well to being unloaded.
static INSTANCE: LazyLock<Result<(ash::Entry, ash::Instance), Error>> = LazyLock::new(|| {
    // SAFETY: the library is the system's Vulkan loader, which any process may load.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|error| no_driver(format!("Vulkan is not installed ({error})")))?;
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: `info` and all that it points to outlive the call.
    let instance = unsafe { entry.create_instance(&info, None) }
        .map_err(|code| no_driver(format!("there is no Vulkan driver ({code})")))?;
    Ok((entry, instance))
});

fn no_driver(message: String) -> Error {
    Error::device(message).with_help(
        "install the GPU's Vulkan driver, or lavapipe (mesa-vulkan-drivers on Debian) for the CPU",
    )
}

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
    pub instance: &'static ash::Instance,
    handle: vk::PhysicalDevice,
    pub name: String,
    properties: vk::PhysicalDeviceProperties,
    extensions: Vec<vk::ExtensionProperties>,
    pub queue_family: u32,
}

impl Device {
    /// Those that have Vulkan 1.1 and can compute, in the driver's order. There is at least one.
    fn all() -> Result<Vec<Device>, Error> {
        let (_, instance) = INSTANCE.as_ref().map_err(Error::clone)?;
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
        let family =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let name = properties.device_name_as_c_str().ok()?.to_string_lossy().into_owned();
        let device =
            Device { instance, handle, name, properties, extensions, queue_family: family? as u32 };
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

    /// A logical device with one queue, and with the features that `module` needs.
    pub fn open(&self, module: &Module) -> Result<ash::Device, Error> {
        let has_bytes = self.has(khr::_8bit_storage::NAME);
        let mut halves = vk::PhysicalDevice16BitStorageFeatures::default();
        let mut bytes = vk::PhysicalDevice8BitStorageFeatures::default();
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut halves);
        if has_bytes {
            all = all.push_next(&mut bytes);
        }
        // SAFETY: the device has Vulkan 1.1, and knows each structure of the chain.
        unsafe { self.instance.get_physical_device_features2(self.handle, &mut all) };
        let core = all.features;

        let needed = |capability, offered, feature: &str| match module.needs(capability) {
            true if offered == vk::FALSE => Err(Error::device(format!(
                "the kernel needs {feature}, which the device `{}` lacks",
                self.name
            ))),
            is_needed => Ok(vk::Bool32::from(is_needed)),
        };
        let features = vk::PhysicalDeviceFeatures {
            shader_float64: needed(Capability::Float64, core.shader_float64, "shaderFloat64")?,
            shader_int64: needed(Capability::Int64, core.shader_int64, "shaderInt64")?,
            ..Default::default()
        };
        let mut halves = vk::PhysicalDevice16BitStorageFeatures {
            storage_buffer16_bit_access: needed(
                Capability::StorageBuffer16BitAccess,
                halves.storage_buffer16_bit_access,
                "storageBuffer16BitAccess",
            )?,
            ..Default::default()
        };
        let mut bytes = vk::PhysicalDevice8BitStorageFeatures {
            storage_buffer8_bit_access: needed(
                Capability::StorageBuffer8BitAccess,
                bytes.storage_buffer8_bit_access,
                "storageBuffer8BitAccess",
            )?,
            ..Default::default()
        };

        let extensions = [khr::_8bit_storage::NAME, khr::shader_float_controls::NAME];
        let extensions: Vec<_> =
            extensions.into_iter().filter(|name| self.has(name)).map(CStr::as_ptr).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(self.queue_family)
            .queue_priorities(&[0.5])];
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut halves);
        if has_bytes {
            info = info.push_next(&mut bytes);
        }
        // SAFETY: the device offers each feature and extension, and `info` outlives the call.
        unsafe { self.instance.create_device(self.handle, &info, None) }
            .map_err(failed("open the device"))
    }

    /// One of the `allowed` types of memory that the host can map. It reads cached memory fastest.
    pub fn memory_type(&self, allowed: u32) -> Option<u32> {
        use vk::MemoryPropertyFlags as Is;
        // SAFETY: the handle is one of this instance's.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.handle) };
        let flags = |index: u32| memory.memory_types[index as usize].property_flags;
        (0..memory.memory_type_count)
            .filter(|&index| allowed >> index & 1 == 1)
            .filter(|&index| flags(index).contains(Is::HOST_VISIBLE | Is::HOST_COHERENT))
            .min_by_key(|&index| !flags(index).contains(Is::HOST_CACHED))
    }
}
