//! Instruction selection by tree pattern matching: what all targets share, and the context of their
//! rules.
//!
//! Every op is lowered in order, by the first of the target's `lower.rules` that matches it. A rule
//! may look through an operand at the op that defines it, and so cover several ops with one
//! instruction. The instructions of those inner ops have been emitted already. If nothing else uses
//! them, dead code elimination removes them at the end, so a rule need not count uses:
//!
//! ```text
//! v3 = NegF v0              r3 = FNEG r0
//! v4 = Fma v3 v1 v2    =>   r4 = FNMSUB r0 r1 r2    =>   r4 = FNMSUB r0 r1 r2
//! ```
//!
//! Equal instructions within a block are merged as they are emitted (local value numbering). A
//! constant gets no instruction at all: the register allocator makes it where it is needed.
//!
//! The input must be legal for the target: an op that no rule matches is a bug, and a panic. The
//! output is machine IR, with the invariants that [`machine`](crate::machine) lists.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use estrin_ir::{Block, Function, Imm, Ir, Op, Opcode, Scalar, Traits, Type, Value, deeper};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::machine::{
    Body, Constraints, FLAGS, Inst, Kind, MachineOp, Operation, Place, VReg, VRegData, VRegs,
};
use crate::pool::Pool;

/// A target's rules and op table, as the shared code sees them.
pub trait Selector: Copy {
    /// The name of each row.
    const NAMES: &[&str];

    fn constraints(self, operation: Operation) -> Constraints;

    /// Applies `lower.rules`. For `If`, `Rare` and `Condition`, the last instruction that the rule
    /// emits is a branch that tests the first operand.
    fn select(cx: &mut Lowering<Self>, op: Op) -> Option<Operand>;

    /// The alignment of a `StackSlot`.
    fn slot_bytes(self) -> u32;
}

/// What a rule passes on: a value that it matched, or one that it made.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Matched(Value),
    Made(VReg),
    /// The results of an op that has two.
    Pair([VReg; 2]),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Matched(value)
    }
}

impl From<VReg> for Operand {
    fn from(vreg: VReg) -> Operand {
        Operand::Made(vreg)
    }
}

/// The names of types in rules. A `V` marks a SIMD register.
pub mod types {
    use estrin_ir::{Lane, Type};

    pub const I1: Type = Type::I1;
    pub const I32: Type = Type::I32;
    pub const I64: Type = Type::I64;
    pub const F32: Type = Type::F32;
    pub const F64: Type = Type::F64;
    pub const VI32: Type = Type::Simd(Lane::I32);
    pub const VI64: Type = Type::Simd(Lane::I64);
    pub const VF32: Type = Type::Simd(Lane::F32);
    pub const VF64: Type = Type::Simd(Lane::F64);
    pub const M32: Type = Type::Simd(Lane::M32);
    pub const M64: Type = Type::Simd(Lane::M64);
}

pub struct Lowering<'ir, S> {
    pub isa: S,
    pub pool: Pool,
    ir: &'ir Ir,
    body: Body,
    vregs: Vec<VReg>,
    /// The type of the op being lowered, and so of an instruction whose rule names none.
    ty: Type,
    constants: FxHashMap<Scalar, VReg>,
    /// By their offset in the pool.
    data: FxHashMap<u32, VReg>,
    /// By the address of their entries, since a large one takes long to hash.
    tables: FxHashMap<*const [u64], VReg>,
    /// By their hash, the scope and the position of instructions that a later rule there can share.
    emitted: FxHashMap<u32, (Block, u32)>,
    scope: Block,
}

pub fn lower<S: Selector>(isa: S, entry: &Function, pool: Pool) -> (Body, Pool) {
    let ir = &entry.ir;
    let mut cx = Lowering {
        isa,
        pool,
        ir,
        body: Body { names: S::NAMES, ..Body::default() },
        vregs: vec![VReg::new(0); ir.value_count()],
        ty: FLAGS,
        constants: FxHashMap::default(),
        data: FxHashMap::default(),
        tables: FxHashMap::default(),
        emitted: FxHashMap::default(),
        scope: entry.body(),
    };
    cx.body.insts.reserve(ir.op_count());
    cx.body.vregs.reserve(ir.op_count());
    cx.emitted.reserve(ir.op_count());
    cx.marker(Kind::Entry, VRegs::new(), entry.arguments().iter().copied());
    let returned = cx.block(entry.body());
    cx.marker(Kind::Return, returned, []);
    remove_unused(&mut cx.body);
    (cx.body, cx.pool)
}

