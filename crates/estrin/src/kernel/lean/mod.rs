//! Code that is quick to compile, and that serves a routine until it has done enough to repay more.
//!
//! | Code | It has | It is compiled |
//! | --- | --- | --- |
//! | hot | one unrolled copy, no tail and no cold code | first, if the function has a hot path |
//! | whole | the same with the cold code | when the hot code flags an element |
//! | full | all that an object has | once `LONG_RUN` elements have been asked for |
//!
//! All three give the same bits. Elements pass through buffers, which are padded to whole batches.
//! So the first two need no tail, and the inputs are still there when they are needed again.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use estrin_ir::Function;
use estrin_passes::vectorize::Lengths;
use smallvec::SmallVec;

use super::buffer::{CACHE_LINE, Room};
use super::cache::Cache;
use super::memory::Executable;
use super::routine::{Code, dtypes};
use super::with_ieee_mode;
use crate::pipeline::{self, LEAN_BATCH, timed};
use crate::target::Runtime;
use crate::{Error, Options};

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;

/// So many elements get the full code. The time to compile it and the time that it saves on an
/// element both grow with the function, so one number serves all. It is below the number that would
/// break even, since a routine that has come so far is likely to go on.
pub(super) const LONG_RUN: usize = 1 << 16;
/// What filling the buffers for a call is counted as, in elements.
const CALL: usize = 32;
/// The elements in a buffer.
const BUFFER: usize = 16 * LEAN_BATCH;

pub(super) struct Lean {
    /// Its math is not yet expanded.
    function: Function,
    options: Options,
    /// The size of an element of each input, or 0 if it is uniform, and then of each output.
    sizes: Vec<usize>,
    /// It has a further output: an `i64` that is 0 where the others are right.
    hot: Option<Executable>,
    /// `None` if the system has refused its memory.
    whole: Cache<(), Option<Executable>>,
    full: Cache<(), Code>,
    /// How many elements have been asked for.
    asked: AtomicUsize,
}

impl Lean {
    /// `None` if no machine code is to be had. The function has no loop.
    pub fn new(function: &Function, options: &Options) -> Result<Option<Lean>, Error> {
        if options.target.runtime() != Runtime::Jit {
            return Ok(None);
        }
        let signature = &function.signature;
        let dtypes = dtypes(&[&signature.inputs[..], &signature.outputs].concat());
        let size = |slot| if signature.is_uniform(slot) { 0 } else { dtypes[slot].size() };
        let hot = pipeline::expand_hot_path(function, options).map_err(Error::without_source)?;
        let lean = Lean {
            function: function.clone(),
            options: options.clone(),
            sizes: (0..dtypes.len()).map(size).collect(),
            hot: hot.and_then(|hot| load(hot, true, options)),
            whole: Cache::default(),
            full: Cache::default(),
            asked: AtomicUsize::new(0),
        };
        Ok((lean.hot.is_some() || lean.whole()?.is_some()).then_some(lean))
    }

    /// If it has been compiled.
    #[inline]
    pub fn full(&self) -> Option<&Code> {
        self.full.values().next()
    }

    /// The full code, if so many more `elements` repay it, or if it is there already.
    #[inline]
    pub fn full_if_repaid(&self, elements: usize) -> Result<Option<&Code>, Error> {
        match self.full() {
            None if self.asked.load(Relaxed).saturating_add(elements) < LONG_RUN => Ok(None),
            None => self.compile_full().map(Some),
            full => Ok(full),
        }
    }

    fn compile_full(&self) -> Result<&Code, Error> {
        let compile = || Code::full(self.function.clone(), Lengths::Any, &self.options);
        self.full.get(&(), || with_ieee_mode(compile))
    }

    fn whole(&self) -> Result<Option<&Executable>, Error> {
        let compile = || {
            let mut function = self.function.clone();
            pipeline::expand(&mut function, &self.options).map_err(Error::without_source)?;
            Ok(load(function, false, &self.options))
        };
        self.whole.get(&(), || with_ieee_mode(compile)).map(Option::as_ref)
    }

