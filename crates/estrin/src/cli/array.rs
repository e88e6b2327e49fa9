//! An array that owns its elements.

use estrin_formula::DTypeExt;
use memmap2::MmapMut;

use crate::kernel::{element_count, shape_text};
use crate::{DType, Error, Input, Kernel, Output};

pub(super) struct Array {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub column_major: bool,
    /// Pages are aligned and zeroed, and asking for too many is an error and not an abort.
    pages: MmapMut,
}

impl Array {
    pub fn zeros(dtype: DType, shape: Vec<usize>) -> Result<Array, Error> {
        let length = element_count(&shape).and_then(|count| count.checked_mul(dtype.size()));
        match length.and_then(|length| MmapMut::map_anon(length).ok()) {
            Some(pages) => Ok(Array { dtype, shape, column_major: false, pages }),
            None => Err(Error::new(format!(
                "there is not enough memory for an array of {dtype} of shape {}",
                shape_text(&shape)
            ))),
        }
    }

    /// The results of `kernel`.
    pub fn compute(kernel: &Kernel, inputs: &[&Array]) -> Result<Vec<Array>, Error> {
        let inputs: Vec<Input> = inputs.iter().map(|array| array.input()).collect();
        let shapes = kernel.output_shapes(&inputs)?;
        let room =
            kernel.outputs().iter().zip(shapes).map(|(&dtype, shape)| Array::zeros(dtype, shape));
        let mut results = room.collect::<Result<Vec<_>, _>>()?;
        kernel.run(&inputs, &mut results.iter_mut().map(Array::output).collect::<Vec<_>>())?;
        Ok(results)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.pages
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.pages
    }

    /// In bytes. Only an empty array can overflow them, and its strides are never used.
    fn strides(&self) -> Vec<isize> {
        let stride = |axis: usize| {
            let faster =
                if self.column_major { &self.shape[..axis] } else { &self.shape[axis + 1..] };
            faster.iter().fold(self.dtype.size(), |step, &length| step.wrapping_mul(length))
                as isize
        };
        (0..self.shape.len()).map(stride).collect()
    }

    #[allow(unsafe_code)]
    fn input(&self) -> Input<'_> {
        // SAFETY: the pages hold just these elements, and stay borrowed.
        unsafe {
            Input::from_raw_parts(self.dtype, self.pages.as_ptr(), &self.shape, &self.strides())
        }
    }

    #[allow(unsafe_code)]
    fn output(&mut self) -> Output<'_> {
        let start = self.pages.as_mut_ptr();
        // SAFETY: the pages hold just these elements, and stay borrowed by this alone.
        unsafe { Output::from_raw_parts(self.dtype, start, &self.shape, &self.strides()) }
    }

    /// Sets each real number, or each part of a complex one, to the bits that `bits` gives for it.
    pub fn fill(&mut self, mut bits: impl FnMut(usize) -> u64) {
        let size = self.dtype.part().size();
        for (index, part) in self.pages.chunks_exact_mut(size).enumerate() {
            part.copy_from_slice(&bits(index).to_le_bytes()[..size]);
            if cfg!(target_endian = "big") {
                part.reverse();
            }
        }
    }

    /// The bits of the real number, or the part of a complex one, at `index`.
    pub fn bits(&self, index: usize) -> u64 {
        let size = self.dtype.part().size();
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.pages[index * size..][..size]);
        if cfg!(target_endian = "big") {
            bytes[..size].reverse();
        }
        u64::from_le_bytes(bytes)
    }
}
