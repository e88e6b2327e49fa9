//! A module in the binary format.

use estrin_ir::Diagnostic;
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, Encode, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, MemorySection, MemoryType, TypeSection, ValType,
};

use super::row::{Immediate, ValueType, byte_lanes, mnemonic, row};
use super::{Func, HEAP_BASE_NAME, MAX_BODY_BYTES, MEMORY_NAME, Module, POOL_ADDRESS, check_limit};
use crate::machine::Operation;

impl Module {
    pub fn binary(&self) -> Result<Vec<u8>, Diagnostic> {
        let (mut types, mut functions) = (TypeSection::new(), FunctionSection::new());
        let (mut exports, mut code) = (ExportSection::new(), CodeSection::new());
        exports.export(MEMORY_NAME, ExportKind::Memory, 0);
        exports.export(HEAP_BASE_NAME, ExportKind::Global, 0);
        let mut signatures = rustc_hash::FxHashMap::default();
        for (index, func) in (0..).zip(&self.funcs) {
            let signature = [&func.parameters, &func.results].map(|types| encoded(types));
            functions.function(*signatures.entry(signature).or_insert_with_key(|[from, to]| {
                types.ty().function(from.iter().copied(), to.iter().copied());
                types.len() - 1
            }));
            exports.export(&func.name, ExportKind::Func, index);
            code.function(&body(func)?);
        }

        let mut memories = MemorySection::new();
        memories.memory(MemoryType {
            minimum: self.pages().into(),
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        });
        let mut globals = GlobalSection::new();
        let address = GlobalType { val_type: ValType::I32, mutable: false, shared: false };
        globals.global(address, &ConstExpr::i32_const(self.heap_base as i32));

        let mut module = wasm_encoder::Module::new();
        module.section(&types).section(&functions).section(&memories).section(&globals);
        module.section(&exports).section(&code);
        if !self.pool.bytes().is_empty() {
            let start = ConstExpr::i32_const(POOL_ADDRESS as i32);
            module.section(DataSection::new().active(0, &start, self.pool.bytes().iter().copied()));
        }
        Ok(module.finish())
    }
}

fn encoded(types: &[ValueType]) -> Vec<ValType> {
    use ValType::*;
    types.iter().map(|&ty| [I32, I64, F32, F64, V128][ty as usize]).collect()
}

fn body(func: &Func) -> Result<Function, Diagnostic> {
    let mut bytes = Vec::with_capacity(3 * func.code.len());
    func.code.iter().for_each(|&operation| instruction(operation, &mut bytes));
    let mut body = Function::new_with_locals_types(encoded(&func.locals));
    body.raw(bytes).instructions().end();
    check_limit(&format!("`{}`", func.name), body.byte_len(), MAX_BODY_BYTES, "bytes of code")?;
    Ok(body)
}

fn instruction(operation @ Operation { op, ty, imm }: Operation, out: &mut Vec<u8>) {
    const EMPTY_BLOCK: u8 = 0x40;
    const UNALIGNED: u8 = 0;
    let opcode = row(op).opcode(ty).unwrap_or_else(|| panic!("no {}", mnemonic(operation)));
    match opcode.to_be_bytes() {
        [0, opcode] => out.push(opcode),
        [prefix, opcode] => {
            out.push(prefix);
            u32::from(opcode).encode(out);
        }
    }
    match row(op).immediate {
        Immediate::None => {}
        Immediate::Block => out.push(EMPTY_BLOCK),
        Immediate::Index => (imm as u32).encode(out),
        Immediate::Bits => match ValueType::of(ty) {
            ValueType::I32 => (imm as i32).encode(out),
            ValueType::I64 => imm.encode(out),
            ValueType::F32 => out.extend((imm as u32).to_le_bytes()),
            ValueType::F64 => out.extend(imm.to_le_bytes()),
            ValueType::V128 => out.extend([imm.to_le_bytes(); 2].as_flattened()),
        },
        kind @ (Immediate::Offset | Immediate::OffsetAndLane) => {
            out.push(UNALIGNED);
            (imm as u32).encode(out);
            out.extend((kind == Immediate::OffsetAndLane).then_some((imm >> 32) as u8));
        }
        Immediate::Words => out.extend(byte_lanes(imm)),
    }
}
