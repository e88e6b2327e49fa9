//! A module in the text format.

use estrin_ir::Scalar;

use super::ops::{BLOCK, ELSE, END, IF, LOOP};
use super::row::{Immediate, ValueType, byte_lanes, mnemonic, row};
use super::{Func, HEAP_BASE_NAME, MEMORY_NAME, Module, POOL_ADDRESS};
use crate::machine::Operation;

/// Deeper code is indented no further, so that the text stays linear in size.
const MAX_INDENT: usize = 40;

impl Module {
    /// The names of the functions must be C identifiers.
    pub(super) fn text(&self) -> String {
        let mut out = format!("(module\n  (memory (export \"{MEMORY_NAME}\") {})\n", self.pages());
        out += &format!(
            "  (global (export \"{HEAP_BASE_NAME}\") i32 (i32.const {}))\n",
            self.heap_base
        );
        self.funcs.iter().for_each(|func| function(func, &mut out));
        if !self.pool.bytes().is_empty() {
            out += &format!("  (data (i32.const {POOL_ADDRESS})");
            for line in self.pool.bytes().chunks(32) {
                let escaped: String = line.iter().map(|byte| format!("\\{byte:02x}")).collect();
                out += &format!("\n    \"{escaped}\"");
            }
            out += ")\n";
        }
        out + ")\n"
    }
}

fn function(Func { name, parameters, results, locals, code }: &Func, out: &mut String) {
    *out += &format!("  (func ${name} (export \"{name}\")");
    for (lead, types) in [(" (param", parameters), (" (result", results), ("\n    (local", locals)]
    {
        if !types.is_empty() {
            let names: Vec<_> = types.iter().map(|ty| ty.name()).collect();
            *out += &format!("{lead} {})", names.join(" "));
        }
    }
    let mut depth = 2;
    for &operation in code {
        depth -= usize::from(matches!(operation.op, ELSE | END));
        let indent = MAX_INDENT.min(2 * depth);
        *out += &format!("\n{:indent$}{}{}", "", mnemonic(operation), immediate(operation));
        depth += usize::from(matches!(operation.op, BLOCK | LOOP | IF | ELSE));
    }
    *out += ")\n";
}

fn immediate(operation @ Operation { op, imm, .. }: Operation) -> String {
    let offset = || match imm as u32 {
        0 => " align=1".into(),
        offset => format!(" offset={offset} align=1"),
    };
    match row(op).immediate {
        Immediate::None | Immediate::Block => String::new(),
        Immediate::Index => format!(" {imm}"),
        Immediate::Bits => constant(operation),
        Immediate::Offset => offset(),
        Immediate::OffsetAndLane => format!("{} {}", offset(), imm >> 32),
        Immediate::Words => byte_lanes(imm).map(|lane| format!(" {lane}")).concat(),
    }
}

fn constant(Operation { ty, imm, .. }: Operation) -> String {
    let lane = Scalar::new(ty.lane(), imm as u64);
    match ValueType::of(ty) {
        ValueType::I32 => format!(" {}", imm as i32),
        ValueType::I64 => format!(" {imm}"),
        ValueType::F32 | ValueType::F64 => float(lane),
        ValueType::V128 => {
            let (letter, lane) = match lane.ty.is_float() {
                true => ('f', float(lane)),
                false => ('i', format!(" {:#x}", Scalar::new(ty, imm as u64).bits)),
            };
            let count = 128 / ty.bits() as usize;
            format!(" {letter}{}x{count}{}", ty.bits(), lane.repeat(count))
        }
    }
}

/// The shortest decimal that reads back as `x`, or a NaN with its sign and payload.
fn float(x: Scalar) -> String {
    let value = x.to_f64().expect("it is a float");
    match x.ty.format() {
        Some(format) if value.is_nan() => {
            let sign = if x.signed() < 0 { "-" } else { "" };
            format!(" {sign}nan:{:#x}", x.bits & ((1 << format.mantissa_bits()) - 1))
        }
        _ if x.ty.bits() == 32 => format!(" {:?}", value as f32),
        _ => format!(" {value:?}"),
    }
}
