//! Stands for the module in a build without the `vulkan` feature: there is no device.

use estrin_ir::Function;
use estrin_spirv::binary::FloatControls;

use crate::{DType, Error};

pub(crate) enum Shader {}

impl Shader {
    pub fn new(_: Function, _: [&[DType]; 2], _: Option<u32>) -> Result<Shader, Error> {
        Err(absent())
    }

    pub fn failure(&self) -> Option<&Error> {
        match *self {}
    }

    #[allow(unsafe_code)]
    pub unsafe fn call(&self, _: &[*mut u8], _: usize) {
        match *self {}
    }
}

pub(crate) fn find_device(_: &str) -> Result<u32, Error> {
    Err(absent())
}

pub(crate) fn float_controls(_: u32) -> Result<FloatControls, Error> {
    Err(absent())
}

fn absent() -> Error {
    Error::device("this estrin was built without its `vulkan` feature")
}
