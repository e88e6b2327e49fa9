//! Runs an entry point at any register width, and insists on what docs/internals/backends.md
//! promises.

use std::collections::HashMap;
use std::ops::Range;

use estrin_eval::evaluate;
use estrin_ir::{Access, Block, Function, Imm, Ir, Op, Opcode, Scalar, Type, Value};

/// The bits of a scalar, or of each lane.
pub type Lanes = Vec<u64>;

/// What the simulator puts wherever the contents are not promised.
const JUNK: u64 = 0xDEAD_BEEF_DEAD_BEEF;
const MAX_STEPS: usize = 20_000_000;

#[derive(Default)]
pub struct Simulator {
    vector_bits: u32,
    memory: Vec<u8>,
    allocations: Vec<Range<usize>>,
    values: HashMap<Value, Lanes>,
    /// How often each kind of op has run.
    pub counts: HashMap<Opcode, usize>,
    steps: usize,
}

impl Simulator {
    pub fn new(vector_bits: u32) -> Self {
        Simulator { vector_bits, ..Simulator::default() }
    }

    /// The address of a copy of `bytes`, on both sides of which nothing may be touched.
    pub fn allocate(&mut self, bytes: &[u8]) -> u64 {
        let start = self.memory.len() + 64;
        self.memory.resize(start, 0);
        self.memory.extend(bytes);
        self.allocations.push(start..self.memory.len());
        start as u64
    }

    pub fn bytes(&mut self, address: u64, count: usize) -> &mut [u8] {
        let range = address as usize..address as usize + count;
        let holds = |all: &Range<usize>| all.start <= range.start && range.end <= all.end;
        assert!(self.allocations.iter().any(holds), "{range:?} is out of bounds");
        &mut self.memory[range]
    }

    pub fn call(&mut self, entry: &Function, arguments: &[u64]) -> Vec<u64> {
        let arguments = arguments.iter().map(|&bits| vec![bits]).collect();
        self.block(&entry.ir, entry.body(), arguments).concat()
    }

    fn lanes(&self, ty: Type) -> usize {
        if ty.is_simd() { (self.vector_bits / ty.bits()) as usize } else { 1 }
    }

    fn define(&mut self, ir: &Ir, names: Vec<Value>, values: Vec<Lanes>) {
        assert_eq!(names.len(), values.len());
        for (name, lanes) in names.into_iter().zip(values) {
            assert_eq!(lanes.len(), self.lanes(ir.ty(name)), "the width of {name}");
            self.values.insert(name, lanes);
        }
    }

    fn read(&self, names: &[Value]) -> Vec<Lanes> {
        let read = |name| self.values.get(name).unwrap_or_else(|| panic!("{name} is out of scope"));
        names.iter().map(read).cloned().collect()
    }

    fn block(&mut self, ir: &Ir, block: Block, arguments: Vec<Lanes>) -> Vec<Lanes> {
        self.define(ir, ir.arguments(block).to_vec(), arguments);
        let (_, ops) = ir.ops(block).split_last().unwrap();
        for &op in ops {
            self.steps += 1;
            assert!(self.steps < MAX_STEPS, "a loop does not end");
            *self.counts.entry(ir[op].opcode).or_default() += 1;
            let results = estrin_ir::deeper(|| self.op(ir, op));
            self.define(ir, ir.results(op).collect(), results);
        }
        let yielded = self.read(ir.yielded(block));
        for name in ops.iter().flat_map(|&op| ir.results(op)).chain(ir.arguments(block).to_vec()) {
            self.values.remove(&name);
        }
        yielded
    }

