//! Machine code in pages that are never writable and executable at once.

#![allow(unsafe_code)]

use std::io;
use std::sync::Arc;

use estrin_codegen::Code;

use pages::Pages;

/// The back end uses the System V convention on every operating system.
#[cfg(target_arch = "x86_64")]
type Map = unsafe extern "sysv64" fn(*const *mut u8, usize);
#[cfg(not(target_arch = "x86_64"))]
type Map = unsafe extern "C" fn(*const *mut u8, usize);

/// One `NAME_map`, compiled for this machine.
pub(super) struct Executable {
    pages: Arc<Pages>,
    entry: usize,
}

impl Executable {
    pub fn new(code: &Code) -> io::Result<Executable> {
        let pages = pages::executable(&code.bytes)?;
        publish(&pages)?;
        let pages = Arc::new(pages);
        if super::perf::name(code, pages.as_ptr()) {
            std::mem::forget(Arc::clone(&pages));
        }
        Ok(Executable { pages, entry: code.symbols[0].offset })
    }

    /// # Safety
    ///
    /// As for `Code::call`.
    #[inline]
    pub unsafe fn call(&self, arrays: &[*mut u8], count: usize) {
        // SAFETY: the pages hold a function of this type at `entry`, and outlive the call.
        unsafe {
            let map = std::mem::transmute::<*const u8, Map>(self.pages[self.entry..].as_ptr());
            map(arrays.as_ptr(), count);
        }
    }
}

/// Makes every core fetch the new code. On arm64, a core's instruction cache and pipeline may still
/// hold what was at these addresses before.
fn publish(code: &[u8]) -> io::Result<()> {
    // SAFETY: the range is mapped and readable, and the pipelines are flushed next.
    unsafe { icache_coherence::clear_cache(code.as_ptr().cast(), code.len()) }
        .and_then(|()| icache_coherence::pipeline_flush_mt())
        .map_err(|error| io::Error::other(error.to_string()))
}

#[cfg(not(target_os = "macos"))]
mod pages {
    pub use memmap2::Mmap as Pages;

    pub fn executable(code: &[u8]) -> std::io::Result<Pages> {
        // Populated, so that the copy takes no page faults.
        let mut pages = memmap2::MmapOptions::new().len(code.len()).populate().map_anon()?;
        pages.copy_from_slice(code);
        pages.make_exec()
    }
}

/// The hardened runtime kills a process that runs unsigned code outside a `MAP_JIT` mapping. To a
/// process without the entitlement it refuses that mapping, and the interpreter then takes over.
#[cfg(target_os = "macos")]
mod pages {
    use std::io;

    use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

    pub struct Pages(*mut [u8]);

    // SAFETY: it owns the mapping, which is never written once `executable` has returned.
    unsafe impl Send for Pages {}
    // SAFETY: as above.
    unsafe impl Sync for Pages {}

    /// Apple's own processors refuse `mprotect` on these pages. Instead each thread sees them either
    /// as writable or, to begin with, as executable.
    #[cfg(target_arch = "aarch64")]
    pub fn executable(code: &[u8]) -> io::Result<Pages> {
        let pages = Pages::new(code.len(), PROT_READ | PROT_WRITE | PROT_EXEC)?;
        // SAFETY: the new mapping has room, and this thread runs no generated code meanwhile.
        unsafe {
            libc::pthread_jit_write_protect_np(0);
            pages.0.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::pthread_jit_write_protect_np(1);
        }
        Ok(pages)
    }

    #[cfg(not(target_arch = "aarch64"))]
    pub fn executable(code: &[u8]) -> io::Result<Pages> {
        let pages = Pages::new(code.len(), PROT_READ | PROT_WRITE)?;
        // SAFETY: the new mapping has room, and nothing else refers to it.
        let status = unsafe {
            pages.0.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::mprotect(pages.0.cast(), code.len(), PROT_READ | PROT_EXEC)
        };
        if status == 0 { Ok(pages) } else { Err(io::Error::last_os_error()) }
    }

    impl Pages {
        fn new(length: usize, protection: libc::c_int) -> io::Result<Pages> {
            let flags = MAP_PRIVATE | MAP_ANON | MAP_JIT;
            // SAFETY: the system chooses the address, so no other mapping is replaced.
            match unsafe { libc::mmap(std::ptr::null_mut(), length, protection, flags, -1, 0) } {
                MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(Pages(std::ptr::slice_from_raw_parts_mut(start.cast(), length))),
            }
        }
    }

    impl std::ops::Deref for Pages {
        type Target = [u8];

        fn deref(&self) -> &[u8] {
            // SAFETY: the mapping is readable until `drop`.
            unsafe { &*self.0 }
        }
    }

    impl Drop for Pages {
        fn drop(&mut self) {
            // SAFETY: the mapping is ours, and no borrow of it is left.
            unsafe { libc::munmap(self.0.cast(), self.0.len()) };
        }
    }
}
