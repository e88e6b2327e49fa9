//! The tools that judge a SPIR-V module: the validator, and a host program for OpenCL.

use std::fs;
use std::process::Command;

use crate::arrays::{ByteOrder, size};
use crate::subject::{Kernel, Results};

/// Each target, and the rules that its modules must keep.
pub const FLAVORS: [(&str, &str); 2] = [("spirv", "vulkan1.1"), ("spirv-opencl", "opencl2.0")];

pub fn validate(module: &[u8], environment: &str) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, module).unwrap();
    succeed(Command::new("spirv-val").args(["--target-env", environment]).arg(file.path()))
}

/// Through `opencl.c`, which `scripts/test-opencl` builds.
pub fn run_on_opencl(module: &[u8], entry: &str, kernel: &Kernel) -> Result<Results, String> {
    let host = std::env::var("ESTRIN_OPENCL_HOST").map_err(|_| "run scripts/test-opencl")?;
    let (count, inputs) = (kernel.calls.len(), ByteOrder::HOST.inputs(kernel));
    let outputs = kernel.signature.outputs.iter().map(|&ty| vec![0xA5; size(ty) * count]);
    let folder = tempfile::tempdir().unwrap();
    let save = |(index, bytes): (usize, Vec<u8>)| {
        let path = folder.path().join(index.to_string());
        fs::write(&path, bytes).unwrap();
        path
    };
    let contents = [module.to_vec()].into_iter().chain(inputs).chain(outputs);
    let files: Vec<_> = contents.enumerate().map(save).collect();
    succeed(Command::new(host).args([entry, &count.to_string()]).args(&files))?;
    let outputs = &files[1 + kernel.signature.inputs.len()..];
    let outputs: Vec<_> = outputs.iter().map(|path| fs::read(path).unwrap()).collect();
    Ok(ByteOrder::HOST.results(kernel, &outputs.iter().map(Vec::as_slice).collect::<Vec<_>>()))
}

fn succeed(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("{program}: {error}"))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr))),
    }
}
