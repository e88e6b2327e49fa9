//! What code is made for, and where it runs: by name, or on this machine.

mod triple;

use std::str::FromStr;

use estrin_codegen::built::{self, LeftOut};
use estrin_codegen::{Generator, Isa, Level, ObjectFormat, Platform};

use crate::options::unknown;
use crate::pipeline::{Backend, Spirv, Wasm};
use crate::{Error, vulkan};

/// A machine to compile for, parsed from its name: `native`, `interp`, `amd64`, `arm64`, ..., or a
/// triple such as `aarch64-apple-darwin`. A machine's name alone means ELF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    code: Code,
    runtime: Runtime,
    /// Whether emitted code has every amd64 level, and chooses among them when it runs.
    dispatches: bool,
}

/// What is generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Code {
    /// This machine's own, at no higher an amd64 level than the one named.
    Host(Option<Level>),
    Native(Platform),
    Wasm,
    Shader,
    OpenCl,
}

/// What runs a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Runtime {
    Jit,
    /// It takes the recipes of the code that it stands in for, and so gives the same bits.
    Interpreter,
    /// The index of the device, if one was chosen.
    Vulkan(Option<u32>),
    /// The code is only emitted.
    Elsewhere,
}

/// Each target's name, and then its aliases. `triple` reads the other spellings of a triple.
#[rustfmt::skip]
const NAMES: &[(&[&str], Code, Runtime)] = &[
    (&["native"], Code::Host(None), Runtime::Jit),
    (&["interp"], Code::Host(None), Runtime::Interpreter),
    (&["amd64", "x86_64", "x86-64", "x64"], Code::Native(Platform::AMD64_ELF), Runtime::Elsewhere),
    (&["arm64", "aarch64"], Code::Native(Platform::ARM64_ELF), Runtime::Elsewhere),
    (&["riscv64", "rv64", "riscv64gc"], Code::Native(Platform::RISCV64_ELF), Runtime::Elsewhere),
    (&["loong64", "loongarch64"], Code::Native(Platform::LOONG64_ELF), Runtime::Elsewhere),
    (&["mips"], Code::Native(Platform::MIPS_ELF), Runtime::Elsewhere),
    (&["mipsle", "mipsel"], Code::Native(Platform::MIPSLE_ELF), Runtime::Elsewhere),
    (&["mips64"], Code::Native(Platform::MIPS64_ELF), Runtime::Elsewhere),
    (&["mips64le", "mips64el"], Code::Native(Platform::MIPS64LE_ELF), Runtime::Elsewhere),
    (&["x86_64-pc-windows-msvc"], Code::Native(Platform::AMD64_COFF), Runtime::Elsewhere),
    (&["aarch64-pc-windows-msvc"], Code::Native(Platform::ARM64_COFF), Runtime::Elsewhere),
    (&["x86_64-apple-darwin"], Code::Native(Platform::AMD64_MACHO), Runtime::Elsewhere),
    (&["aarch64-apple-darwin"], Code::Native(Platform::ARM64_MACHO), Runtime::Elsewhere),
    (&["wasm", "wasm32", "wasm32-unknown-unknown"], Code::Wasm, Runtime::Elsewhere),
    (&["spirv"], Code::Shader, Runtime::Vulkan(None)),
    (&["spirv-opencl"], Code::OpenCl, Runtime::Elsewhere),
];

const CPUS: [(&str, Level); 3] =
    [("x86-64-v2", Level::V2), ("x86-64-v3", Level::V3), ("x86-64-v4", Level::V4)];

const DISPATCH: &str = "dispatch";

/// Each target's name, without its aliases.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().map(|row| row.0[0])
}

const HOST_FORMAT: ObjectFormat = match () {
    _ if cfg!(windows) => ObjectFormat::Coff,
    _ if cfg!(target_os = "macos") => ObjectFormat::MachO,
    _ => ObjectFormat::Elf,
};

impl Default for Target {
    /// `native`
    fn default() -> Target {
        Target { code: Code::Host(None), runtime: Runtime::Jit, dispatches: false }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Target, Error> {
        let Some(target) = Target::named(name).or_else(|| Target::of_triple(name)) else {
            return Err(unknown("target", name, names()));
        };
        // The interpreter can stand in for this machine's back end.
        if !matches!(target.code, Code::Host(_)) {
            target.backend()?;
        }
        Ok(target)
    }
}

impl Target {
    fn named(name: &str) -> Option<Target> {
        let &(_, code, runtime) = NAMES.iter().find(|row| row.0.contains(&name))?;
        Some(Target { code, runtime, dispatches: false })
    }

