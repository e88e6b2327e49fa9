//! Compiles a formula into a static library, for the machine that Cargo is building for.

use std::{env, fs};

use estrin::{Format, Options, Program};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.target = env::var("TARGET")?.parse()?;
    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
        options.target = options.target.with_cpu("dispatch")?;
    }
    let program = Program::from_formula("gelu(x: f32) = x * ndtr(x)")?;
    let folder = env::var("OUT_DIR")?;
    fs::write(format!("{folder}/libkernels.a"), program.emit(Format::Archive, &[], "", &options)?)?;
    println!("cargo::rustc-link-search=native={folder}");
    println!("cargo::rustc-link-lib=static=kernels");
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