/// What rules call.
impl<S: Selector> Lowering<'_, S> {
    pub fn ir(&self) -> &Ir {
        self.ir
    }

    pub fn definition(&self, value: Value) -> Option<Op> {
        self.ir.defining_op(value).filter(|&op| self.ir[op].opcode.is(Traits::PURE))
    }

    pub fn matched(&mut self, _rule: usize, _inner: &[Op]) {}

    pub fn is_constant(&self, value: Value) -> bool {
        self.ir.constant(value).is_some()
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.ir.use_count(value) == 1
    }

    pub fn bits(&mut self, ty: Type, bits: u64) -> VReg {
        let constant = Scalar::new(ty, bits);
        let data = VRegData { ty, source: Some(Place::Constant(constant)) };
        *self.constants.entry(constant).or_insert_with(|| self.body.vregs.push(data))
    }

    /// A register of type `ty` filled with `bits`-wide elements.
    pub fn data(&mut self, ty: Type, bits: u32, elements: impl IntoIterator<Item = u64>) -> VReg {
        let offset = self.pool.intern(bits, elements);
        let data = VRegData { ty, source: Some(Place::Pool(offset)) };
        *self.data.entry(offset).or_insert_with(|| self.body.vregs.push(data))
    }

    /// A `pointer` to `bits`-wide entries. Two more follow them, so that a wide load may read past the end.
    pub fn table_address(&mut self, pointer: Type, bits: u32, entries: &'static [u64]) -> VReg {
        *self.tables.entry(entries).or_insert_with(|| {
            let offset = self.pool.intern(bits, entries.iter().copied().chain([0, 0]));
            self.body.vregs.push(VRegData { ty: pointer, source: Some(Place::PoolAddress(offset)) })
        })
    }

    pub fn vreg(&self, operand: impl Into<Operand>) -> VReg {
        match operand.into() {
            Operand::Matched(value) => self.vregs[value.index()],
            Operand::Made(vreg) | Operand::Pair([vreg, _]) => vreg,
        }
    }

    pub fn emit(&mut self, op: MachineOp, ty: Option<Type>, imm: i64, args: &[Operand]) -> VReg {
        let operation = Operation { op, ty: ty.unwrap_or(self.ty), imm };
        let rules = self.isa.constraints(operation);
        let operands: VRegs = args.iter().map(|&operand| self.vreg(operand)).collect();
        let result = self.body.vregs.next_key();
        if !rules.effect
            && rules.result != Some(FLAGS)
            && let Some(earlier) = self.share(operation, &operands)
        {
            return earlier;
        }
        self.fresh(rules.result.unwrap_or(FLAGS));
        let scratch = rules.scratch.map(|ty| self.fresh(ty));
        let results = rules.result.map(|_| result).into_iter().chain(scratch).collect();
        self.body.insts.push(Inst { kind: Kind::Op(operation, rules), operands, results });
        result
    }

    /// [`Lowering::emit`], for helpers whose operands are all made.
    pub fn make(&mut self, op: MachineOp, ty: Type, imm: i64, operands: &[VReg]) -> VReg {
        let operands: smallvec::SmallVec<[Operand; 4]> =
            operands.iter().map(|&vreg| vreg.into()).collect();
        self.emit(op, Some(ty), imm, &operands)
    }
}

