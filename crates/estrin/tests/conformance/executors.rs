//! Every way to run a kernel. A back end joins the suite with a row here.

use estrin::{DType, Format, Input, Options, Output, Program, Target};

use crate::arrays::ByteOrder::{Big, Little};
use crate::arrays::{ByteOrder, size};
use crate::emulate::{Emulator, Processor};
use crate::spirv;
use crate::subject::{Kernel, Language, Results, Subject};

pub struct Executor {
    pub name: &'static str,
    target: &'static str,
    cpu: Option<&'static str>,
    /// Where its objects run. Without one, it runs `NAME_map` in this process.
    processor: Option<Processor>,
}

/// It leaves the machine code to the run, whose few elements get lean code.
const LEAN: &str = "jit-lean";

/// The JIT takes the host's best level where that is below a row's.
pub const EXECUTORS: &[Executor] = &[
    INTERPRETER,
    Executor::in_process("jit", "native", None),
    Executor::in_process(LEAN, "native", None),
    #[cfg(target_arch = "x86_64")]
    Executor::in_process("jit-v2", "native", Some("x86-64-v2")),
    #[cfg(target_arch = "x86_64")]
    Executor::in_process("jit-v3", "native", Some("x86-64-v3")),
    #[cfg(feature = "vulkan")]
    Executor::in_process("lavapipe", "spirv", None),
    // Each emulated CPU is the oldest of its level, so a newer instruction is a failure.
    Executor::amd64("x86-64-v2", Emulator::Qemu("qemu-x86_64", "Nehalem")),
    Executor::amd64("x86-64-v3", Emulator::Qemu("qemu-x86_64", "Haswell")),
    Executor::amd64("x86-64-v4", Emulator::Bochs),
    Executor::qemu("arm64", &["--target=aarch64-linux-gnu"], Little, "qemu-aarch64", "cortex-a53"),
    Executor::qemu(
        "riscv64",
        &["--target=riscv64-linux-gnu", "-march=rv64gc"],
        Little,
        "qemu-riscv64",
        "rv64",
    ),
    Executor::qemu(
        "loong64",
        &["--target=loongarch64-linux-gnu", "-mno-lsx"],
        Little,
        "qemu-loongarch64",
        "la464",
    ),
    Executor::qemu("mips", &["--target=mips-linux-gnu"], Big, "qemu-mips", "24Kf"),
    Executor::qemu("mipsle", &["--target=mipsel-linux-gnu"], Little, "qemu-mipsel", "24Kf"),
    Executor::qemu("mips64", &["--target=mips64-linux-gnuabi64"], Big, "qemu-mips64", MIPS64),
    Executor::qemu(
        "mips64le",
        &["--target=mips64el-linux-gnuabi64"],
        Little,
        "qemu-mips64el",
        MIPS64,
    ),
    Executor {
        name: "wasm",
        target: "wasm",
        cpu: None,
        processor: Some(Processor { clang: &[], order: Little, emulator: Emulator::Node }),
    },
];

/// They differ from those above only in calling convention and object format. So the usual tests have
/// them pass arguments and keep registers, and `scripts/test-objects` has them run everything.
pub const OTHER_SYSTEMS: &[Executor] = &[
    Executor::foreign("x86_64-apple-darwin", &["--target=x86_64-apple-macos11"], HASWELL),
    Executor::foreign("aarch64-apple-darwin", &["--target=arm64-apple-macos11"], ARM64),
    Executor::foreign(WINDOWS, &["--target=x86_64-pc-windows-msvc", NO_CHKSTK], HASWELL),
    Executor::foreign(
        "aarch64-pc-windows-msvc",
        &["--target=aarch64-pc-windows-msvc", NO_CHKSTK],
        ARM64,
    ),
    Executor::wine("wine-v2", "x86-64-v2"),
    Executor::wine("wine-v3", "x86-64-v3"),
    Executor::wine("wine-v4", "x86-64-v4"),
    Executor::wine("wine-dispatch", "dispatch"),
];

const HASWELL: Emulator = Emulator::Qemu("qemu-x86_64", "Haswell");
const ARM64: Emulator = Emulator::Qemu("qemu-aarch64", "neoverse-n1");
const WINDOWS: &str = "x86_64-pc-windows-msvc";
/// The driver has no C library to probe its stack.
const NO_CHKSTK: &str = "-mno-stack-arg-probe";
const MIPS64: &str = "MIPS64R2-generic";

pub const INTERPRETER: Executor = Executor::in_process("interp", "interp", None);

/// Debian has no pocl that reads SPIR-V, so only `scripts/test-opencl` runs this one.
pub const OPENCL: Executor = Executor::in_process("pocl", "spirv-opencl", None);

