//! Target triples, in the spellings of clang, gcc and Rust: `MACHINE[-VENDOR]-SYSTEM[-ENVIRONMENT]`.
//!
//! An environment can change the calling convention or the size of a pointer, as `gnux32` and
//! `gnuabin32` do. So only those that are known to have our conventions are taken.

use estrin_codegen::{Isa, ObjectFormat, Platform};

/// The names of a system, the format of its objects, and the environments that may follow.
#[rustfmt::skip]
const SYSTEMS: [(&[&str], ObjectFormat, &[&str]); 5] = [
    (&["linux"], ObjectFormat::Elf, &["", "gnu", "musl", "android"]),
    (&["freebsd", "netbsd"], ObjectFormat::Elf, &[""]),
    (&["windows"], ObjectFormat::Coff, &["", "msvc", "gnu", "gnullvm"]),
    (&["mingw32"], ObjectFormat::Coff, &[""]),
    (&["darwin", "macos", "macosx"], ObjectFormat::MachO, &[""]),
];

/// `rest` is what follows the machine's name, and `machine` is that name's own platform.
pub(super) fn platform(machine: Platform, rest: &str) -> Option<Platform> {
    let words: Vec<_> = rest.split('-').collect();
    let (_, without_vendor) = words.split_first()?;
    [&words[..], without_vendor].into_iter().find_map(|words| {
        let (system, environment) = match *words {
            [system] => (system, ""),
            [system, environment] => (system, environment),
            _ => return None,
        };
        let &(_, format, environments) = SYSTEMS.iter().find(|row| is_one_of(system, row.0))?;
        // gcc takes a plain `mips64-linux-gnu` for n32, and Rust's 32-bit MIPS with musl has soft floats.
        let environments = match machine.isa() {
            Isa::Mips(mips) if mips.wide => &["gnuabi64", "muslabi64"],
            Isa::Mips(_) => &["gnu"][..],
            _ => environments,
        };
        machine.with_format(format).filter(|_| is_one_of(environment, environments))
    })
}

/// A version may follow, as in `macos14.2`.
fn is_one_of(word: &str, names: &[&str]) -> bool {
    let is_version = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
    names.iter().any(|name| word.strip_prefix(name).is_some_and(is_version))
}
