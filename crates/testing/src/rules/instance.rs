//! A random function whose last op matches a rule's pattern. The rule's guards may yet fail.

use estrin_ir::{
    AttrData, Builder, Class, Flags, Float, FloatPredicate, Function, Imm, IntPredicate, Op,
    Opcode, Relation, Scalar, Signature, Type, Value, Values, Width,
};
use estrin_rulegen::syntax::{OpPattern, Pattern, Rule, Test};
use fastrand::Rng;

use super::meaning::edge_value;

const INTS: &[Type] = &[Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::Index];
const FLOATS: &[Type] = &[Type::F16, Type::BF16, Type::F32, Type::F64, Type::F32, Type::F64];
const COMPLEX: &[Type] = &[Type::Complex(Float::F32), Type::Complex(Float::F64)];

struct Instance<'a> {
    builder: Builder<'a>,
    rng: &'a mut Rng,
    named: Vec<(String, Value)>,
    types: Vec<(String, Type)>,
    flags: Flags,
}

/// `None` if the random choices contradict each other.
pub fn of(rule: &Rule, rng: &mut Rng) -> Option<(Function, Op)> {
    let mut function = Function::new("f", Signature::default());
    // Either few flags or nearly all, so that a licence that a rule forgot is the one left out.
    let some = Flags::from_bits_truncate(rng.u16(..) & rng.u16(..));
    let flags =
        [Flags::empty(), some, !some, !some][rng.usize(..4)] - Flags::IN_RANGE - Flags::EXACT;
    let body = function.body();
    let builder = Builder::new(&mut function.ir, body);
    let mut instance = Instance { builder, rng, named: Vec::new(), types: Vec::new(), flags };
    let ty = instance.pick_type(result_class(rule.root.opcode), rule.root.ty.as_ref());
    let root = instance.op(&rule.root, ty)?;
    let mut results: Values = instance.builder.ir.results(root).collect();
    if results.len() > 1 && instance.rng.bool() {
        results.remove(instance.rng.usize(..2));
    }
    instance.builder.terminate(Opcode::Return, &results);
    Some((function, root))
}

fn members(class: Class) -> Vec<Type> {
    match class {
        Class::Int => INTS[..INTS.len() - 1].into(),
        Class::IntOrIndex => INTS.into(),
        Class::Float => FLOATS.into(),
        Class::Complex => COMPLEX.into(),
        Class::IntOrFloat => [&members(Class::Int), FLOATS].concat(),
        Class::Any => [INTS, FLOATS, COMPLEX].concat(),
    }
}

fn result_class(opcode: Opcode) -> Vec<Type> {
    use Relation::*;
    match opcode.info().relation {
        _ if opcode == Opcode::MulWide => vec![Type::I64],
        Constant(Class::Any) | Select => [INTS, FLOATS].concat(),
        Constant(class) | Same(_, class) | Pair(_, class) | Cast(_, class, _) | Power(class) => {
            members(class)
        }
        Test(..) | Compare(_) => vec![Type::I1],
        Carry => INTS.into(),
        Part => vec![Type::F32, Type::F64],
        Compose => COMPLEX.into(),
        ScaledCast(_) | Own => {
            panic!("{opcode:?} has no instances; rewrite it in Rust, with tests of its own")
        }
    }
}

fn widths_agree(width: Width, from: Type, to: Type) -> bool {
    match width {
        Width::Any => true,
        Width::Wider => from.bits() < to.bits(),
        Width::Narrower => from.bits() > to.bits(),
        Width::Equal => from.bits() == to.bits() && from != Type::Index && to != Type::Index,
        Width::Index => (from == Type::Index) != (to == Type::Index),
    }
}

/// The names in a Rust pattern that is a choice of constants.
fn mentions(pattern: &str, name: &str) -> bool {
    pattern.split(|next: char| !next.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case(name))
}

