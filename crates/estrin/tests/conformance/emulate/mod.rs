//! Objects linked to C from clang and run on an emulated processor, and wasm modules run by node.

mod driver;
mod faults;
mod node;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use driver::{Arrays, Driver};
use estrin_testing::foreign;
use faults::IS_BOCHS_3;

use crate::arrays::ByteOrder;
use crate::subject::{Kernel, Subject};

pub struct Processor {
    /// What makes clang compile for it, beginning with `--target`.
    pub clang: &'static [&'static str],
    pub order: ByteOrder,
    pub emulator: Emulator,
}

pub enum Emulator {
    /// The program and the CPU model.
    Qemu(&'static str, &'static str),
    /// A Skylake-X with no operating system, since qemu has no AVX-512.
    Bochs,
    /// Windows on this machine's own processor, with MinGW's linker and C library.
    Wine,
    /// It loads each module by itself, and calls it from JavaScript.
    Node,
}

/// A kernel that is to be called.
struct Pending<'s> {
    object: usize,
    symbol: String,
    kernel: &'s Kernel,
    arrays: Arrays,
}

impl Processor {
    /// Checks both entry points of every kernel, in one start of the emulator. `compile` writes a
    /// subject's object, with a prefix on its names.
    pub fn check(
        &self,
        subjects: &[&Subject],
        compile: impl Fn(&Subject, &str) -> Result<Vec<u8>, String>,
    ) -> Result<(), String> {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let (mut driver, mut objects, mut pending) = (Driver::default(), Vec::new(), Vec::new());
        for (index, &subject) in subjects.iter().enumerate() {
            let prefix = format!("s{index}_");
            objects.push(format!("{prefix}.o"));
            fs::write(folder.join(&objects[index]), compile(subject, &prefix)?).unwrap();
            for kernel in &subject.kernels {
                let symbol = format!("{prefix}{}", kernel.name);
                let arrays = driver.add(&symbol, kernel, self.order);
                pending.push(Pending { object: index, symbol, kernel, arrays });
            }
        }
        let with_driver = || -> Result<_, String> {
            Ok([&objects[..], &[self.clang(folder, "driver.c", &driver.source(), 0)?]].concat())
        };
        let arena = match self.emulator {
            Emulator::Qemu(qemu, cpu) => {
                self.run_qemu(folder, &with_driver()?, &driver.arena, qemu, cpu)?
            }
            Emulator::Bochs => self.run_bochs(folder, &with_driver()?, &driver.arena)?,
            Emulator::Wine => run_wine(folder, &with_driver()?, &driver.arena)?,
            Emulator::Node => node::call_all(folder, &objects, &pending, &driver.arena)?,
        };
        if !driver.wrote_only_outputs(&arena) {
            return Err("a kernel wrote outside its outputs".into());
        }
        for Pending { kernel, arrays, .. } in pending {
            for (suffix, outputs) in
                std::iter::once(("_map", arrays.map)).chain(arrays.scalar.map(|it| ("", it)))
            {
                let arrays: Vec<_> = outputs.into_iter().map(|output| &arena[output]).collect();
                let entry = format!("{}{suffix} of {} elements", kernel.name, kernel.length());
                kernel.check(&entry, &self.order.results(kernel, &arrays))?;
            }
        }
        Ok(())
    }

    fn run_qemu(
        &self,
        folder: &Path,
        objects: &[String],
        arena: &[u8],
        qemu: &str,
        cpu: &str,
    ) -> Result<Vec<u8>, String> {
        let runner = self.clang(folder, "runner.c", include_str!("runner.c"), arena.len())?;
        let linker = foreign::linker(self.clang[0].trim_start_matches("--target="));
        run(command(folder, &linker).arg(runner).args(objects))?;
        foreign::make_runnable(&folder.join("program"));
        run(command(folder, &[qemu, "-cpu", cpu, "program"]).stdin(input(folder, arena)))
    }