    fn of_triple(triple: &str) -> Option<Target> {
        let (machine, rest) = triple.split_once('-')?;
        let target = Target::named(machine)?;
        let Code::Native(machine) = target.code else { return None };
        Some(Target { code: Code::Native(triple::platform(machine, rest)?), ..target })
    }

    /// Picks an amd64 level: `x86-64-v2`, `x86-64-v3` (the default) or `x86-64-v4`. What is emitted has
    /// the level that is named. What runs here has that one, or this machine's own if it is lower.
    /// With `dispatch`, what is emitted has all three, and takes the best that its machine has.
    pub fn with_cpu(self, name: &str) -> Result<Target, Error> {
        let cpus = CPUS.into_iter().chain([(DISPATCH, Level::V4)]);
        let Some((_, level)) = cpus.clone().find(|row| row.0 == name) else {
            return Err(unknown("CPU", name, cpus.map(|row| row.0)));
        };
        let code = match self.code {
            Code::Host(_) => Some(Code::Host(Some(level))),
            Code::Native(platform) => platform.with_level(level).map(Code::Native),
            _ => None,
        };
        let code = code.ok_or_else(|| Error::option(format!("`{name}` is a CPU of amd64 only")))?;
        Ok(Target { code, dispatches: name == DISPATCH, ..self })
    }

    /// Picks the Vulkan device of `spirv` by its number, or by part of its name. Without this, a
    /// GPU is preferred. What is emitted for a chosen device asks for the float controls that it has.
    pub fn with_device(self, name: &str) -> Result<Target, Error> {
        let Runtime::Vulkan(_) = self.runtime else {
            return Err(Error::option("only the target `spirv` has devices"));
        };
        Ok(Target { runtime: Runtime::Vulkan(Some(vulkan::find_device(name)?)), ..self })
    }

    pub(crate) fn runtime(self) -> Runtime {
        self.runtime
    }

    pub(crate) fn check_runs_here(self) -> Result<(), Error> {
        match self.runtime {
            Runtime::Elsewhere => Err(Error::option("code for this target is compiled, not run")
                .with_help("run with the target `native`, `interp` or `spirv`")),
            _ => Ok(()),
        }
    }

    /// The target of emitted code, which may run elsewhere: a named CPU stands, whatever ours is.
    /// `native` has this system's objects and calling convention, which the JIT's may differ from.
    pub(crate) fn as_named(self) -> Result<Target, Error> {
        let machine = match self.code {
            Code::Host(Some(level)) if cfg!(target_arch = "x86_64") => {
                Platform::AMD64_ELF.with_level(level)
            }
            Code::Host(Some(_)) => {
                return Err(Error::option("that CPU is an amd64, and this machine is not")
                    .with_help("name the target `amd64`"));
            }
            Code::Host(None) => Platform::host(),
            _ => None,
        };
        let platform = machine.and_then(|machine| machine.with_format(HOST_FORMAT));
        Ok(Target { code: platform.map_or(self.code, Code::Native), ..self })
    }

    /// Whether its objects are linked into a program beside the C library.
    pub(crate) fn has_libc(self) -> bool {
        matches!(self.code, Code::Host(_) | Code::Native(_))
    }

    /// Under `dispatch`, the same target at each level, from the lowest up.
    pub(crate) fn dispatched_levels(self) -> Option<[Target; 3]> {
        let at = |(name, _)| self.with_cpu(name).expect("only amd64 dispatches");
        self.dispatches.then(|| CPUS.map(at))
    }

    pub(crate) fn is_wasm(self) -> bool {
        self.code == Code::Wasm
    }

    pub(crate) fn is_spirv(self) -> bool {
        matches!(self.code, Code::Shader | Code::OpenCl)
    }

    /// The one place that chooses among the kinds of back end.
    pub(crate) fn backend(self) -> Result<Box<dyn Backend>, Error> {
        let device = if let Runtime::Vulkan(device) = self.runtime { device } else { None };
        let has_spirv = const { built::SPIRV || cfg!(feature = "vulkan") };
        Ok(match self.code {
            Code::Host(_) | Code::Native(_) => Box::new(self.generator()?),
            Code::Wasm if built::WASM => Box::new(Wasm),
            Code::Wasm => return Err(left_out(LeftOut { feature: "wasm" })),
            Code::Shader if has_spirv => Box::new(Spirv::Vulkan { device }),
            Code::OpenCl if has_spirv => Box::new(Spirv::OpenCl),
            Code::Shader | Code::OpenCl => return Err(left_out(LeftOut { feature: "spirv" })),
        })
    }

