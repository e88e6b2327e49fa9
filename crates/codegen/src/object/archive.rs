//! A static library: an `ar` archive of one object, with the index of symbols that linkers need.

use super::Code;
use crate::platform::Platform;

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_BYTES: usize = 60;

pub fn archive(platform: Platform, code: &Code, object: &[u8]) -> Vec<u8> {
    let exported = code.symbols.iter().filter(|symbol| symbol.linkage.is_exported());
    let names: Vec<String> = exported.map(|symbol| platform.format.symbol(&symbol.name)).collect();
    let is_bsd = platform.format.has_bsd_archives();
    let index =
        |position| if is_bsd { bsd_index(&names, position) } else { index(&names, position) };
    // The index holds the object's position, but its length does not depend on that.
    let position = MAGIC.len() + index(0).len();
    let object = if is_bsd { bsd_member("estrin.o", object) } else { member("estrin.o/", object) };
    [MAGIC, &index(position as u32), &object].concat()
}

/// Its date, owner and group are zero, so that the same code gives the same file.
fn member(name: &str, contents: &[u8]) -> Vec<u8> {
    let header = format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, contents.len());
    debug_assert_eq!(header.len(), HEADER_BYTES);
    [header.as_bytes(), contents, &b"\n"[..contents.len() % 2]].concat()
}

/// System V's, which Windows shares: a count, the position of each symbol's member, and the names.
fn index(names: &[String], position: u32) -> Vec<u8> {
    let mut bytes = Vec::from((names.len() as u32).to_be_bytes());
    bytes.extend(position.to_be_bytes().repeat(names.len()));
    bytes.extend(names.iter().flat_map(|name| name.bytes().chain([0])));
    member("/", &bytes)
}

/// The name comes after the header. Its padding aligns the contents to the eight bytes that Apple's
/// linker asks for.
fn bsd_member(name: &str, contents: &[u8]) -> Vec<u8> {
    let name_bytes = (HEADER_BYTES + name.len()).next_multiple_of(8) - HEADER_BYTES;
    let mut bytes = Vec::from(name);
    bytes.resize(name_bytes, 0);
    bytes.extend(contents);
    bytes.resize(name_bytes + contents.len().next_multiple_of(8), 0);
    member(&format!("#1/{name_bytes}"), &bytes)
}

/// Two tables, each after its size: where each symbol's name and member are, and the names.
fn bsd_index(names: &[String], position: u32) -> Vec<u8> {
    let (mut entries, mut strings) = (Vec::new(), Vec::new());
    for name in names {
        entries.extend([strings.len() as u32, position].map(u32::to_le_bytes).concat());
        strings.extend(name.bytes().chain([0]));
    }
    strings.resize(strings.len().next_multiple_of(8), 0);
    let sized = |table: Vec<u8>| [&(table.len() as u32).to_le_bytes()[..], &table].concat();
    bsd_member("__.SYMDEF", &[sized(entries), sized(strings)].concat())
}
