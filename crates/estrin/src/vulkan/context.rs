//! An opened device, which all the kernels that run on it share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;

use super::device::Device;
use super::failed;
use super::instance::instance;
use super::ring::Ring;
use crate::Error;

pub(super) struct Context {
    pub physical: Device,
    pub device: ash::Device,
    /// Made by the first run. Its lock stands for the queues too, which take one thread at a time.
    ring: Mutex<Option<Ring>>,
    is_lost: AtomicBool,
}

impl Context {
    /// Opening a GPU takes far longer than compiling a kernel, so it stays open until it is lost.
    pub fn shared(physical: Device) -> Result<Arc<Context>, Error> {
        static OPEN: Mutex<Vec<Arc<Context>>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|it| !it.is_lost.load(Ordering::Relaxed));
        if let Some(context) = open.iter().find(|it| it.physical.handle == physical.handle) {
            return Ok(context.clone());
        }
        let device = physical.open().map_err(failed("open the device"))?;
        let (ring, is_lost) = Default::default();
        let context = Arc::new(Context { physical, device, ring, is_lost });
        open.push(context.clone());
        Ok(context)
    }

    /// Lends an idle ring whose slots have at least `bytes`. If `work` succeeds, it leaves the ring
    /// idle. If not, the ring is dropped, which waits for whatever is still under way.
    pub fn with_ring(
        &self,
        bytes: usize,
        work: impl FnOnce(&mut Ring) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // A forked child must not go on to the lock or the driver.
        instance()?;
        let mut kept = self.ring.lock().unwrap_or_else(PoisonError::into_inner);
        let mut ring = match kept.take().filter(|ring| ring.slot_bytes() >= bytes) {
            Some(ring) => ring,
            None => Ring::new(&self.physical, &self.device, bytes)
                .map_err(self.failed("allocate memory"))?,
        };
        work(&mut ring)?;
        *kept = Some(ring);
        Ok(())
    }

    /// As `failed`. After a loss, the next kernel opens the device anew.
    pub fn failed(&self, step: &'static str) -> impl Fn(vk::Result) -> Error {
        move |code| {
            self.is_lost.fetch_or(code == vk::Result::ERROR_DEVICE_LOST, Ordering::Relaxed);
            failed(step)(code)
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        *self.ring.get_mut().unwrap_or_else(PoisonError::into_inner) = None;
        // SAFETY: the ring is gone, and so is every pipeline, since each holds its context.
        unsafe { self.device.destroy_device(None) };
    }
}
