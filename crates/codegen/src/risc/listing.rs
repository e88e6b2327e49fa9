//! Instructions as assembly, written from their rows.

use std::collections::BTreeSet;

use super::{Isa, Word};

pub fn list<I: Isa>(words: &[Word], prefix: &str, out: &mut String) {
    let placed = || (0i64..).step_by(4).zip(words);
    let branches = placed().filter(|(_, word)| word.row::<I>().format.syntax.contains("{l}"));
    let targets: BTreeSet<_> = branches.map(|(at, word)| at + word.operation.imm).collect();
    *out += I::DIRECTIVES;
    for (position, word) in placed() {
        if targets.contains(&position) {
            *out += &format!("{prefix}{position:x}:\n");
        }
        let label = format!("{prefix}{:x}", position + word.operation.imm);
        *out += &format!("\t{}\n", text::<I>(word, &label));
    }
}

pub fn text<I: Isa>(word: &Word, label: &str) -> String {
    let (row, ty) = (word.row::<I>(), word.operation.ty);
    let mut text = row.mnemonic(ty.bits() == 64) + " ";
    for (index, piece) in row.format.syntax.split(['{', '}']).enumerate() {
        text += &match piece.as_bytes() {
            _ if index % 2 == 0 => piece.to_owned(),
            b"i" => word.operation.imm.to_string(),
            b"c" => I::register_name('c', word.operation.imm as u8, ty),
            b"l" => label.to_owned(),
            &[kind, digit] => {
                I::register_name(kind.into(), word.registers[usize::from(digit - b'0')], ty)
            }
            _ => unreachable!("no format has {{{piece}}}"),
        };
    }
    text.trim_end().to_owned()
}
