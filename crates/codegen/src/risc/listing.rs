//! Instructions as assembly, written from their rows.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use super::{Risc, Word};
use crate::generator::Disassembly;
use crate::unwind::Lines;

/// The instructions that a function's code was made from.
pub struct Words<I>(pub Vec<Word>, pub PhantomData<I>);

impl<I: Risc> Words<I> {
    fn with_offsets(&self) -> impl Iterator<Item = (i64, &Word)> {
        (0..).step_by(4).zip(&self.0)
    }

    /// Where the word at this offset goes, if it is a branch.
    fn target((at, word): (i64, &Word)) -> Option<i64> {
        word.row::<I>().format.syntax.contains("{l}").then(|| at + word.operation.imm)
    }

    fn branch_targets(&self) -> BTreeSet<i64> {
        self.with_offsets().filter_map(Self::target).collect()
    }
}

impl<I: Risc> Disassembly for Words<I> {
    fn list(&self, _: &[u8], prefix: &str) -> Lines {
        let targets = self.branch_targets();
        let mut lines: Lines = I::DIRECTIVES.lines().map(|line| (0, line.trim().into())).collect();
        for (position, word) in self.with_offsets() {
            if targets.contains(&position) {
                lines.push((position as usize, format!("{prefix}{position:x}:")));
            }
            let label = Self::target((position, word)).map(|at| format!("{prefix}{at:x}"));
            lines.push((position as usize, text::<I>(word, &label.unwrap_or_default())));
        }
        lines
    }

    /// Encoding a word has already checked that its immediate fits.
    fn verify(&self, code: &[u8]) -> Result<(), String> {
        let is_start = |target: i64| (0..code.len() as i64).contains(&target) && target % 4 == 0;
        let missed = self.branch_targets().into_iter().find(|&target| !is_start(target));
        missed.map_or(Ok(()), |at| {
            Err(format!("a branch goes to byte {at}, where no instruction starts"))
        })
    }
}

pub fn text<I: Risc>(word: &Word, label: &str) -> String {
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
