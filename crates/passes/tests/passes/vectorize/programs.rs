//! Random legal functions that mix widths and nest control flow.

use estrin_ir::{
    Builder, Float, FloatPredicate, Function, IntPredicate, Ir, Opcode, Region, Scalar, Signature,
    Type, Value, Values,
};
use fastrand::Rng;

const LEGAL: [Type; 5] = [Type::I1, Type::I32, Type::I64, Type::F32, Type::F64];
const ELEMENTS: [Type; 11] = [
    Type::F64,
    Type::I64,
    Type::Complex(Float::F64),
    Type::F32,
    Type::I32,
    Type::Complex(Float::F32),
    Type::I1,
    Type::I8,
    Type::I16,
    Type::F16,
    Type::Complex(Float::F16),
];

/// For each value that stands for an element in a legal function, its type and its width in memory.
pub fn pieces(element: Type) -> Vec<(Type, u32)> {
    let part = element.format().map_or(element, Type::Float);
    let legal = if part.bits() < 32 { Type::I32 } else { part };
    vec![(legal, part.bits().max(8)); 1 + usize::from(element.is_complex())]
}

pub fn random_function(random: &mut Rng) -> Function {
    // Some kernels have 64-bit lanes only, outside their cold code.
    let is_wide = random.u8(..3) == 0;
    let choices = if is_wide { &ELEMENTS[..3] } else { &ELEMENTS };
    let most = if random.u8(..8) == 0 { 12 } else { 3 };
    let mut elements = |least| {
        (0..random.usize(least..=most)).map(|_| choices[random.usize(..choices.len())]).collect()
    };
    let signature = Signature::new(elements(0), elements(1));

    let mut ir = Ir::default();
    let region = ir.new_region();
    let body = ir.new_block(region);
    let mut generator =
        Generator { b: Builder::new(&mut ir, body), random, pool: Vec::new(), is_wide };
    for (ty, bits) in signature.inputs.iter().flat_map(|&element| pieces(element)) {
        let argument = generator.b.ir.add_argument(body, ty, Default::default());
        let clean = generator.low_bits(argument, bits);
        generator.pool.push(clean);
    }
    generator.fill(3);
    let mut results = Vec::new();
    for (ty, bits) in signature.outputs.iter().flat_map(|&element| pieces(element)) {
        let value = generator.pick(ty);
        results.push(generator.low_bits(
            value,
            if bits == 8 {
                1
            } else if bits == 16 {
                15
            } else {
                bits
            },
        ));
    }
    generator.b.terminate(Opcode::Return, &results);
    Function { ir, name: "f".into(), signature, region }
}

struct Generator<'a> {
    b: Builder<'a>,
    random: &'a mut Rng,
    /// The values in scope.
    pool: Vec<Value>,
    is_wide: bool,
}

