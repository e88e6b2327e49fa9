//! Machine code in pages that are never writable and executable at once.

#![allow(unsafe_code)]

use std::io;
use std::sync::Arc;

use estrin_codegen::Code;
use memmap2::{Mmap, MmapMut};

/// The back end uses the System V convention on every operating system.
#[cfg(target_arch = "x86_64")]
type Map = unsafe extern "sysv64" fn(*const *mut u8, usize);
#[cfg(not(target_arch = "x86_64"))]
type Map = unsafe extern "C" fn(*const *mut u8, usize);

/// One `NAME_map`, compiled for this machine.
pub(super) struct Executable {
    pages: Arc<Mmap>,
    entry: usize,
}

impl Executable {
    pub fn new(code: &Code) -> io::Result<Executable> {
        let mut pages = MmapMut::map_anon(code.bytes.len())?;
        pages.copy_from_slice(&code.bytes);
        let pages = pages.make_exec()?;
        flush_instruction_cache(&pages);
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

#[cfg(all(target_arch = "aarch64", unix))]
fn flush_instruction_cache(code: &[u8]) {
    unsafe extern "C" {
        /// From the C compiler's runtime, which Rust's standard library links.
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let range = code.as_ptr_range();
    // SAFETY: the range is mapped and readable, and its contents do not change.
    unsafe { __clear_cache(range.start, range.end) }
}

/// amd64 keeps its caches coherent, and no other host gets native code.
#[cfg(not(all(target_arch = "aarch64", unix)))]
fn flush_instruction_cache(_: &[u8]) {}