    /// # Safety
    ///
    /// As for `Code::call`.
    pub unsafe fn call(&self, arrays: &[*mut u8], count: usize) -> Result<(), Error> {
        if let Some(full) = self.full_if_repaid(count)? {
            // SAFETY: as the caller promises.
            return unsafe { full.call(arrays, count) };
        }
        self.asked.fetch_add(count + CALL, Relaxed);
        let capacity = count.min(BUFFER).next_multiple_of(LEAN_BATCH);
        let bytes = |size: usize| (capacity * size).next_multiple_of(CACHE_LINE);
        let flag_bytes = bytes(size_of::<u64>());
        let all_bytes = flag_bytes + self.sizes.iter().map(|&size| bytes(size)).sum::<usize>();
        let mut room = Room::new(all_bytes).expect("the buffers are small");
        let (flags, mut buffers) = (room.start(), SmallVec::<[_; 10]>::from_slice(arrays));
        let mut next = flags.wrapping_add(flag_bytes);
        for (buffer, &size) in buffers.iter_mut().zip(&self.sizes).filter(|it| *it.1 > 0) {
            (*buffer, next) = (next, next.wrapping_add(bytes(size)));
        }

        let (input_count, sizes) = (self.function.signature.inputs.len(), &self.sizes);
        for first in (0..count).step_by(BUFFER) {
            let real = BUFFER.min(count - first);
            let padded = real.next_multiple_of(LEAN_BATCH);
            let place = |slot: usize| arrays[slot].wrapping_add(first * sizes[slot]);
            // SAFETY: each array has `real` elements from `first` on, and its buffer has room for
            // `padded`. The buffers are aligned, and overlap nothing.
            unsafe {
                for slot in (0..input_count).filter(|&slot| sizes[slot] > 0) {
                    fill(buffers[slot], place(slot), sizes[slot], [real, padded]);
                }
                self.compute(&mut buffers, flags, padded)?;
                for slot in input_count..sizes.len() {
                    place(slot).copy_from_nonoverlapping(buffers[slot], real * sizes[slot]);
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `Code::call`, with whole batches and with no output that is an input. `flags` has
    /// aligned room for `count` of `u64`.
    unsafe fn compute(
        &self,
        arrays: &mut [*mut u8],
        flags: *mut u8,
        count: usize,
    ) -> Result<(), Error> {
        // SAFETY: as the caller promises. The hot code has no loop, and so does not look for the
        // `AtomicBool`. It writes every flag.
        unsafe {
            if let Some(hot) = self.hot.as_ref().filter(|_| self.whole.values().next().is_none()) {
                let stop = std::mem::replace(&mut arrays[self.sizes.len()], flags);
                hot.call(arrays, count);
                arrays[self.sizes.len()] = stop;
                let flags = std::slice::from_raw_parts(flags.cast::<u64>(), count);
                if flags.iter().fold(0, |any, flag| any | flag) == 0 {
                    return Ok(());
                }
            }
            match self.whole()? {
                Some(whole) => whole.call(arrays, count),
                None => self.compile_full()?.call(arrays, count)?,
            }
        }
        Ok(())
    }
}

/// `None` if there is no back end or no executable memory. The full code then says so.
fn load(expanded: Function, is_hot_path: bool, options: &Options) -> Option<Executable> {
    let code = pipeline::lean_code(expanded, is_hot_path, options.target.generator().ok()?);
    timed("load", || Executable::new(&code)).ok()
}

/// Copies `real` elements of `size` bytes, and repeats the last up to `padded`. An invented one
/// might be a rare case.
///
/// # Safety
///
/// `array` has `real` elements, at least one, and `buffer` has room of its own for `padded`.
unsafe fn fill(buffer: *mut u8, array: *const u8, size: usize, [real, padded]: [usize; 2]) {
    // SAFETY: as the caller promises.
    unsafe {
        buffer.copy_from_nonoverlapping(array, real * size);
        for index in real..padded {
            buffer.add(index * size).copy_from_nonoverlapping(array.add((real - 1) * size), size);
        }
    }
}
