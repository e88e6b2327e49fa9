//! The SPIR-V dialect's conversions, and binaries. Internal to estrin, with no stable API.

pub mod binary;
mod convert;
mod environment;

pub use convert::{Emulation, convert, convert_dialect};
pub use environment::{Capabilities, Environment, Extensions};

#[cfg(test)]
mod tests {
    use estrin_ir::spirv::{Instruction, Number};

    #[test]
    fn every_row_has_the_number_that_khronos_gives_its_name() {
        for instruction in Instruction::ALL {
            let name = match instruction.number() {
                Number::Core(n) => spirv::Op::from_u32(n).map(|op| format!("spirv.{op:?}")),
                Number::Gl(n) => {
                    spirv::GlslStd450Op::from_u32(n).map(|op| format!("spirv.GL.{op:?}"))
                }
                Number::Cl(n) => {
                    spirv::OpenclStd100Op::from_u32(n).map(|op| format!("spirv.CL.{op:?}"))
                }
            };
            assert_eq!(name.as_deref(), Some(instruction.name()));
        }
    }
}
