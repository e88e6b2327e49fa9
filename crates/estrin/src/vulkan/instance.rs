//! The Vulkan library, and this process's one instance of it.

use std::sync::LazyLock;

use ash::{khr, vk};

use crate::Error;

/// Where else the library may be. macOS has no Vulkan of its own, and does not search the folders in
/// which the SDK and Homebrew put the loader. MoltenVK, the driver, also works without one.
const OTHER_LIBRARIES: &[&str] = match cfg!(target_os = "macos") {
    true => &[
        "libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "/opt/homebrew/lib/libvulkan.1.dylib",
        "libMoltenVK.dylib",
        "/usr/local/lib/libMoltenVK.dylib",
        "/opt/homebrew/lib/libMoltenVK.dylib",
    ],
    false => &[],
};

struct Loaded {
    _library: ash::Entry,
    instance: ash::Instance,
    process: u32,
}

/// It lives as long as the process: drivers do not take well to being unloaded.
pub(super) fn instance() -> Result<&'static ash::Instance, Error> {
    static LOADED: LazyLock<Result<Loaded, Error>> = LazyLock::new(load);
    let loaded = LOADED.as_ref().map_err(Error::clone)?;
    // The child would wait for ever for the driver's threads, which it does not have.
    if loaded.process != std::process::id() {
        return Err(Error::device(
            "Vulkan cannot be used in a process that was forked from its user",
        ));
    }
    Ok(&loaded.instance)
}

fn load() -> Result<Loaded, Error> {
    // SAFETY: each library is a Vulkan loader or driver, which any process may load.
    let library = unsafe {
        let other = || OTHER_LIBRARIES.iter().find_map(|path| ash::Entry::load_from(path).ok());
        ash::Entry::load().or_else(|error| other().ok_or(error))
    };
    let library =
        library.map_err(|error| no_driver(format!("Vulkan is not installed ({error})")))?;

    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    // A portability driver, such as MoltenVK, builds Vulkan on another API and lacks a few of its
    // graphics features. The loader hides it from a program that does not ask for it.
    let portability = khr::portability_enumeration::NAME;
    let extensions = [portability.as_ptr()];
    // SAFETY: the library is loaded.
    let offered = unsafe { library.enumerate_instance_extension_properties(None) };
    if offered.iter().flatten().any(|it| it.extension_name_as_c_str() == Ok(portability)) {
        info = info
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
            .enabled_extension_names(&extensions);
    }
    // SAFETY: `info` and all that it points to outlive the call.
    let instance = unsafe { library.create_instance(&info, None) }
        .map_err(|code| no_driver(format!("there is no Vulkan driver ({code})")))?;
    Ok(Loaded { _library: library, instance, process: std::process::id() })
}

pub(super) fn no_driver(message: String) -> Error {
    Error::device(message).with_help(match cfg!(target_os = "macos") {
        true => "install MoltenVK",
        false => {
            "install the GPU's Vulkan driver, or lavapipe (mesa-vulkan-drivers on Debian) for the CPU"
        }
    })
}
