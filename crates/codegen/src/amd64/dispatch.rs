//! One object for every level: each export is a stub that jumps to the version for this processor.
//!
//! The level is kept in one word of data, which is zero until the first call has asked `cpuid`.
//! Threads that race there store the same number. No constructor has to run and no loader has to
//! know of `ifunc`, so this works in every format and in a static program. The jumps are direct, and
//! are always predicted.

use rustc_hash::FxHashSet;

use super::frame::{ENDBR64, RCX, RDX};
use super::listing::Decoded;
use crate::generator::{Disassembly, Encoded, Generator};
use crate::machine::{Class, Reg};
use crate::object::{LEVEL_WORD, Linkage, Referent};
use crate::pool::Pool;
use crate::unwind::{Change, Lines, Unwind};

const DETECT: &str = "estrin.detect_level";
const SAVED: [(u8, &str); 3] = [(3, "rbx"), (RCX, "rcx"), (RDX, "rdx")];

/// `cpuid` leaf 1, in ecx: FMA, MOVBE, OSXSAVE, AVX and F16C.
const V3_FEATURES: u32 = 1 << 12 | 1 << 22 | 1 << 27 | 1 << 28 | 1 << 29;
/// Leaf 0x80000001, in ecx.
const LZCNT: u32 = 1 << 5;
/// Leaf 7, in ebx: BMI1, AVX2 and BMI2.
const V3_EXTENSIONS: u32 = 1 << 3 | 1 << 5 | 1 << 8;
/// There too: AVX-512 F, DQ, CD, BW and VL.
const V4_EXTENSIONS: u32 = 1 << 16 | 1 << 17 | 1 << 28 | 1 << 30 | 1 << 31;
/// In XCR0, the registers that the system saves: xmm and ymm, and then the masks and zmm.
const V3_STATE: u32 = 0b110;
const V4_STATE: u32 = 0b1110_0000;

impl Generator {
    /// `versions` has the same functions for v2, v3 and v4, but v4 may leave some to v3. Gives a stub
    /// in the name of each, and then all that the stubs call.
    pub fn dispatch(self, mut versions: [Vec<Encoded>; 3]) -> Vec<Encoded> {
        let of_v4: FxHashSet<_> = versions[2].iter().map(|function| &function.name).collect();
        let stub = |it: &Encoded| self.stub(&it.name, if of_v4.contains(&it.name) { 4 } else { 3 });
        let mut all: Vec<_> = versions[0].iter().map(stub).collect();
        all.push(self.detect_level());
        for (level, functions) in (2..).zip(&mut versions) {
            for function in functions.iter_mut() {
                function.name = version(&function.name, level);
                function.linkage = Linkage::Local;
            }
            all.append(functions);
        }
        all
    }

    /// It changes only eax and the flags, which no convention passes anything in.
    fn stub(self, name: &str, highest: u32) -> Encoded {
        let mut out = Writer::new(self);
        if self.platform.has_landing_pads() {
            out.put(&ENDBR64, "endbr64");
        }
        out.level_word(&[0x8B, 0x05], "mov {}(%rip), %eax");
        let known = out.label();
        out.put(&[0x83, 0xF8, 3], "cmp $3, %eax");
        if highest == 4 {
            out.transfer(&[0x0F, 0x87], "ja", &version(name, 4));
        }
        out.transfer(&[0x0F, 0x83], "jae", &version(name, 3));
        out.put(&[0x85, 0xC0], "test %eax, %eax");
        out.transfer(&[0x0F, 0x85], "jne", &version(name, 2));
        out.transfer(&[0xE8], "call", DETECT);
        let back = known.wrapping_sub(out.code.len() + 2) as u8;
        out.put(&[0xEB, back], "jmp 1b");
        out.finish(name, Linkage::Exported)
    }