impl Executor {
    const fn in_process(
        name: &'static str,
        target: &'static str,
        cpu: Option<&'static str>,
    ) -> Self {
        Executor { name, target, cpu, processor: None }
    }

    const fn amd64(level: &'static str, emulator: Emulator) -> Self {
        let clang = &["--target=x86_64-linux-gnu"];
        let processor = Some(Processor { clang, order: ByteOrder::Little, emulator });
        Executor { name: level, target: "amd64", cpu: Some(level), processor }
    }

    const fn qemu(
        target: &'static str,
        clang: &'static [&'static str],
        order: ByteOrder,
        program: &'static str,
        cpu: &'static str,
    ) -> Self {
        let processor = Some(Processor { clang, order, emulator: Emulator::Qemu(program, cpu) });
        Executor { name: target, target, cpu: None, processor }
    }

    const fn foreign(
        target: &'static str,
        clang: &'static [&'static str],
        emulator: Emulator,
    ) -> Self {
        let processor = Some(Processor { clang, order: Little, emulator });
        Executor { name: target, target, cpu: None, processor }
    }

    const fn wine(name: &'static str, level: &'static str) -> Self {
        let clang = &["--target=x86_64-w64-mingw32"];
        let processor = Some(Processor { clang, order: Little, emulator: Emulator::Wine });
        Executor { name, target: WINDOWS, cpu: Some(level), processor }
    }

    /// Whether a group of tests is left to `scripts/test-objects`.
    pub fn leaves_to_script(&self, group: &str) -> bool {
        let is_foreign = OTHER_SYSTEMS.iter().any(|other| other.name == self.name);
        is_foreign && (group != "conventions" || self.name.starts_with("wine"))
    }

    /// A fault of its emulator that would spoil the results of a generated subject.
    pub fn fault(&self, subject: &Subject) -> Option<&'static str> {
        // A subject that does not compile has no such fault, and fails when it is run.
        let assembly = || self.emit(subject, Format::Assembly, "").unwrap_or_default();
        self.processor.as_ref()?.emulator.fault(subject, || String::from_utf8(assembly()).unwrap())
    }

    /// The subject, with what this executor computes as its right results.
    pub fn expecting_own_results(&self, mut subject: Subject) -> Subject {
        let results = self.run(&subject, &subject.kernels[0]).unwrap();
        for (call, results) in subject.kernels[0].calls.iter_mut().zip(results) {
            call.expected = results;
        }
        subject
    }

    /// Describes each subject that fails.
    pub fn failures(&self, subjects: &[&Subject]) -> Vec<String> {
        match (self.check(subjects), subjects) {
            (Ok(()), _) => Vec::new(),
            (Err(error), [subject]) => vec![format!("{}: {error}", subject.label)],
            // A crash names no subject, so halve the batch until it does.
            (Err(error), _) => {
                let (first, second) = subjects.split_at(subjects.len() / 2);
                let failures = [self.failures(first), self.failures(second)].concat();
                if failures.is_empty() {
                    vec![format!("only in a batch: {error}")]
                } else {
                    failures
                }
            }
        }
    }

    /// The emulators and the Vulkan driver are those of Linux.
    pub fn lacks_its_tools(&self) -> bool {
        !cfg!(target_os = "linux") && !matches!(self.target, "native" | "interp")
    }

    pub fn is_spirv(&self) -> bool {
        self.target.starts_with("spirv")
    }

    pub fn runs_objects(&self) -> bool {
        self.processor.as_ref().is_some_and(|it| !matches!(it.emulator, Emulator::Node))
    }

    /// As for objects, but with what an assembler makes of our assembly.
    pub fn check_assembly(&self, subjects: &[&Subject]) -> Result<(), String> {
        let processor = self.processor.as_ref().expect("it runs objects");
        processor.check(subjects, |subject, prefix| {
            processor.assemble(&self.emit(subject, Format::Assembly, prefix)?)
        })
    }

    fn check(&self, subjects: &[&Subject]) -> Result<(), String> {
        if let Some(processor) = &self.processor {
            let compile = |subject: &_, prefix: &_| self.emit(subject, Format::Object, prefix);
            return processor.check(subjects, compile);
        }
        for subject in subjects {
            if self.target == "spirv" {
                self.validate(subject)?;
            }
            // Where compiled code gives an empty `min` a value, a run fails.
            for kernel in subject.kernels.iter().filter(|kernel| kernel.length() > 0) {
                kernel.check(&format!("{}_map", kernel.name), &self.run(subject, kernel)?)?;
            }
        }
        Ok(())
    }

    /// Both flavours, although only one runs here.
    fn validate(&self, subject: &Subject) -> Result<(), String> {
        spirv::FLAVORS.into_iter().try_for_each(|(target, environment)| {
            let executor = Executor::in_process(self.name, target, None);
            spirv::validate(&executor.emit(subject, Format::Object, "k_")?, environment)
        })
    }

    pub fn emit(&self, subject: &Subject, format: Format, prefix: &str) -> Result<Vec<u8>, String> {
        attempt(|| program(subject)?.emit(format, &[], prefix, &self.options(subject)?))
    }

    #[expect(unsafe_code, reason = "it calls a kernel on raw arrays")]
    pub fn run(&self, subject: &Subject, kernel: &Kernel) -> Result<Results, String> {
        if self.target == OPENCL.target {
            let module = self.emit(subject, Format::Object, "k_")?;
            return spirv::run_on_opencl(&module, &format!("k_{}_map", kernel.name), kernel);
        }
        let compiled = attempt(|| {
            let program = program(subject)?.with_entry(&kernel.name)?;
            if self.name != LEAN {
                return program.compile(&[], &self.options(subject)?);
            }
            let types =
                program.arguments()?.into_iter().map(|it| it.declared.unwrap_or(DType::F64));
            program.compile_with(&Vec::from_iter(types.map(Into::into)), &self.options(subject)?)
        })?;
        let (count, inputs) = (kernel.calls.len(), ByteOrder::HOST.inputs(kernel));
        let is_uniform = |slot| kernel.signature.is_uniform(slot);
        let outputs = (inputs.len()..).zip(&kernel.signature.outputs);
        let outputs = outputs
            .map(|(slot, &ty)| vec![0xA5; size(ty) * if is_uniform(slot) { 1 } else { count }]);
        let mut buffers: Vec<Vec<u8>> = inputs.into_iter().chain(outputs).collect();
        let mut arrays: Vec<&mut [u8]> = buffers.iter_mut().map(aligned).collect();
        let (read, written) = arrays.split_at_mut(compiled.inputs().len());
        let layout = |slot, dtype: DType| match is_uniform(slot) {
            true => (vec![], vec![]),
            false => (vec![count], vec![dtype.size() as isize]),
        };
        // SAFETY: each input and output has an array of its own, with `count` elements or one.
        let (inputs, mut outputs): (Vec<_>, Vec<_>) = unsafe {
            let inputs = read.iter().zip(compiled.inputs()).zip(0..).map(|((it, &dtype), slot)| {
                let (shape, strides) = layout(slot, dtype);
                Input::from_raw_parts(dtype, it.as_ptr(), &shape, &strides)
            });
            let outputs = written.iter_mut().zip(compiled.outputs()).zip(read.len()..);
            let outputs = outputs.map(|((it, &dtype), slot)| {
                let (shape, strides) = layout(slot, dtype);
                Output::from_raw_parts(dtype, it.as_mut_ptr(), &shape, &strides)
            });
            (inputs.collect(), outputs.collect())
        };
        attempt(|| compiled.run(&inputs, &mut outputs))?;
        if let Some(warning) = compiled.warning() {
            return Err(warning.into());
        }
        let outputs = arrays[kernel.signature.inputs.len()..].iter().map(|array| &**array);
        Ok(ByteOrder::HOST.results(kernel, &outputs.collect::<Vec<_>>()))
    }

    fn options(&self, subject: &Subject) -> Result<Options, estrin::Error> {
        let (mut options, target) = (Options::default(), self.target.parse::<Target>()?);
        options.target = self.cpu.map_or(Ok(target), |cpu| target.with_cpu(cpu))?;
        if self.target == "spirv" {
            options.target = target.with_device("llvmpipe")?;
        }
        options.accuracy = subject.settings.tier.name().parse()?;
        options.fastmath = subject.settings.fastmath.parse()?;
        options.reproducible = subject.settings.reproducible;
        Ok(options)
    }
}

fn program(subject: &Subject) -> Result<Program, estrin::Error> {
    match subject.language {
        Language::Mlir => Program::from_mlir(&subject.text),
        Language::Formula => Program::from_formula(&subject.text),
    }
}

/// A panic in the compiler fails one subject, as an error does.
fn attempt<T>(compile: impl FnOnce() -> Result<T, estrin::Error>) -> Result<T, String> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(compile)) {
        Ok(compiled) => compiled.map_err(|error| error.render(false)),
        Err(_) => Err("the compiler panicked".into()),
    }
}

/// Moves the bytes to an address that suits any scalar.
fn aligned(buffer: &mut Vec<u8>) -> &mut [u8] {
    let length = buffer.len();
    buffer.resize(length + 8, 0);
    let start = buffer.as_ptr().align_offset(8);
    buffer.copy_within(..length, start);
    &mut buffer[start..start + length]
}
