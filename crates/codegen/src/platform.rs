//! The processors and systems that native code is made for.

use object::Endianness;

use crate::amd64::Level;
use crate::convention::{self, Convention};
use crate::mips::Mips;
use crate::object::ObjectFormat;
use crate::variant::VectorCall;

/// An instruction set, with the features that code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Amd64(Level),
    Arm64,
    Loong64,
    Mips(Mips),
    Riscv64,
}

impl Isa {
    pub(crate) fn byte_order(self) -> Endianness {
        match self {
            Isa::Mips(Mips { big_endian: true, .. }) => Endianness::Big,
            _ => Endianness::Little,
        }
    }
}

/// All that decides an object's contents, apart from its functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Platform {
    pub(crate) isa: Isa,
    pub(crate) convention: &'static Convention,
    pub(crate) format: ObjectFormat,
    /// Set only while a vector variant is compiled.
    pub(crate) vector_call: Option<VectorCall>,
}

/// A row for each combination that exists.
#[rustfmt::skip]
impl Platform {
    pub const AMD64_ELF: Platform = elf(Isa::Amd64(Level::V3), &convention::SYSTEM_V);
    pub const ARM64_ELF: Platform = elf(Isa::Arm64, &convention::AAPCS64);
    pub const LOONG64_ELF: Platform = elf(Isa::Loong64, &convention::LOONG64_LP64D);
    pub const RISCV64_ELF: Platform = elf(Isa::Riscv64, &convention::RISCV64_LP64D);
    pub const MIPS_ELF: Platform = elf(Isa::Mips(Mips::BIG_32), &convention::O32);
    pub const MIPSLE_ELF: Platform = elf(Isa::Mips(Mips::LITTLE_32), &convention::O32);
    pub const MIPS64_ELF: Platform = elf(Isa::Mips(Mips::BIG_64), &convention::N64);
    pub const MIPS64LE_ELF: Platform = elf(Isa::Mips(Mips::LITTLE_64), &convention::N64);
    pub const AMD64_COFF: Platform = coff(Isa::Amd64(Level::V3), &convention::WIN64);
    pub const ARM64_COFF: Platform = coff(Isa::Arm64, &convention::AAPCS64);
    pub const AMD64_MACHO: Platform = macho(Isa::Amd64(Level::V3), &convention::SYSTEM_V);
    pub const ARM64_MACHO: Platform = macho(Isa::Arm64, &convention::APPLE_ARM64);
}

const fn elf(isa: Isa, convention: &'static Convention) -> Platform {
    Platform { isa, convention, format: ObjectFormat::Elf, vector_call: None }
}

const fn coff(isa: Isa, convention: &'static Convention) -> Platform {
    Platform { format: ObjectFormat::Coff, ..elf(isa, convention) }
}

const fn macho(isa: Isa, convention: &'static Convention) -> Platform {
    Platform { format: ObjectFormat::MachO, ..elf(isa, convention) }
}

impl Platform {
    /// This machine at its best, if it has a JIT. That calls with the convention of these rows on
    /// every operating system.
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Option<Platform> {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        let levels = [
            (Level::V2, has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt")),
            (Level::V3, has!("avx" "avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe")),
            (Level::V4, has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")),
        ];
        let (best, _) = levels.into_iter().take_while(|row| row.1).last()?;
        Platform::AMD64_ELF.with_level(best)
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn host() -> Option<Platform> {
        cfg!(all(target_arch = "aarch64", target_endian = "little")).then_some(Platform::ARM64_ELF)
    }

    pub fn isa(self) -> Isa {
        self.isa
    }

    pub fn format(self) -> ObjectFormat {
        self.format
    }

    /// The platform of this instruction set whose objects have another format, if there is one.
    pub fn with_format(self, format: ObjectFormat) -> Option<Platform> {
        let row = match (self.isa, format) {
            _ if format == self.format => self,
            (Isa::Amd64(_), ObjectFormat::Elf) => Platform::AMD64_ELF,
            (Isa::Amd64(_), ObjectFormat::Coff) => Platform::AMD64_COFF,
            (Isa::Amd64(_), ObjectFormat::MachO) => Platform::AMD64_MACHO,
            (Isa::Arm64, ObjectFormat::Elf) => Platform::ARM64_ELF,
            (Isa::Arm64, ObjectFormat::Coff) => Platform::ARM64_COFF,
            (Isa::Arm64, ObjectFormat::MachO) => Platform::ARM64_MACHO,
            _ => return None,
        };
        Some(Platform { isa: self.isa, ..row })
    }

    /// Whether each function starts with the instruction that an indirect call must land on, where
    /// the processor checks that. Only ELF systems have it checked.
    pub(crate) fn has_landing_pads(self) -> bool {
        self.format == ObjectFormat::Elf
    }

    /// Whether `Generator::shared_library` can write one.
    pub fn has_shared_libraries(self) -> bool {
        self.format == ObjectFormat::Elf
    }

    /// Whether `Generator::variants` has any.
    pub fn has_vector_abi(self) -> bool {
        self.format == ObjectFormat::Elf && matches!(self.isa, Isa::Amd64(_) | Isa::Arm64)
    }

    /// The same system at another amd64 level, if it is an amd64.
    pub fn with_level(self, level: Level) -> Option<Platform> {
        matches!(self.isa, Isa::Amd64(_)).then_some(Platform { isa: Isa::Amd64(level), ..self })
    }
}