    /// Stores 2, 3 or 4 in the word, and returns it. It keeps every register that may hold an argument.
    fn detect_level(self) -> Encoded {
        let mut out = Writer::new(self);
        for (number, name) in SAVED {
            out.put(&[0x50 + number], &format!("push %{name}"));
            out.record(Change::Push(Reg::new(Class::Int, number)));
        }
        out.record(Change::EndPrologue);
        out.with_number(&[0x41, 0xBA], 2, "mov {}, %r10d");
        out.cpuid(0);
        out.put(&[0x83, 0xF8, 7], "cmp $7, %eax");
        out.leave_if(0x82, "jb");
        for (leaf, bits) in [(1, V3_FEATURES), (0x8000_0001, LZCNT)] {
            out.cpuid(leaf);
            out.put(&[0xF7, 0xD1], "not %ecx");
            out.require(&[0xF7, 0xC1], bits, "test {}, %ecx");
        }
        out.cpuid(7);
        out.put(&[0xF7, 0xD3], "not %ebx");
        out.put(&[0x31, 0xC9], "xor %ecx, %ecx");
        out.put(&[0x0F, 0x01, 0xD0], "xgetbv");
        out.put(&[0xF7, 0xD0], "not %eax");
        for (extensions, state) in [(V3_EXTENSIONS, V3_STATE), (V4_EXTENSIONS, V4_STATE)] {
            out.require(&[0xF7, 0xC3], extensions, "test {}, %ebx");
            out.require(&[0xA9], state, "test {}, %eax");
            out.put(&[0x41, 0xFF, 0xC2], "inc %r10d");
        }
        let end = out.label();
        for field in std::mem::take(&mut out.exits) {
            out.code[field..field + 4].copy_from_slice(&((end - field - 4) as u32).to_le_bytes());
        }
        out.put(&[0x44, 0x89, 0xD0], "mov %r10d, %eax");
        out.level_word(&[0x89, 0x05], "mov %eax, {}(%rip)");
        out.record(Change::BeginEpilogue);
        for (number, name) in SAVED.into_iter().rev() {
            out.put(&[0x58 + number], &format!("pop %{name}"));
            out.record(Change::Pop(Reg::new(Class::Int, number)));
        }
        out.put(&[0xC3], "ret");
        out.record(Change::EndEpilogue);
        out.finish(DETECT, Linkage::Local)
    }
}

/// No C name has a dot, so none can clash with it.
fn version(name: &str, level: u32) -> String {
    format!("{name}.v{level}")
}

/// Writes each instruction as bytes and as assembly, since a disassembler could not name the symbols.
struct Writer {
    generator: Generator,
    code: Vec<u8>,
    lines: Lines,
    unwind: Unwind,
    references: Vec<(usize, Referent)>,
    /// The displacements of the jumps to the label that is still to come.
    exits: Vec<usize>,
}

impl Writer {
    fn new(generator: Generator) -> Writer {
        let (code, lines, unwind, references, exits) = Default::default();
        Writer { generator, code, lines, unwind, references, exits }
    }

    fn put(&mut self, bytes: &[u8], text: &str) {
        self.lines.push((self.code.len(), text.into()));
        self.code.extend(bytes);
    }

    /// A function has one, so the assembler's local `1` serves.
    fn label(&mut self) -> usize {
        self.put(&[], "1:");
        self.code.len()
    }

    fn record(&mut self, change: Change) {
        self.unwind.record(self.code.len(), change);
    }

    /// An instruction that ends in a 32-bit field. Gives the field's offset.
    fn with_field(&mut self, opcode: &[u8], field: u32, text: &str) -> usize {
        self.put(&[opcode, &field.to_le_bytes()].concat(), text);
        self.code.len() - 4
    }

    fn with_number(&mut self, opcode: &[u8], number: u32, text: &str) {
        self.with_field(opcode, number, &text.replace("{}", &format!("${number:#x}")));
    }

    fn level_word(&mut self, opcode: &[u8], text: &str) {
        let symbol = self.generator.platform.format.symbol(LEVEL_WORD);
        let field = self.with_field(opcode, 0, &text.replace("{}", &symbol));
        self.references.push((field, Referent::LevelWord));
    }

    /// A jump or a call to another function.
    fn transfer(&mut self, opcode: &[u8], mnemonic: &str, name: &str) {
        let symbol = self.generator.platform.format.symbol(name);
        let field = self.with_field(opcode, 0, &format!("{mnemonic} {symbol}"));
        self.references.push((field, Referent::Function(name.into())));
    }

    fn cpuid(&mut self, leaf: u32) {
        self.with_number(&[0xB8], leaf, "mov {}, %eax");
        self.put(&[0x31, 0xC9], "xor %ecx, %ecx");
        self.put(&[0x0F, 0xA2], "cpuid");
    }

    fn leave_if(&mut self, opcode: u8, mnemonic: &str) {
        let field = self.with_field(&[0x0F, opcode], 0, &format!("{mnemonic} 1f"));
        self.exits.push(field);
    }

    /// `test` reads a register that has been inverted, so a bit that is set there is one that is lacking.
    fn require(&mut self, test: &[u8], bits: u32, text: &str) {
        self.with_number(test, bits, text);
        self.leave_if(0x85, "jne");
    }

    fn finish(self, name: &str, linkage: Linkage) -> Encoded {
        let Writer { code, lines, unwind, references, .. } = self;
        let (name, pool, disassembly) = (name.into(), Pool::default(), Box::new(Written(lines)));
        Encoded { name, code, pool, unwind, linkage, references, disassembly }
    }
}

struct Written(Lines);

impl Disassembly for Written {
    fn list(&self, _: &[u8], _: &str) -> Lines {
        self.0.clone()
    }

    fn verify(&self, code: &[u8]) -> Result<(), String> {
        Decoded.verify(code)
    }
}