    fn run_bochs(
        &self,
        folder: &Path,
        objects: &[String],
        arena: &[u8],
    ) -> Result<Vec<u8>, String> {
        const ROM_BYTES: usize = 0x1_0000;
        const RAM: usize = 0x10_0000;
        const ARENA: usize = 0x100_0000;
        let rom = self.clang(folder, "bochs.S", include_str!("bochs.S"), ARENA)?;
        fs::write(folder.join("bochs.ld"), include_str!("bochs.ld")).unwrap();
        let link = ["ld.lld-22", "-T", "bochs.ld", "-e", "run_all", "--oformat=binary", "-o", "-"];
        let mut image = run(command(folder, &link).arg(rom).args(objects))?;
        let mut ram = image.split_off(ROM_BYTES);
        assert!(ram.len() <= ARENA - RAM, "the code overlaps the arena");
        ram.resize(ARENA - RAM, 0);
        ram.extend_from_slice(arena);
        fs::write(folder.join("rom"), image).unwrap();
        fs::write(folder.join("ram"), &ram).unwrap();
        fs::write(folder.join("bochsrc"), include_str!("bochsrc")).unwrap();

        // Bochs 2.7 maps memory on first use, and scrambles a large image unless it is read in order.
        let pages = (RAM..RAM + ram.len()).step_by(0x1_0000).chain([RAM + ram.len()]);
        let mut script: String = pages.map(|address| format!("xp {address}\n")).collect();
        script += &format!("c\nwritemem \"out\" {ARENA} {}\nq\n", arena.len());
        let mut bochs = command(folder, &["bochs-bin", "-q", "-f", "bochsrc"]);
        // From version 3 on, Bochs starts its debugger only when asked.
        bochs.args(IS_BOCHS_3.then_some("-debugger"));
        let ended = run(bochs.env("TERM", "dumb").stdin(input(folder, script.as_bytes())));
        fs::read(folder.join("out")).map_err(|_| format!("Bochs stopped early: {:?}", ended.err()))
    }

    /// Compiles `source` with `ARENA` defined, and names the object.
    fn clang(
        &self,
        folder: &Path,
        name: &str,
        source: &str,
        arena: usize,
    ) -> Result<String, String> {
        let (object, arena) = (format!("{name}.o"), format!("-DARENA={arena}"));
        fs::write(folder.join(name), source).unwrap();
        let clang = [
            "clang-22",
            "-ffreestanding",
            "-fno-stack-protector",
            "-c",
            name,
            &arena,
            "-o",
            &object,
        ];
        // The driver is not optimized, so that it saves no register that the runner is watching.
        let level = if name == "runner.c" { "-O2" } else { "-O0" };
        run(command(folder, &clang).arg(level).args(self.clang))?;
        Ok(object)
    }

    /// The object that clang makes of `--emit asm`.
    pub fn assemble(&self, assembly: &[u8]) -> Result<Vec<u8>, String> {
        let folder = tempfile::tempdir().unwrap();
        let object =
            self.clang(folder.path(), "kernel.s", &String::from_utf8_lossy(assembly), 0)?;
        Ok(fs::read(folder.path().join(object)).unwrap())
    }
}

fn run_wine(folder: &Path, objects: &[String], arena: &[u8]) -> Result<Vec<u8>, String> {
    fs::write(folder.join("runner.c"), include_str!("runner.c")).unwrap();
    let size = format!("-DARENA={}", arena.len());
    let link =
        ["x86_64-w64-mingw32-gcc", "-O2", "-DHOSTED", &size, "runner.c", "-o", "program.exe"];
    run(command(folder, &link).arg("-Wl,--fatal-warnings").args(objects))?;
    run(command(folder, &["wine", "program.exe"]).stdin(input(folder, arena)))
}

/// With a time limit, since wrong code may loop for ever.
fn command(folder: &Path, words: &[&str]) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", "120"]).args(words).current_dir(folder);
    command
}

fn input(folder: &Path, bytes: &[u8]) -> Stdio {
    fs::write(folder.join("input"), bytes).unwrap();
    File::open(folder.join("input")).unwrap().into()
}

fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        let last: Vec<_> = errors.lines().rev().take(12).collect();
        let last: Vec<_> = last.into_iter().rev().collect();
        return Err(format!("{command:?}: {}\n{}", output.status, last.join("\n")));
    }
    Ok(output.stdout)
}
