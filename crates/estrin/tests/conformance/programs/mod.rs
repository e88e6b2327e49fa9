//! Seeded random programs: mixed widths, calls, and control flow that differs from lane to lane.
//!
//! Poison needs no avoiding, because estrin gives it values. Only a NaN's bits and a float that
//! does not fit an integer are kept from showing, unless the program is to be reproducible.

mod control;
mod ops;

use std::fmt::Write;

use estrin_ir::{Dialect, Float, Opcode, Scalar, Traits, Type};
use estrin_testing::samples::random;
use fastrand::Rng;

const INTEGERS: [Type; 6] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::Index];
const FLOATS: [Type; 4] = [Type::F16, Type::BF16, Type::F32, Type::F64];
const COMPLEX: [Type; 2] = [Type::Complex(Float::F32), Type::Complex(Float::F64)];
const MAX_DEPTH: u32 = 3;

/// The module, with about half of the arguments of `@f` uniform.
pub fn with_uniform_arguments(rng: &mut Rng, module: &str) -> String {
    let (before, rest) = module.split_once("@f(").unwrap();
    let (arguments, after) = rest.split_once(')').unwrap();
    let mark =
        |argument| format!("{argument}{}", if rng.bool() { " {estrin.uniform}" } else { "" });
    format!("{before}@f({}){after}", arguments.split(", ").map(mark).collect::<Vec<_>>().join(", "))
}

/// A module whose last function is `@f`. It also uses `functions`, which need not be exact.
pub fn generate(rng: &mut Rng, functions: &[Opcode]) -> String {
    // A kernel's widths decide how it is vectorized, so each program has only some of the types.
    let mut types = [&INTEGERS[..], &FLOATS, &COMPLEX].concat();
    rng.shuffle(&mut types);
    types.truncate(rng.usize(1..=types.len()));
    types.push([Type::F32, Type::F64][rng.usize(..2)]);
    let is_exact = |opcode: &Opcode| match opcode {
        Opcode::ComplexRe | Opcode::ComplexIm | Opcode::ComplexBitcast => true,
        _ => {
            matches!(opcode.dialect(), Dialect::Arith | Dialect::Math)
                && !opcode.is(Traits::APPROXIMATE)
        }
    };
    let mut opcodes: Vec<_> = Opcode::ALL.iter().copied().filter(is_exact).collect();
    opcodes.extend(functions);
    let (text, visible, callees) = Default::default();
    let mut writer = Writer { rng, types, opcodes, text, names: 0, visible, callees, depth: 0 };
    for index in 0..writer.rng.usize(..3) {
        writer.function(&format!("private @callee{index}"), 3, 6);
    }
    let length = [4, 15, 40][writer.rng.usize(..3)];
    writer.function("@f", 14, length);
    writer.text
}

#[derive(Clone)]
struct Named {
    name: String,
    ty: Type,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    types: Vec<Type>,
    opcodes: Vec<Opcode>,
    text: String,
    names: usize,
    visible: Vec<Named>,
    /// The argument and result types of each earlier function.
    callees: Vec<[Vec<Type>; 2]>,
    depth: u32,
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

fn names(values: &[Named]) -> String {
    list(values, |value| value.name.clone())
}

fn types(values: &[Named]) -> Vec<Type> {
    values.iter().map(|value| value.ty).collect()
}

fn spell(types: &[Type]) -> String {
    list(types, Type::to_string)
}

fn declare(values: &[Named]) -> String {
    list(values, |value| format!("{}: {}", value.name, value.ty))
}

impl Writer<'_> {
    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn some_types(&mut self, most: usize) -> Vec<Type> {
        (0..self.rng.usize(1..=most)).map(|_| self.choose(&self.types.clone())).collect()
    }

    fn fresh(&mut self, types: &[Type]) -> Vec<Named> {
        let first = self.names;
        self.names += types.len();
        (first..).zip(types).map(|(index, &ty)| Named { name: format!("%v{index}"), ty }).collect()
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{}{line}", "  ".repeat(self.depth as usize + 1)).unwrap();
    }

    /// Writes an op of one result, which is not yet visible to `pick`.
    fn emit(&mut self, ty: Type, op: &str) -> Named {
        let result = self.fresh(&[ty]).remove(0);
        self.line(&format!("{} = {op}", result.name));
        result
    }

    fn constant(&mut self, x: Scalar) -> Named {
        let literal =
            if x.ty.is_float() { format!("{:#x}", x.bits) } else { x.signed().to_string() };
        self.emit(x.ty, &format!("arith.constant {literal} : {}", x.ty))
    }

    /// Mostly a recent value, so that results are used.
    fn pick(&mut self, ty: Type) -> Named {
        let reach = self.choose(&[1, 2, 99]);
        let recent = self.visible.iter().rev().filter(|value| value.ty == ty).take(reach);
        match (self.rng.choice(recent.cloned().collect::<Vec<_>>()), ty) {
            (Some(value), _) if self.rng.u32(..6) > 0 => value,
            (_, Type::Complex(format)) => {
                let parts = names(&self.pick_all(&[Type::Float(format); 2]));
                self.emit(ty, &format!("complex.create {parts} : {ty}"))
            }
            _ => {
                let constant = random(self.rng, ty);
                self.constant(constant)
            }
        }
    }

    fn pick_all(&mut self, types: &[Type]) -> Vec<Named> {
        types.iter().map(|&ty| self.pick(ty)).collect()
    }

    /// `x`, or 1 where its magnitude is not below `limit`.
    fn within(&mut self, x: Named, limit: f64, absolute: bool) -> Named {
        let (ty, name) = (x.ty, &x.name);
        let [one, limit] =
            [1.0, limit].map(|n| self.constant(Scalar::from_f64(ty, n).unwrap()).name);
        let magnitude = self.emit(ty, &format!("math.absf {name} : {ty}")).name;
        let fits =
            self.emit(Type::I1, &format!("arith.cmpf olt, {magnitude}, {limit} : {ty}")).name;
        let kept = if absolute { &magnitude } else { name };
        self.emit(ty, &format!("arith.select {fits}, {kept}, {one} : {ty}"))
    }
}
