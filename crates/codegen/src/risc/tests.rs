//! Every row of a target, in both widths, against an independent assembler.

use std::io::Write;
use std::process::{Command, Stdio};

use estrin_ir::Type;

use super::listing::text;
use super::{Risc, Word};
use crate::machine::{MachineOp, Operation};

/// Each row takes those that fit it, up to four.
const IMMEDIATES: [i64; 14] =
    [0x5_5554, -0x2_AAA8, 0x7E54, -0x5554, 0xAA8, -0x554, 0x7F0, 0xF0, 48, 37, 21, 8, 1, 0];

/// `options` make `llvm-mc-22` assemble for a little-endian variant of the target. A branch's
/// distance is written after `here`.
pub fn check_rows<I: Risc>(options: &[&str], here: &str) {
    let mut words = Vec::new();
    for (op, row) in (0..).map(MachineOp).zip(I::ROWS) {
        let before = words.len();
        for ty in [Type::I32, Type::I64] {
            let fitting = IMMEDIATES.into_iter().filter(|&imm| row.fits(imm, ty));
            let count = if row.format.syntax.contains(['i', 'c', 'l']) { 4 } else { 1 };
            for (index, imm) in fitting.take(count).enumerate() {
                let registers = [[21, 10, 28, 7], [10, 21, 3, 24]][index % 2];
                words.push(Word { operation: Operation { op, ty, imm }, registers });
            }
        }
        assert!(words.len() > before, "no immediate fits {}", row.name);
    }
    let line = |word: &Word| text::<I>(word, &format!("{here}{:+}", word.operation.imm));
    let lines: Vec<String> = words.iter().map(line).collect();
    let code = assemble(options, &format!("{}{}\n", I::DIRECTIVES, lines.join("\n")));

    let theirs = code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    let compared = words.iter().zip(&lines).zip(theirs);
    let wrong = compared.filter(|((word, _), theirs)| word.bits::<I>() != *theirs);
    let describe = |((word, line), theirs): ((&Word, _), u32)| {
        format!("{line}: {:08x}, not {theirs:08x}", word.bits::<I>())
    };
    let wrong: Vec<_> = wrong.map(describe).take(20).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(code.len(), 4 * words.len());
}

fn assemble(options: &[&str], text: &str) -> Vec<u8> {
    let object =
        filter(Command::new("llvm-mc-22").args(options).arg("--filetype=obj"), text.as_bytes());
    filter(Command::new("llvm-objcopy-22").args(["-O", "binary", "-j", ".text", "-", "-"]), &object)
}

fn filter(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("LLVM 22 is installed, as scripts/test does");
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
