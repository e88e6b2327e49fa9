//! The three steps from an entry point to machine code, and what lies between them.

use std::fmt::{self, Display, Formatter};

use estrin_ir::{Diagnostic, Features, Function};

use crate::allocate::{self, Allocation, Boundary, RegisterFile};
use crate::amd64::Level;
use crate::arm64::Arm64;
use crate::built::{self, LeftOut};
use crate::loong64::Loong64;
use crate::machine::Body;
use crate::object::{Linkage, Referent};
use crate::platform::{Isa, Platform};
use crate::pool::Pool;
use crate::riscv64::Riscv64;
use crate::unwind::{Lines, Unwind};

/// What each instruction set supplies.
pub(crate) trait InstructionSet {
    /// For `NAME_map` if `simd`, else for `NAME`.
    fn features(&self, simd: bool) -> Features;

    fn select(&self, entry: &Function) -> (Body, Pool, RegisterFile);

    /// The code, which expects `pool` at the next multiple of its alignment, what it does to its
    /// frame, and a way to read it.
    fn encode(
        &self,
        platform: Platform,
        allocation: &Allocation,
        file: &RegisterFile,
        pool: &mut Pool,
    ) -> (Vec<u8>, Unwind, Box<dyn Disassembly>);
}

/// The instructions in a function's code.
pub(crate) trait Disassembly {
    /// Them and their labels, which begin with `prefix`. That of the pool ends in `pool`.
    fn list(&self, code: &[u8], prefix: &str) -> Lines;

    /// Checks that each is valid, and that each branch goes to the start of one.
    fn verify(&self, code: &[u8]) -> Result<(), String>;
}

/// A platform whose back end is in this build.
#[derive(Clone, Copy)]
pub struct Generator {
    pub(crate) platform: Platform,
    instructions: &'static dyn InstructionSet,
}

impl Platform {
    pub fn generator(self) -> Result<Generator, LeftOut> {
        macro_rules! if_built {
            ($is_built:ident, $feature:literal, $instructions:expr) => {
                if built::$is_built {
                    $instructions
                } else {
                    return Err(LeftOut { feature: $feature });
                }
            };
        }
        let instructions: &dyn InstructionSet = match self.isa {
            Isa::Amd64(level) => if_built!(AMD64, "amd64", &Level::ALL[level as usize]),
            Isa::Arm64 => if_built!(ARM64, "arm64", &Arm64),
            Isa::Loong64 => if_built!(LOONG64, "loong64", &Loong64),
            Isa::Mips(mips) => if_built!(MIPS, "mips", mips.constant()),
            Isa::Riscv64 => if_built!(RISCV64, "riscv64", &Riscv64),
        };
        Ok(Generator { platform: self, instructions })
    }
}

impl Generator {
    /// For `NAME_map` if `simd`, else for `NAME`.
    pub fn features(self, simd: bool) -> Features {
        self.instructions.features(simd)
    }

    /// Instruction selection, for an entry point that is legal for these features.
    pub fn select(self, entry: &Function) -> Selected {
        let (body, pool, mut file) = self.instructions.select(entry);
        let convention = self.platform.convention;
        file.allocatable = file.allocatable.without(convention.reserved());
        let boundary = convention.boundary(entry, self.features(false).big_endian);
        Selected { generator: self, name: entry.name.clone(), body, pool, file, boundary }
    }
}

/// Machine IR on virtual registers.
pub struct Selected {
    generator: Generator,
    name: String,
    pub(crate) body: Body,
    pool: Pool,
    file: RegisterFile,
    boundary: Boundary,
}

impl Selected {
    pub fn verify(&self) -> Result<(), Diagnostic> {
        self.body.verify().map_err(Diagnostic::new)
    }

    pub fn allocate(self) -> Allocated {
        let allocation = allocate::allocate(&self.body, &self.file, &self.boundary);
        Allocated { selected: self, allocation }
    }
}

impl Display for Selected {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name, self.body)
    }
}

/// Machine IR on physical registers and stack slots, with labels and jumps.
pub struct Allocated {
    selected: Selected,
    pub(crate) allocation: Allocation,
}

impl Allocated {
    pub fn verify(&self) -> Result<(), Diagnostic> {
        let Selected { body, file, boundary, .. } = &self.selected;
        allocate::verify(&self.allocation, body, file, boundary).map_err(Diagnostic::new)
    }

    pub fn encode(mut self) -> Encoded {
        let Selected { generator, name, mut pool, file, .. } = self.selected;
        self.allocation.fold_branches();
        let (code, unwind, disassembly) =
            generator.instructions.encode(generator.platform, &self.allocation, &file, &mut pool);
        let linkage = Linkage::of_entry_point(generator.platform);
        Encoded { name, code, pool, unwind, linkage, references: Vec::new(), disassembly }
    }
}

impl Display for Allocated {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.selected.name)?;
        self.allocation.print(&self.selected.body, f)
    }
}

/// The machine code of one function, and its constants.
pub struct Encoded {
    pub(crate) name: String,
    pub(crate) code: Vec<u8>,
    pub(crate) pool: Pool,
    pub(crate) unwind: Unwind,
    pub(crate) linkage: Linkage,
    /// The offsets of 32-bit fields that are each to hold the distance from their end to something else.
    pub(crate) references: Vec<(usize, Referent)>,
    pub(crate) disassembly: Box<dyn Disassembly>,
}

impl Encoded {
    pub fn verify(&self) -> Result<(), Diagnostic> {
        self.disassembly.verify(&self.code).map_err(Diagnostic::new)
    }

    /// Appends the instructions as assembly, with the `directives` among them.
    pub(crate) fn list(&self, prefix: &str, directives: Lines, out: &mut String) {
        let mut lines = directives;
        lines.extend(self.disassembly.list(&self.code, prefix));
        lines.sort_by_key(|line| line.0);
        for (_, line) in lines {
            out.extend([if line.ends_with(':') { "" } else { "\t" }, &line, "\n"]);
        }
    }
}

impl Display for Encoded {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut text = format!("{}:\n", self.name);
        self.list(".L", Lines::new(), &mut text);
        text += ".Lpool:\n";
        self.pool.list(&mut text);
        f.write_str(&text)
    }
}