    fn op(&mut self, ir: &Ir, op: Op) -> Vec<Lanes> {
        let mut operands = self.read(ir.operands(op));
        let region = |index: usize| ir.entry_block(ir.regions(op)[index]);
        let holds = |condition: &Lanes| match condition[..] {
            [truth] => truth == 1,
            _ => panic!("a branch on a mask"),
        };
        match (ir[op].opcode, ir[op].imm) {
            (Opcode::If, _) => self.block(ir, region(usize::from(!holds(&operands[0]))), vec![]),
            (Opcode::Rare, _) if holds(&operands[0]) => self.block(ir, region(0), vec![]),
            (Opcode::Rare, _) => operands.split_off(1),
            (Opcode::While, _) => loop {
                let mut forwarded = self.block(ir, region(0), operands);
                if !holds(&forwarded.remove(0)) {
                    return forwarded;
                }
                operands = self.block(ir, region(1), forwarded);
            },
            (Opcode::Store, Imm::Access(access)) => {
                for (lane, bits) in operands[1].iter().enumerate() {
                    let bytes = self.lane_bytes(operands[0][0], access, lane);
                    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
                }
                vec![]
            }
            (Opcode::MaskedLoad | Opcode::MaskedStore, Imm::Access(access)) => {
                let (mut lanes, is_load) =
                    (operands.remove(2), ir[op].opcode == Opcode::MaskedLoad);
                for (lane, bits) in lanes.iter_mut().enumerate().filter(|it| operands[1][it.0] == 1)
                {
                    let bytes = self.lane_bytes(operands[0][0], access, lane);
                    match is_load {
                        true => *bits = little_endian(bytes),
                        false => bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]),
                    }
                }
                Vec::from_iter(is_load.then_some(lanes))
            }
            _ => vec![self.value(ir, op, &operands)],
        }
    }

    fn lane_bytes(&mut self, address: u64, access: Access, lane: usize) -> &mut [u8] {
        let size = access.bits as usize / 8;
        self.bytes(address + access.offset as u64 + (lane * size) as u64, size)
    }

    fn value(&mut self, ir: &Ir, op: Op, operands: &[Lanes]) -> Lanes {
        let ty = ir.ty(ir.result(op));
        let (count, both) = (self.lanes(ty), operands.concat());
        let junk = Scalar::new(ty.lane(), JUNK).bits;
        let each = |lane: &dyn Fn(usize) -> u64| (0..count).map(lane).collect();
        let half = count / 2;
        match (ir[op].opcode, ir[op].imm) {
            (Opcode::Const, Imm::Bits(bits)) => vec![bits; count],
            (Opcode::StackSlot, Imm::Number(size)) => {
                vec![self.allocate(&vec![0xEE; size as usize])]
            }
            (Opcode::Load, Imm::Access(access)) => {
                let load = |lane| little_endian(self.lane_bytes(both[0], access, lane));
                (0..count).map(load).collect()
            }
            (Opcode::Splat, _) if ty.lane().is_int() && both.len() == 1 => vec![both[0]; count],
            (Opcode::MaskOfBits, _) => each(&|i| both[0] >> i & 1),
            (Opcode::AnyLane, _) => vec![both.contains(&1).into()],
            (Opcode::HighHalf, _) => each(&|i| if i < half { both[half + i] } else { junk }),
            (Opcode::JoinHalves, _) => each(&|i| operands[i / half][i % half]),
            (Opcode::EvenLanes, _) => each(&|i| both[2 * i]),
            (Opcode::OddLanes, _) => each(&|i| both[2 * i + 1]),
            (Opcode::ZipLow, _) => each(&|i| operands[i % 2][i / 2]),
            (Opcode::ZipHigh, _) => each(&|i| operands[i % 2][half + i / 2]),
            (Opcode::ExtSI | Opcode::TruncI, _) if ty.is_mask() => {
                each(&|i| *both.get(i).unwrap_or(&junk))
            }
            (Opcode::Bitcast, _) if both.len() == 2 * count => {
                each(&|i| both[2 * i] | both[2 * i + 1] << 32)
            }
            (Opcode::Bitcast, _) if 2 * both.len() == count => {
                each(&|i| both[i / 2] >> (i % 2 * 32) & 0xFFFF_FFFF)
            }
            (opcode, imm) => {
                assert!(opcode != Opcode::Select || ty.lane() != Type::I1, "a select of masks");
                assert!(operands.iter().all(|lanes| lanes.len() == operands[0].len()));
                let compute = |lane: usize| {
                    let scalar =
                        |(&name, lanes): (_, &Lanes)| Scalar::new(ir.ty(name).lane(), lanes[lane]);
                    let scalars: Vec<_> =
                        ir.operands(op).iter().zip(operands).map(scalar).collect();
                    evaluate(opcode, imm, &scalars, ty.lane())
                        .unwrap_or_else(|| panic!("{opcode:?}"))[0]
                        .bits
                };
                each(&|lane| if lane < operands[0].len() { compute(lane) } else { junk })
            }
        }
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