impl Instance<'_> {
    /// One of `candidates`, and one that passes the test if any does.
    fn pick_type(&mut self, mut candidates: Vec<Type>, test: Option<&Test>) -> Type {
        self.rng.shuffle(&mut candidates);
        candidates.iter().copied().find(|&ty| self.passes(ty, test)).unwrap_or(candidates[0])
    }

    fn passes(&self, ty: Type, test: Option<&Test>) -> bool {
        match test {
            Some(Test::Rust(pattern)) => mentions(pattern, &ty.to_string()),
            Some(Test::Name(name)) => {
                self.types.iter().all(|bound| bound.0 != *name || bound.1 == ty)
            }
            _ => true,
        }
    }

    fn bind_type(&mut self, ty: Type, test: Option<&Test>) -> Option<()> {
        if let Some(Test::Name(name)) = test {
            self.types.push((name.clone(), ty));
        }
        self.passes(ty, test).then_some(())
    }

    fn operand_types(&mut self, pattern: &OpPattern, ty: Type) -> Option<Vec<Type>> {
        use Relation::*;
        let first = pattern.operands.first();
        let test = first.and_then(|x| x.ty.as_ref().or(x.op.as_ref()?.ty.as_ref()));
        Some(match pattern.opcode.info().relation {
            Same(count, _) | Pair(count, _) => vec![ty; count],
            Carry => vec![ty; 2],
            Test(count, class) => vec![self.pick_type(members(class), test); count],
            Compare(class) => vec![self.pick_type(members(class), test); 2],
            Select => vec![Type::I1, ty, ty],
            Cast(class, _, width) => {
                let fitting: Vec<_> = members(class)
                    .into_iter()
                    .filter(|&from| widths_agree(width, from, ty))
                    .collect();
                fitting.first()?;
                vec![self.pick_type(fitting, test)]
            }
            Power(_) => vec![ty, self.pick_type(members(Class::Int), None)],
            Part => vec![Type::Complex(ty.format()?)],
            Compose => vec![Type::Float(ty.format()?); 2],
            Constant(_) | ScaledCast(_) | Own => Vec::new(),
        })
    }

    fn op(&mut self, pattern: &OpPattern, ty: Type) -> Option<Op> {
        let opcode = pattern.opcode;
        result_class(opcode).contains(&ty).then_some(())?;
        self.bind_type(ty, pattern.ty.as_ref())?;
        let types = self.operand_types(pattern, ty)?;
        let operands =
            pattern.operands.iter().zip(types).map(|(operand, ty)| self.operand(operand, ty));
        let mut operands: Values = operands.collect::<Option<_>>()?;
        let mut imm = self.immediate(pattern, ty)?;
        if pattern.commuted && self.rng.bool() {
            operands.swap(0, 1);
            imm = match imm {
                Imm::Int(predicate) => predicate.swapped().into(),
                Imm::Float(predicate) => predicate.swapped().into(),
                other => other,
            };
        }
        self.builder.cursor.flags = if self.rng.u8(..8) == 0 { Flags::empty() } else { self.flags };
        let types = self.builder.ir.infer(opcode, &operands).unwrap_or([ty][..].into());
        Some(self.builder.typed(opcode, imm, &operands, &types))
    }

    fn immediate(&mut self, pattern: &OpPattern, ty: Type) -> Option<Imm> {
        let allowed = |name| match &pattern.attribute {
            Some(Test::Rust(pattern)) => pattern == "_" || mentions(pattern, name),
            _ => true,
        };
        Some(match (pattern.opcode, &pattern.attribute) {
            (Opcode::Const, Some(Test::Int(int))) => Scalar::new(ty, *int as u64).into(),
            (Opcode::Const, Some(Test::Float(bits))) => {
                Scalar::from_f64(ty, f64::from_bits(*bits))?.into()
            }
            (Opcode::Const, _) => edge_value(ty, self.rng).into(),
            (Opcode::ComplexConst, _) => {
                let ty = Type::Float(ty.format()?);
                let parts = [(); 2].map(|()| {
                    let bits = Scalar::from_f64(ty, [0.0, -0.0, 1.0, 2.5][self.rng.usize(..4)])
                        .unwrap()
                        .bits;
                    self.builder.ir.intern_attr(AttrData::Float { ty, bits: bits.into() })
                });
                self.builder.ir.intern_attr(AttrData::Array(parts.into())).into()
            }
            (Opcode::CmpI, _) => (*self
                .rng
                .choice(Vec::from_iter(IntPredicate::ALL.iter().filter(|p| allowed(p.name()))))?)
            .into(),
            (Opcode::CmpF, _) => (*self.rng.choice(Vec::from_iter(
                FloatPredicate::ALL.iter().filter(|p| allowed(p.name())),
            ))?)
            .into(),
            (Opcode::TruncF, _) if self.rng.u8(..4) == 0 => Imm::Number(self.rng.u32(..5)),
            _ => Imm::None,
        })
    }

    fn operand(&mut self, pattern: &Pattern, ty: Type) -> Option<Value> {
        self.bind_type(ty, pattern.ty.as_ref())?;
        if let Some(&(_, value)) =
            self.named.iter().find(|bound| Some(&bound.0) == pattern.name.as_ref())
        {
            return (self.builder.ir.ty(value) == ty).then_some(value);
        }
        let value = match &pattern.op {
            Some(inner) => {
                self.op(inner, ty).map(|op| self.builder.ir.results(op).nth(inner.result))??
            }
            None => self.leaf(ty),
        };
        self.named.extend(pattern.name.clone().map(|name| (name, value)));
        Some(value)
    }

    /// Mostly an argument; at times something of which a guard can know more.
    fn leaf(&mut self, ty: Type) -> Value {
        let block = self.builder.cursor.block;
        let argument = self.builder.ir.add_argument(block, ty, Default::default());
        if ty.is_complex() || self.rng.u8(..4) != 0 {
            return argument;
        }
        let constant = self.builder.constant(edge_value(ty, self.rng));
        if !ty.is_float() || self.rng.bool() {
            return constant;
        }
        self.builder.cursor.flags = Flags::empty();
        self.builder
            .op([Opcode::MaxNumF, Opcode::MinNumF][self.rng.usize(..2)], &[argument, constant])
    }
}
