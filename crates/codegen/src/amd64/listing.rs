//! Assembly in the GNU assembler's syntax, made by disassembling what was encoded.

use std::collections::BTreeSet;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, GasFormatter, Instruction, SymbolResolver, SymbolResult,
};

use crate::generator::Disassembly;
use crate::pool::ALIGNMENT;
use crate::unwind::Lines;

/// Names the targets of branches, and places in the pool.
struct Labels {
    prefix: String,
    pool_start: u64,
}

impl SymbolResolver for Labels {
    fn symbol(
        &mut self,
        instruction: &Instruction,
        _operand: u32,
        operand: Option<u32>,
        address: u64,
        _size: u32,
    ) -> Option<SymbolResult<'_>> {
        let prefix = &self.prefix;
        match instruction.op_kind(operand?) {
            iced_x86::OpKind::NearBranch64 => {
                Some(SymbolResult::with_string(address, format!("{prefix}{address:x}")))
            }
            iced_x86::OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
                Some(SymbolResult::with_string(self.pool_start, format!("{prefix}pool")))
            }
            _ => None,
        }
    }
}

/// The code alone tells its instructions.
pub struct Decoded;

impl Disassembly for Decoded {
    fn list(&self, code: &[u8], prefix: &str) -> Lines {
        list(code, prefix)
    }

    fn verify(&self, code: &[u8]) -> Result<(), String> {
        let (instructions, targets) = decode(code);
        if let Some(invalid) = instructions.iter().find(|each| each.is_invalid()) {
            return Err(format!("there is no instruction at byte {}", invalid.ip()));
        }
        let is_start =
            |target: &u64| instructions.binary_search_by_key(target, Instruction::ip).is_ok();
        let missed = targets.into_iter().find(|target| !is_start(target));
        missed.map_or(Ok(()), |at| {
            Err(format!("a branch goes to byte {at}, where no instruction starts"))
        })
    }
}

/// The instructions, and the targets of the branches among them.
fn decode(code: &[u8]) -> (Vec<Instruction>, BTreeSet<u64>) {
    let instructions: Vec<_> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect();
    let is_branch = |each: &&Instruction| each.op0_kind() == iced_x86::OpKind::NearBranch64;
    let targets =
        instructions.iter().filter(is_branch).map(Instruction::near_branch_target).collect();
    (instructions, targets)
}

fn list(code: &[u8], prefix: &str) -> Lines {
    let (instructions, targets) = decode(code);
    let pool_start = code.len().next_multiple_of(ALIGNMENT) as u64;
    let labels = Labels { prefix: prefix.to_owned(), pool_start };
    let mut formatter = GasFormatter::with_options(Some(Box::new(labels)), None);
    let options = formatter.options_mut();
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    options.set_uppercase_hex(false);
    options.set_signed_immediate_operands(true);
    let mut lines = Lines::new();
    for instruction in &instructions {
        let (offset, mut text) = (instruction.ip() as usize, String::new());
        if targets.contains(&instruction.ip()) {
            lines.push((offset, format!("{prefix}{offset:x}:")));
        }
        formatter.format(instruction, &mut text);
        lines.push((offset, text));
    }
    lines
}
