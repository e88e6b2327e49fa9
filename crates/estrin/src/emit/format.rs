//! The kinds of output, and the targets that have each.

use crate::target::Runtime;
use crate::{Error, Target, listed};

/// What [`Program::emit`](crate::Program::emit) makes. All but objects and libraries are UTF-8 text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// An object file or a wasm module, which exports `NAME_map` for each function, and `NAME` unless
    /// it reduces, and needs no other symbol; or a SPIR-V module, with an entry point `NAME_map` for each.
    Object,
    /// The same code as a listing.
    Assembly,
    /// The C declarations of what the object exports.
    Header,
    /// The functions in MLIR, with each math function and complex op expanded into exact ops.
    Mlir,
    /// The same exports in an ELF shared library.
    Shared,
    /// The object in a static library.
    Archive,
    /// For the target `wasm`, an ES module whose functions take typed arrays and numbers.
    JavaScript,
    /// With [`Options::vector_abi`](crate::Options::vector_abi), the file from which clang learns of
    /// the vector variants. It takes that as `-mllvm -forceattrs-csv-path=FILE`.
    ClangAttributes,
}

impl Format {
    /// Each with the name that the command gives it, and what it is.
    #[rustfmt::skip]
    pub(crate) const ALL: [(Format, &str, &str); 8] = [
        (Format::Object, "obj", "object"),
        (Format::Shared, "shared", "shared library"),
        (Format::Archive, "archive", "static library"),
        (Format::Assembly, "asm", "assembly"),
        (Format::Header, "header", "C header"),
        (Format::JavaScript, "js", "ES module"),
        (Format::Mlir, "mlir", "MLIR"),
        (Format::ClangAttributes, "clang-attributes", "file of attributes for clang"),
    ];

    pub(crate) fn exists_for(self, target: Target) -> bool {
        let has_code = target.runtime() != Runtime::Interpreter;
        let platform = target.platform().filter(|_| has_code);
        match self {
            Format::Object | Format::Assembly => has_code,
            Format::Header => !target.is_spirv(),
            Format::Mlir => true,
            Format::Shared => platform.is_some_and(|it| it.has_shared_libraries()),
            Format::Archive => platform.is_some(),
            Format::JavaScript => target.is_wasm(),
            Format::ClangAttributes => platform.is_some_and(|it| it.has_vector_abi()),
        }
    }

    /// Refuses a format that the target lacks, and says what can be made instead.
    pub(super) fn check(self, target: Target) -> Result<(), Error> {
        let Some((_, _, what)) =
            Format::ALL.iter().find(|row| row.0 == self && !self.exists_for(target))
        else {
            return Ok(());
        };
        let message = match self {
            Format::Header => "a SPIR-V module has no C header".into(),
            Format::Object | Format::Assembly => "this target has no machine code".into(),
            _ => format!("estrin makes no {what} for this target"),
        };
        let others = Format::ALL.iter().filter(|row| row.0.exists_for(target)).map(|row| row.1);
        Err(Error::option(message).with_help(format!(
            "for this target, choose from {}; or name a target from {}",
            listed(others),
            targets_where(|target| self.exists_for(target))
        )))
    }
}

pub(super) fn targets_where(holds: impl Fn(Target) -> bool) -> String {
    listed(crate::target::names().filter(|name| name.parse().is_ok_and(&holds)))
}
