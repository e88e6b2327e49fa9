//! C's description of an array, checked as far as it can be.

use estrin::DType::{self, *};
use estrin::{Input, Output};
use smallvec::{SmallVec, smallvec};

use crate::error::{Error, Kind};
use crate::list;

const MAX_RANK: usize = 64;

/// In the order of `estrin_type`, from 1.
const TYPES: [DType; 15] =
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128];

pub fn type_code(dtype: Option<&DType>) -> i32 {
    (1..).zip(&TYPES).find(|row| Some(row.1) == dtype).map_or(0, |row| row.0)
}

/// `estrin_input` and `estrin_output`
#[repr(C)]
pub struct Array {
    code: i32,
    data: *mut u8,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
}

type Strides = SmallVec<[isize; 4]>;

impl Array {
    /// # Safety
    ///
    /// The fields are as the header says, and the elements may be read.
    pub unsafe fn input(&self, index: usize) -> Result<Input<'_>, Error> {
        // SAFETY: as the caller promises.
        unsafe {
            let (dtype, shape, strides) = self.layout("input", index)?;
            Ok(Input::from_raw_parts(dtype, self.data, shape, &strides))
        }
    }

    /// # Safety
    ///
    /// The fields are as the header says, and the elements may be written.
    pub unsafe fn output(&self, index: usize) -> Result<Output<'_>, Error> {
        // SAFETY: as the caller promises.
        unsafe {
            let (dtype, shape, strides) = self.layout("output", index)?;
            Ok(Output::from_raw_parts(dtype, self.data, shape, &strides))
        }
    }

    /// # Safety
    ///
    /// `shape` and `strides` are each null, or have `rank` items.
    unsafe fn layout(&self, role: &str, index: usize) -> Result<(DType, &[usize], Strides), Error> {
        let misfit = |fault: &str| Error::new(Kind::Array, format!("{role} {index} {fault}"));
        let dtype = (1..).zip(TYPES).find(|row| row.0 == self.code);
        let (_, dtype) = dtype.ok_or_else(|| misfit("has no known type"))?;
        if self.rank > MAX_RANK {
            return Err(misfit(&format!("has more than {MAX_RANK} axes")));
        }
        // SAFETY: as the caller promises.
        let shape = unsafe { list(self.shape, self.rank, "an array's shape") }?;
        let packed = packed_strides(dtype, shape).ok_or_else(|| misfit("is too large"))?;
        let strides = match self.strides.is_null() {
            true => packed,
            // SAFETY: as the caller promises.
            false => Strides::from_slice(unsafe { list(self.strides, self.rank, "strides") }?),
        };
        let reach = shape.iter().zip(&strides).fold(dtype.size(), |reach, (length, stride)| {
            reach.saturating_add(length.saturating_sub(1).saturating_mul(stride.unsigned_abs()))
        });
        if isize::try_from(reach).is_err() {
            return Err(misfit("is too large"));
        }
        if self.data.is_null() && !shape.contains(&0) {
            return Err(Error::null(&format!("the data of {role} {index}")));
        }
        Ok((dtype, shape, strides))
    }
}

/// Those of C's order, unless the array could not fit in memory.
fn packed_strides(dtype: DType, shape: &[usize]) -> Option<Strides> {
    let (mut strides, mut bytes): (Strides, _) = (smallvec![0; shape.len()], dtype.size() as isize);
    for (stride, &length) in strides.iter_mut().zip(shape).rev() {
        *stride = bytes;
        bytes = bytes.checked_mul(length.max(1).try_into().ok()?)?;
    }
    Some(strides)
}