impl Generator<'_> {
    fn number(&mut self, ty: Type, number: i64) -> Value {
        self.b
            .constant(Scalar::from_f64(ty, number as f64).unwrap_or(Scalar::new(ty, number as u64)))
    }

    fn low_bits(&mut self, value: Value, bits: u32) -> Value {
        let ty = self.b.ir.ty(value);
        if bits == ty.bits() {
            return value;
        }
        let mask = self.number(ty, (1 << bits) - 1);
        self.b.op(Opcode::AndI, &[value, mask])
    }

    fn any_type(&mut self) -> Type {
        let ty = LEGAL[self.random.usize(..LEGAL.len())];
        if self.is_wide && ty.bits() == 32 { self.any_type() } else { ty }
    }

    fn integer_type(&mut self) -> Type {
        if self.is_wide || self.random.bool() { Type::I64 } else { Type::I32 }
    }

    /// Mostly a recent value, so that chains are long.
    fn pick(&mut self, ty: Type) -> Value {
        let fitting = self.pool.iter().rev().copied().filter(|&value| self.b.ir.ty(value) == ty);
        let fitting: Vec<Value> = fitting.collect();
        if fitting.is_empty() || self.random.u8(..12) == 0 {
            let number = self.random.i64(-3..9);
            return self.number(ty, number);
        }
        fitting[self.random.usize(..fitting.len()).min(self.random.usize(..4))]
    }

    fn pick_each(&mut self, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.pick(ty)).collect()
    }

    fn fill(&mut self, depth: u32) {
        for _ in 0..self.random.usize(2..14) {
            if depth > 0 && self.random.u8(..6) == 0 {
                let results = self.control(depth - 1);
                self.pool.extend(results);
            } else {
                let value = self.arithmetic();
                self.pool.push(value);
            }
        }
    }

    fn arithmetic(&mut self) -> Value {
        use Opcode::*;
        let ty = self.any_type();
        let (x, y, choice) = (self.pick(ty), self.pick(ty), self.random.usize(..3));
        match self.random.u8(..5) {
            0 => {
                let condition = self.pick(Type::I1);
                self.b.op(Select, &[condition, x, y])
            }
            1 if ty.is_float() => self.b.op_with(CmpF, FloatPredicate::Ult, &[x, y]),
            1 if ty != Type::I1 => self.b.op_with(CmpI, IntPredicate::Slt, &[x, y]),
            2 => self.convert(x, ty),
            _ if ty == Type::I1 => self.b.op([AndI, OrI, XorI][choice], &[x, y]),
            _ if ty.is_float() => self.b.op([AddF, SubF, MulF][choice], &[x, y]),
            _ => self.b.op([AddI, SubI, XorI][choice], &[x, y]),
        }
    }

    fn convert(&mut self, value: Value, from: Type) -> Value {
        let (opcode, to) = match from {
            Type::I1 => (Opcode::ExtUI, self.integer_type()),
            Type::F64 if self.is_wide => (Opcode::Bitcast, Type::I64),
            Type::I64 if self.is_wide => (Opcode::SIToFP, Type::F64),
            Type::I32 if self.random.bool() => (Opcode::ExtSI, Type::I64),
            Type::I32 => (Opcode::SIToFP, Type::F32),
            Type::I64 => (Opcode::TruncI, Type::I32),
            Type::F32 => (Opcode::ExtF, Type::F64),
            _ if self.random.bool() => (Opcode::TruncF, Type::F32),
            _ => (Opcode::FPToSI, Type::I32),
        };
        self.b.cast(opcode, value, to)
    }

    /// `finish` maps the region's arguments to what it hands on.
    fn region(
        &mut self,
        depth: u32,
        arguments: &[Type],
        terminator: Opcode,
        finish: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Region {
        let (region, arguments, outside) = self.b.open_region(arguments);
        let scope = self.pool.len();
        self.pool.extend_from_slice(&arguments);
        self.fill(depth);
        let yielded = finish(self, &arguments);
        self.pool.truncate(scope);
        self.b.close_region(terminator, &yielded, outside);
        region
    }

    fn control(&mut self, depth: u32) -> Values {
        let types: Vec<Type> = (0..self.random.usize(1..4)).map(|_| self.any_type()).collect();
        let yielding = |this: &mut Self| {
            this.region(depth, &[], Opcode::Yield, |this, _| this.pick_each(&types))
        };
        match self.random.u8(..5) {
            0 => {
                let (condition, sides) = (self.pick(Type::I1), [yielding(self), yielding(self)]);
                self.b.control(Opcode::If, &[condition], &sides)
            }
            1 | 2 => self.while_loop(depth, &types),
            _ => {
                let operands = self.pick_each(&[&[Type::I1], &types[..]].concat());
                let was_wide = std::mem::take(&mut self.is_wide);
                let cold = yielding(self);
                self.is_wide = was_wide;
                self.b.control(Opcode::Rare, &operands, &[cold])
            }
        }
    }

    /// Below 4, and sometimes the same in all lanes.
    fn trips(&mut self, ty: Type) -> Value {
        let value = if self.random.u8(..3) == 0 { self.number(ty, 2) } else { self.pick(ty) };
        self.low_bits(value, 2)
    }

    /// Counts down to exactly zero, so a lane that were left running would never stop.
    fn while_loop(&mut self, depth: u32, types: &[Type]) -> Values {
        let ty = self.integer_type();
        let carried = [&[ty], types].concat();
        let mut initial = self.pick_each(types);
        initial.insert(0, self.trips(ty));
        let test = self.region(depth, &carried, Opcode::Condition, |this, arguments| {
            let zero = this.number(ty, 0);
            let mut again = this.b.op_with(Opcode::CmpI, IntPredicate::Ne, &[arguments[0], zero]);
            if this.random.bool() {
                let also = this.pick(Type::I1);
                again = this.b.op(Opcode::AndI, &[also, again]);
            }
            [again, arguments[0]].into_iter().chain(this.pick_each(types)).collect()
        });
        let body = self.region(depth, &carried, Opcode::Yield, |this, arguments| {
            let one = this.number(ty, 1);
            let left = this.b.op(Opcode::SubI, &[arguments[0], one]);
            [left].into_iter().chain(this.pick_each(types)).collect()
        });
        self.b.control(Opcode::While, &initial, &[test, body])
    }
}
