//! MIPS32 and MIPS64, release 2, in either byte order.

mod ops;

use estrin_ir::{Features, Opcode, Scalar, Type};

use self::ops::*;
use crate::allocate::{Label, RegisterFile};
use crate::lower::types::*;
use crate::lower::{Lowering, Operand};
use crate::machine::{Class, MachineOp, VReg};
use crate::risc::row::Row;
use crate::risc::{Assembler, Reserved, Risc, Rules, scalar};
use crate::unwind::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mips {
    /// MIPS64, rather than MIPS32.
    pub wide: bool,
    pub big_endian: bool,
}

type Context<'ir> = Lowering<'ir, Mips>;
type Replacement = Operand;
include!(concat!(env!("OUT_DIR"), "/mips.rs"));

const ZERO: u8 = 0;
const FIRST_ARGUMENT: u8 = 4;
const RETURN_ADDRESS: u8 = 31;

impl Context<'_> {
    fn flag_value(&mut self, flag: VReg) -> VReg {
        let operands = [self.bits(I1, 0), self.bits(I1, 1), flag];
        self.make(MOVT, I1, 0, &operands)
    }

    fn both_halves(&mut self, product: VReg) -> Operand {
        Operand::Pair([MFLO, MFHI].map(|op| self.make(op, I32, 0, &[product])))
    }
}

impl Mips {
    pub const LITTLE_32: Mips = Mips { wide: false, big_endian: false };
    pub const BIG_32: Mips = Mips { wide: false, big_endian: true };
    pub const LITTLE_64: Mips = Mips { wide: true, big_endian: false };
    pub const BIG_64: Mips = Mips { wide: true, big_endian: true };

    /// The same, to be borrowed for ever.
    pub(crate) fn constant(self) -> &'static Mips {
        match self {
            Mips::LITTLE_32 => &Mips::LITTLE_32,
            Mips::BIG_32 => &Mips::BIG_32,
            Mips::LITTLE_64 => &Mips::LITTLE_64,
            Mips::BIG_64 => &Mips::BIG_64,
        }
    }

    fn word(self) -> Type {
        if self.wide { I64 } else { I32 }
    }
}

/// Sets the scratch register, always in two instructions so that no distance depends on itself.
fn set_scratch(out: &mut Assembler<Mips>, value: i64) {
    let scratch = Mips::RESERVED.scratch;
    out.put(LUI, I32, value >> 16 & 0xFFFF, &[scratch]);
    out.put(ORI, I32, value & 0xFFFF, &[scratch, scratch]);
}

impl Risc for Mips {
    const ROWS: &[Row] = ROWS;
    const NAMES: &[&str] = NAMES;
    const RULES: Rules<Self> = generated::apply_rules;
    const RESERVED: Reserved = Reserved { stack: 29, scratch: 1, pool: 25 };
    const DIRECTIVES: &str = "\t.set noreorder\n\t.set noat\n";
    const DELAY_SLOT: Option<MachineOp> = Some(NOP);

    fn features(self, _simd: bool) -> Features {
        let is_native = |op: estrin_ir::OpShape| op.opcode == Opcode::Ctlz || scalar::is_native(op);
        Features { big_endian: self.big_endian, ..scalar::features(self.word(), false, is_native) }
    }

    /// $2 to $24, and $30.
    fn registers(self) -> RegisterFile {
        scalar::registers(self.word(), 0x41FF_FFFC)
    }

    fn register_name(kind: char, number: u8, _: Type) -> String {
        if kind == 'f' { format!("$f{number}") } else { format!("${number}") }
    }

    fn accesses(self, class: Class, ty: Type) -> [(MachineOp, Type); 2] {
        match class {
            Class::Int => [(LOAD, self.word()), (STORE, self.word())],
            _ => [(FLOAD, ty), (FSTORE, ty)],
        }
    }

    fn copy(out: &mut Assembler<Self>, class: Class, to: u8, from: u8, ty: Type) {
        out.put(if class == Class::Int { OR } else { FMOV }, ty, 0, &[to, from, ZERO]);
    }

    fn integer(out: &mut Assembler<Self>, to: u8, value: i32) {
        if i16::try_from(value).is_ok() {
            return out.put(ADDI, I32, value.into(), &[to, ZERO]);
        }
        out.put(LUI, I32, (value >> 16 & 0xFFFF).into(), &[to]);
        if value & 0xFFFF != 0 {
            out.put(ORI, I32, (value & 0xFFFF).into(), &[to, to]);
        }
    }

    fn offset(out: &mut Assembler<Self>, to: u8, base: u8, offset: i32) {
        if i16::try_from(offset).is_ok() {
            return out.put(ADDI, out.isa.word(), offset.into(), &[to, base]);
        }
        set_scratch(out, offset.into());
        out.put(ADD, out.isa.word(), 0, &[to, base, Self::RESERVED.scratch]);
    }

    /// Only a call can read the program counter.
    fn find_pool(out: &mut Assembler<Self>) {
        let Reserved { scratch, pool, .. } = Self::RESERVED;
        out.put(OR, I32, 0, &[pool, RETURN_ADDRESS, ZERO]);
        out.record(Change::ReturnAddressIn(pool));
        out.put(BAL, I32, 8, &[]);
        out.delay_slot();
        set_scratch(out, out.distance_to_pool());
        out.put(ADD, out.isa.word(), 0, &[scratch, scratch, RETURN_ADDRESS]);
        out.put(OR, I32, 0, &[RETURN_ADDRESS, pool, ZERO]);
        out.record(Change::ReturnAddressIn(RETURN_ADDRESS));
        out.put(OR, I32, 0, &[pool, scratch, ZERO]);
    }

    fn jump(out: &mut Assembler<Self>, target: Label) {
        if !out.put_near(JUMP, I32, target, &[]) {
            let (scratch, pool) = (Self::RESERVED.scratch, out.pool_register());
            set_scratch(out, out.distance_to(target) - out.distance_to_pool());
            out.put(ADD, out.isa.word(), 0, &[scratch, scratch, pool]);
            out.put(JR, I32, 0, &[scratch]);
        }
        out.delay_slot();
    }

    fn leave(out: &mut Assembler<Self>) {
        out.put(JR, I32, 0, &[RETURN_ADDRESS]);
        out.delay_slot();
    }

    /// An f64 in the last two argument registers of o32 is read from their place on the stack.
    fn spill_arguments(out: &mut Assembler<Self>) {
        if out.isa.wide {
            return;
        }
        for index in 2..4 {
            let registers = [FIRST_ARGUMENT + index, Self::RESERVED.stack];
            out.put(STORE, I32, (4 * index).into(), &registers);
        }
    }
}

#[test]
fn rows_match_an_assembler() {
    crate::risc::tests::check_rows::<Mips>(&["--triple=mips64el", "--mcpu=mips64r2"], ".");
}
