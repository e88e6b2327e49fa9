//! The processor's floating-point mode, which belongs to a thread and which other code may change.
//!
//! A library built with `-ffast-math` switches flush-to-zero on when it is loaded, and a new thread
//! inherits its parent's mode. Every bound of ours assumes IEEE 754's default mode instead.

#![allow(unsafe_code)]

/// Does `work` rounding to nearest, with subnormals kept and no traps. Then puts back the thread's
/// own mode and status flags: lanes that a kernel discards raise flags too, so its flags mean nothing.
#[inline]
pub(crate) fn with_ieee_mode<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(host::State);
    impl Drop for Restore {
        fn drop(&mut self) {
            host::set(self.0);
        }
    }
    /// Arithmetic could be moved across the change of mode, but not out of a call.
    #[inline(never)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    let saved = Restore(host::get());
    let ieee = host::ieee(saved.0);
    if ieee != saved.0 {
        host::set(ieee);
    }
    call(work)
}

#[cfg(target_arch = "x86_64")]
mod host {
    use std::arch::asm;

    /// MXCSR.
    pub type State = u32;

    const FLAGS: State = 0x3F;
    const ALL_TRAPS_MASKED: State = 0x1F80;

    pub fn ieee(state: State) -> State {
        state & FLAGS | ALL_TRAPS_MASKED
    }

    #[inline]
    pub fn get() -> State {
        let mut state = 0;
        // SAFETY: it writes four bytes, to `state`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack)) };
        state
    }

    #[inline]
    pub fn set(state: State) {
        // SAFETY: the state is the one that Rust assumes, or the one that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod host {
    use std::arch::asm;

    /// FPCR, the mode, and FPSR, the flags.
    pub type State = (u64, u64);

    pub fn ieee((_, flags): State) -> State {
        (0, flags)
    }

    #[inline]
    pub fn get() -> State {
        let (mode, flags);
        // SAFETY: any program may read these registers.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) mode, out(reg) flags, options(nostack))
        };
        (mode, flags)
    }

    #[inline]
    pub fn set((mode, flags): State) {
        // SAFETY: the state is the one that Rust assumes, or the one that the thread came with.
        unsafe {
            asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) mode, in(reg) flags, options(nostack))
        };
    }
}

/// No other host gets native code, and its mode is left alone.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod host {
    pub type State = u8;

    pub fn ieee(state: State) -> State {
        state
    }

    pub fn get() -> State {
        0
    }

    pub fn set(_: State) {}
}