impl<S: Selector> Lowering<'_, S> {
    fn fresh(&mut self, ty: Type) -> VReg {
        self.body.vregs.push(VRegData { ty, source: None })
    }

    /// The result of an equal instruction, or else `None`, and the next one is noted as such.
    fn share(&mut self, operation: Operation, operands: &[VReg]) -> Option<VReg> {
        let hash = FxBuildHasher.hash_one((self.scope, operation, operands)) as u32;
        let next = (self.scope, self.body.insts.len() as u32);
        let (scope, position) = *self.emitted.entry(hash).or_insert(next);
        let earlier = self.body.insts.get(position as usize).filter(|_| scope == self.scope)?;
        let is_same = matches!(earlier.kind, Kind::Op(other, _) if other == operation);
        (is_same && *earlier.operands == *operands).then(|| earlier.results[0])
    }

    fn all(&self, values: &[Value]) -> VRegs {
        values.iter().map(|&value| self.vreg(value)).collect()
    }

    fn bind(&mut self, values: impl IntoIterator<Item = Value>, vregs: &[VReg]) {
        values.into_iter().zip(vregs).for_each(|(value, &vreg)| self.vregs[value.index()] = vreg);
    }

    fn marker(&mut self, kind: Kind, operands: VRegs, defined: impl IntoIterator<Item = Value>) {
        let mut results = VRegs::new();
        for value in defined {
            results.push(self.fresh(self.ir.ty(value)));
            self.vregs[value.index()] = results[results.len() - 1];
        }
        self.body.insts.push(Inst { kind, operands, results });
    }

    /// Lowers all but the terminator, and gives that one's operands.
    fn block(&mut self, block: Block) -> VRegs {
        let ops = self.ir.ops(block);
        ops[..ops.len() - 1].iter().for_each(|&op| self.op(op));
        self.all(self.ir.yielded(block))
    }

    fn op(&mut self, op: Op) {
        let ir = self.ir;
        let result = ir.results(op).next();
        let vreg = match (ir[op].opcode, ir[op].imm) {
            (Opcode::If | Opcode::Rare, _) => return deeper(|| self.branch(op)),
            (Opcode::While, _) => return deeper(|| self.repeat(op)),
            (Opcode::Const, Imm::Bits(bits)) => self.bits(ir.ty(ir.result(op)), bits),
            (Opcode::StackSlot, Imm::Number(bytes)) => {
                let source = Some(Place::StackAddress(self.body.local_bytes));
                self.body.local_bytes += bytes.next_multiple_of(self.isa.slot_bytes());
                self.body.vregs.push(VRegData { ty: ir.ty(ir.result(op)), source })
            }
            _ => match self.select(op) {
                Operand::Pair(both) => return self.bind(ir.results(op), &both),
                only => self.vreg(only),
            },
        };
        self.bind(result, &[vreg]);
    }

    fn select(&mut self, op: Op) -> Operand {
        let ir = self.ir;
        let typical = ir.results(op).next().or(ir.operands(op).last().copied());
        self.ty = typical.map_or(FLAGS, |value| ir.ty(value));
        let Some(operand) = S::select(self, op) else {
            let types: Vec<_> = ir.operands(op).iter().map(|&at| ir.ty(at).to_string()).collect();
            panic!(
                "no rule lowers {:?} {:?} of {types:?} to {}",
                ir[op].opcode, ir[op].imm, self.ty
            )
        };
        operand
    }

    /// Turns the branch that tests the first operand of `op` into a marker.
    fn test(&mut self, op: Op, marker: impl FnOnce((Operation, Constraints)) -> Kind) {
        self.select(op);
        let last = self.body.insts.last_mut().expect("the rule emitted a branch");
        let Kind::Op(operation, rules) = last.kind else { panic!("the rule emitted no branch") };
        last.kind = marker((operation, rules));
    }

    fn branch(&mut self, op: Op) {
        let ir = self.ir;
        let rare = ir[op].opcode == Opcode::Rare;
        self.test(op, |test| Kind::If { test, second_when: rare, second_is_cold: rare });
        let mut arms = ir.regions(op).iter().map(|&region| ir.entry_block(region));
        let mut arm = |cx: &mut Self| {
            let block = arms.next().expect("the op was verified");
            let outer = std::mem::replace(&mut cx.scope, block);
            let yielded = cx.block(block);
            cx.scope = outer;
            yielded
        };
        let first = if rare { self.all(&ir.operands(op)[1..]) } else { arm(self) };
        self.marker(Kind::Else, first, []);
        let second = arm(self);
        self.marker(Kind::EndIf, second, ir.results(op));
    }

    fn repeat(&mut self, op: Op) {
        let ir = self.ir;
        let [before, after] = [0, 1].map(|index| ir.entry_block(ir.regions(op)[index]));
        self.marker(Kind::Loop, self.all(ir.operands(op)), ir.arguments(before).iter().copied());
        // The second region runs only after the first, and so shares its instructions.
        let outer = std::mem::replace(&mut self.scope, before);
        let forwarded = self.block(before);
        self.test(ir.ops(before)[ir.ops(before).len() - 1], |test| Kind::While { test });
        self.bind(ir.arguments(after).iter().copied(), &forwarded[1..]);
        self.bind(ir.results(op), &forwarded[1..]);
        let next = self.block(after);
        self.scope = outer;
        self.marker(Kind::EndLoop, next, []);
    }
}

fn remove_unused(body: &mut Body) {
    let mut used = vec![false; body.vregs.len()];
    let mut kept = vec![false; body.insts.len()];
    for (inst, kept) in body.insts.iter().zip(&mut kept).rev() {
        *kept = match inst.kind {
            Kind::Op(_, rules) => rules.effect || used[inst.results[0].index()],
            _ => true,
        };
        inst.operands.iter().for_each(|operand| used[operand.index()] |= *kept);
    }
    let mut kept = kept.into_iter();
    body.insts.retain(|_| kept.next() == Some(true));
}
