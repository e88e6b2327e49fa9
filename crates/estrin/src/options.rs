//! The choices that shape compiled code.

use std::num::NonZeroUsize;
use std::str::FromStr;

use estrin_ir::Flags;

use crate::{Error, Target, listed};

/// The most threads that one run uses.
#[cfg(any(feature = "cli", feature = "threads"))]
pub(crate) const MAX_THREADS: usize = 1024;

/// How to compile. Start from the default, and set what should differ.
///
/// ```
/// let mut options = estrin::Options::default();
/// options.accuracy = estrin::Accuracy::Fast;
/// options.fastmath = "contract,nnan".parse()?;
/// # Ok::<(), estrin::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default, this machine at its best.
    pub target: Target,
    /// The error bound of the math functions.
    pub accuracy: Accuracy,
    /// Permissions that are added to every op.
    pub fastmath: FastMath,
    /// The same bits on every CPU target: no hardware estimates, and `contract` is ignored.
    pub reproducible: bool,
    /// Whether emitted code also exports the platform's vector variants, such as `_ZGVdN8v_NAME`, which
    /// C compilers call from the loops that they vectorize. The header then declares them.
    pub vector_abi: bool,
    /// The most threads that one run of a kernel may use. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
}

/// The error bound of the math functions, over every input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Accuracy {
    /// At most 1 ULP.
    #[default]
    Precise,
    /// At most 3.5 ULP.
    Fast,
    /// Correctly rounded, and so the same on every machine and in every release. It has the elementary
    /// functions of f32, f16 and bf16, on CPUs. To compile any other math function is an error.
    Correct,
}

impl Accuracy {
    pub(crate) fn tier(self) -> estrin_ir::Tier {
        match self {
            Accuracy::Precise => estrin_ir::Tier::Precise,
            Accuracy::Fast => estrin_ir::Tier::Fast,
            Accuracy::Correct => estrin_ir::Tier::Correct,
        }
    }
}

impl FromStr for Accuracy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Accuracy, Error> {
        match name {
            "precise" => Ok(Accuracy::Precise),
            "fast" => Ok(Accuracy::Fast),
            "correct" => Ok(Accuracy::Correct),
            _ => Err(unknown("accuracy", name, estrin_ir::Tier::ALL.map(estrin_ir::Tier::name))),
        }
    }
}

/// A set of MLIR's fastmath flags, parsed from text such as `contract,nnan` or `fast`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FastMath(pub(crate) Flags);

impl FromStr for FastMath {
    type Err = Error;

    fn from_str(names: &str) -> Result<FastMath, Error> {
        let known = Flags::FASTMATH_NAMES.map(|row| row.0).into_iter().chain(["fast", "none"]);
        let flag = |name| {
            Flags::from_fastmath_name(name).ok_or_else(|| unknown("flag", name, known.clone()))
        };
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(flag).collect::<Result<_, _>>().map(FastMath)
    }
}

pub(crate) fn unknown<'k>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'k str>,
) -> Error {
    Error::option(format!("unknown {what} `{name}`"))
        .with_help(format!("choose from {}", listed(known)))
}
