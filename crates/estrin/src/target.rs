//! Where code is to run: by name, or on this machine.

use std::str::FromStr;

use estrin_codegen::{Level, Mips, Target as Machine};
use estrin_spirv::binary::{Buffers, Flavor};

use crate::options::unknown;
use crate::{Error, vulkan};

/// A machine to compile for, parsed from its name: `native`, `interp`, `amd64`, `arm64`, ...
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    place: Place,
    cpu: Option<Level>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    #[default]
    Native,
    Interpreter,
    Machine(Machine),
    /// The index of the device, if one was chosen.
    Vulkan(Option<u32>),
    OpenCl,
}

/// Each target's name, and then its aliases.
const NAMES: &[(&[&str], Place)] = &[
    (&["native"], Place::Native),
    (&["interp"], Place::Interpreter),
    (&["amd64", "x86_64", "x86-64", "x64"], Place::Machine(Machine::Amd64(Level::V3))),
    (&["arm64", "aarch64"], Place::Machine(Machine::Arm64)),
    (&["riscv64", "rv64"], Place::Machine(Machine::Riscv64)),
    (&["loong64", "loongarch64"], Place::Machine(Machine::Loong64)),
    (&["mips"], mips(32, true)),
    (&["mipsle", "mipsel"], mips(32, false)),
    (&["mips64"], mips(64, true)),
    (&["mips64le", "mips64el"], mips(64, false)),
    (&["wasm", "wasm32"], Place::Machine(Machine::Wasm)),
    (&["spirv"], Place::Vulkan(None)),
    (&["spirv-opencl"], Place::OpenCl),
];

const fn mips(bits: u32, big_endian: bool) -> Place {
    Place::Machine(Machine::Mips(Mips { wide: bits == 64, big_endian }))
}

const CPUS: [(&str, Level); 3] =
    [("x86-64-v2", Level::V2), ("x86-64-v3", Level::V3), ("x86-64-v4", Level::V4)];

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Target, Error> {
        match NAMES.iter().find(|row| row.0.contains(&name)) {
            Some(&(_, place)) => Ok(Target { place, cpu: None }),
            None => Err(unknown("target", name, NAMES.iter().map(|row| row.0[0]))),
        }
    }
}

impl Target {
    /// Picks an amd64 level: `x86-64-v2`, `x86-64-v3` (the default) or `x86-64-v4`. What is emitted has
    /// the level that is named. What runs here has that one, or this machine's own if it is lower.
    pub fn with_cpu(self, name: &str) -> Result<Target, Error> {
        let Some(&(_, level)) = CPUS.iter().find(|row| row.0 == name) else {
            return Err(unknown("CPU", name, CPUS.map(|row| row.0)));
        };
        if !matches!(
            self.place,
            Place::Native | Place::Interpreter | Place::Machine(Machine::Amd64(_))
        ) {
            return Err(Error::new(format!("`{name}` is a CPU of amd64 only")));
        }
        Ok(Target { cpu: Some(level), ..self })
    }

    /// Picks the Vulkan device of `spirv` by its number, or by part of its name. Without this, a
    /// GPU is preferred. What is emitted for a chosen device asks for the float controls that it has.
    pub fn with_device(self, name: &str) -> Result<Target, Error> {
        let Place::Vulkan(_) = self.place else {
            return Err(Error::new("only the target `spirv` has devices"));
        };
        Ok(Target { place: Place::Vulkan(Some(vulkan::find_device(name)?)), ..self })
    }

    /// The kind of SPIR-V that it takes, if it takes any.
    pub(crate) fn flavor(self) -> Result<Option<Flavor>, Error> {
        Ok(match self.place {
            Place::Vulkan(device) => {
                let controls = device.map(vulkan::float_controls).transpose()?.unwrap_or_default();
                Some(Flavor::Vulkan { buffers: Buffers::Separate, controls })
            }
            Place::OpenCl => Some(Flavor::OpenCl),
            _ => None,
        })
    }

    /// The target of emitted code, which may run elsewhere: a named CPU stands, whatever ours is.
    pub(crate) fn as_named(self) -> Result<Target, Error> {
        match (self.place, self.cpu) {
            (Place::Native, Some(_)) if !cfg!(target_arch = "x86_64") => {
                Err(Error::new("that CPU is an amd64, and this machine is not")
                    .with_help("name the target `amd64`"))
            }
            (Place::Native, Some(level)) => {
                Ok(Target { place: Place::Machine(Machine::Amd64(level)), ..self })
            }
            _ => Ok(self),
        }
    }

    pub(crate) fn place(self) -> Place {
        self.place
    }

    pub(crate) fn check_runs_here(self) -> Result<(), Error> {
        match self.place {
            Place::Machine(_) | Place::OpenCl => {
                Err(Error::new("code for this target is compiled, not run")
                    .with_help("run with the target `native`, `interp` or `spirv`"))
            }
            _ => Ok(()),
        }
    }

    /// The back end, if there is one. The interpreter takes this machine's, to give the same bits.
    pub(crate) fn machine(self) -> Option<Machine> {
        Some(match (self.place, self.cpu) {
            (Place::Machine(Machine::Amd64(_)), Some(level)) => Machine::Amd64(level),
            (Place::Machine(machine), _) => machine,
            (Place::Vulkan(_) | Place::OpenCl, _) => return None,
            (_, ceiling) => match (host()?, ceiling) {
                (Machine::Amd64(best), Some(level)) => Machine::Amd64(best.min(level)),
                (machine, _) => machine,
            },
        })
    }
}

#[cfg(target_arch = "x86_64")]
fn host() -> Option<Machine> {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let levels = [
        (Level::V2, has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt")),
        (Level::V3, has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe")),
        (Level::V4, has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")),
    ];
    levels.into_iter().take_while(|row| row.1).last().map(|row| Machine::Amd64(row.0))
}

#[cfg(not(target_arch = "x86_64"))]
fn host() -> Option<Machine> {
    cfg!(all(target_arch = "aarch64", target_endian = "little")).then_some(Machine::Arm64)
}