    /// The back end of native code, or why there is none.
    pub(crate) fn generator(self) -> Result<Generator, Error> {
        let platform =
            self.platform().ok_or_else(|| Error::option("estrin has no back end for this CPU"))?;
        platform.generator().map_err(left_out)
    }

    pub(crate) fn platform(self) -> Option<Platform> {
        match self.code {
            Code::Native(platform) => Some(platform),
            Code::Host(ceiling) => Platform::host().and_then(|host| match (host.isa(), ceiling) {
                (Isa::Amd64(best), Some(level)) => host.with_level(best.min(level)),
                _ => Some(host),
            }),
            _ => None,
        }
    }
}

fn left_out(LeftOut { feature }: LeftOut) -> Error {
    Error::option(format!("this estrin was built without its `{feature}` back end"))
        .with_help(format!("turn on the crate's feature `{feature}`, or `all-targets`"))
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Every back end that this build has, at each of its levels.
    pub(crate) fn all() -> Vec<Target> {
        let named = NAMES.iter().filter(|row| match row.1 {
            Code::Host(_) => false,
            Code::Native(platform) => platform.format() == ObjectFormat::Elf,
            _ => true,
        });
        let levels = |target: Target| match CPUS.map(|row| target.with_cpu(row.0)) {
            [Err(_), ..] => vec![target],
            levels => levels.map(Result::unwrap).into(),
        };
        named.flat_map(|row| row.0[0].parse()).flat_map(levels).collect()
    }

    #[test]
    fn a_triple_names_a_platform_or_none() {
        let rows = [
            ("amd64", "x86_64-linux-gnu x86_64-unknown-linux-musl amd64-portbld-freebsd14.1"),
            ("amd64", "x86_64-redhat-linux x86_64-unknown-netbsd"),
            ("arm64", "aarch64-linux-android21 aarch64-none-linux-gnu"),
            ("riscv64", "riscv64gc-unknown-linux-gnu"),
            ("mipsle", "mipsel-linux-gnu"),
            ("mips64le", "mips64el-linux-gnuabi64"),
            ("x86_64-pc-windows-msvc", "x86_64-w64-mingw32 x86_64-pc-windows-gnu x64-windows"),
            ("aarch64-pc-windows-msvc", "aarch64-pc-windows-gnullvm arm64-pc-windows-msvc19.33.0"),
            ("x86_64-apple-darwin", "x86_64-apple-macosx10.15.0 x86_64-macos"),
            ("aarch64-apple-darwin", "arm64-apple-darwin23.1.0 arm64-apple-macos14"),
            ("none", "x86_64-linux-gnux32 aarch64-linux-gnu_ilp32 loongarch64-linux-gnusf"),
            ("none", "mips64-linux-gnu mips64-linux-gnuabin32 mips-linux-musl x86_64-unknown-none"),
            ("none", "arm64e-apple-darwin arm64ec-pc-windows-msvc arm64-apple-ios i686-linux-gnu"),
            ("none", "riscv64-pc-windows-msvc wasm32-linux native-linux amd64- amd64-a-b-linux -"),
        ];
        for (name, triples) in rows {
            for triple in triples.split(' ') {
                assert_eq!(Target::of_triple(triple), Target::named(name), "{triple}");
            }
        }
    }

    /// It holds for any features, such as `--no-default-features --features wasm`.
    #[test]
    fn a_target_is_refused_by_name_if_the_features_name_only_others() {
        let is_native = |arch| cfg!(feature = "native") && std::env::consts::ARCH == arch;
        let features = [
            ("amd64", cfg!(feature = "amd64") || is_native("x86_64")),
            ("arm64", cfg!(feature = "arm64") || is_native("aarch64")),
            ("loong64", cfg!(feature = "loong64")),
            ("mips", cfg!(feature = "mips")),
            ("riscv64", cfg!(feature = "riscv64")),
            ("spirv", cfg!(feature = "spirv")),
            ("wasm", cfg!(feature = "wasm")),
        ];
        let names_none = !cfg!(feature = "native") && features.iter().all(|row| !row.1);
        for (name, is_named) in features {
            let is_built = is_named || names_none || name == "spirv" && cfg!(feature = "vulkan");
            match name.parse::<Target>() {
                Ok(_) => assert!(is_built, "{name}"),
                Err(error) => assert!(!is_built && error.message().contains(name), "{error}"),
            }
        }
    }
}
