//! What rules from IR to IR match through and build with.

use estrin_ir::{AttrData, Builder, Dim, Flags, Imm, Ir, Op, Opcode, Scalar, Type, Value, Values};

pub use estrin_ir::FloatPredicate::{Ogt, Olt, Ugt, Ult};

pub use super::constants::{Number, ScalarFacts};
use super::is_constant;
use super::ranges::Ranges;

pub const I1: Type = Type::I1;
pub const F32: Type = Type::F32;
pub const F64: Type = Type::F64;
pub const INFINITY: f64 = f64::INFINITY;

/// The rules of one file, or a rewrite written in Rust.
pub type RuleSet = fn(&mut Context, Op) -> Option<Replacement>;

/// Defines a [`RuleSet`] for each `NAME.rules` that the build script compiles.
#[macro_export]
macro_rules! rule_sets {
    ($($name:ident),*) => {$(
        pub mod $name {
            use $crate::simplify::context::*;
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));

            pub fn apply(cx: &mut Context, op: estrin_ir::Op) -> Option<Replacement> {
                generated::apply_rules(cx, op)
            }
        }
        pub use $name::apply as $name;
    )*};
}

/// The values that take the place of an op's results. Unused results at the end may be left out.
pub struct Replacement(pub Values);

impl From<Value> for Replacement {
    fn from(value: Value) -> Self {
        Replacement(Values::from_slice(&[value]))
    }
}

pub struct Context<'a> {
    pub builder: Builder<'a>,
    pub(super) ranges: &'a Ranges,
    pub(super) root: Op,
    /// The position in its file of the last rule that matched.
    pub(super) rule: usize,
    /// The rule wanted a constant of a type that has none, such as a tensor of unknown size.
    refused: bool,
    /// How many ops the builder's block had before any was built.
    done: usize,
}

impl<'a> Context<'a> {
    pub(super) fn new(builder: Builder<'a>, ranges: &'a Ranges, root: Op) -> Self {
        let done = builder.ir.ops(builder.cursor.block).len();
        Context { builder, ranges, root, rule: 0, refused: false, done }
    }

    /// The results of the first set that rewrites the root.
    pub(super) fn apply(&mut self, sets: &[RuleSet]) -> Option<Values> {
        let Replacement(values) = sets.iter().find_map(|set| set(self, self.root))?;
        if self.refused {
            let (block, ir) = (self.builder.cursor.block, &mut self.builder.ir);
            ir.ops_mut(block).split_off(self.done).into_iter().for_each(|op| ir.erase(op));
            return None;
        }
        Some(values)
    }

    pub fn ir(&self) -> &Ir {
        self.builder.ir
    }

    /// An op on constants that could not be folded is opaque, or rules would regroup it for ever.
    pub fn definition(&self, value: Value) -> Option<Op> {
        let op = self.ir().defining_op(value)?;
        let operands = self.ir().operands(op);
        (operands.is_empty() || !operands.iter().all(|&x| self.is_constant(x))).then_some(op)
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.ir().defining_op(value).is_some_and(|op| is_constant(self.ir()[op].opcode))
    }

    /// New ops get only the flags that all the matched ones agree on.
    pub fn matched(&mut self, rule: usize, inner: &[Op]) {
        self.rule = rule;
        for &op in inner {
            let data = &self.builder.ir[op];
            self.builder.cursor.flags &= data.flags | (Flags::FAST - data.opcode.info().flags);
        }
    }

    /// Without a type, an op whose operands do not decide it takes the root's.
    pub fn build(
        &mut self,
        opcode: Opcode,
        ty: Option<Type>,
        imm: Imm,
        operands: &[Value],
    ) -> Value {
        let ty = match (ty, self.builder.ir.infer(opcode, operands)) {
            (None, Some(inferred)) => inferred[0],
            _ => self.in_root_shape(ty),
        };
        self.builder.value(opcode, imm, operands, ty)
    }

    /// Without a type, a plain number takes the root's.
    pub fn constant(&mut self, ty: Option<Type>, number: impl Into<Number>) -> Value {
        let number = number.into();
        let ty = self.in_root_shape(ty.or(number.ty()));
        let imm = immediate(self.builder.ir, ty, number);
        self.refused |= imm.is_none() || !has_constants(self.ir(), ty);
        self.builder.value(Opcode::Const, imm.unwrap_or(Imm::None), &[], ty)
    }

    pub fn pair(&self, first: Value, second: Value) -> Replacement {
        Replacement(Values::from_slice(&[first, second]))
    }

    /// `base` to a positive power, by squaring from the exponent's lowest bit.
    pub fn power(&mut self, base: Value, exponent: i64) -> Value {
        let multiply = match self.element(base) {
            Type::Float(_) => Opcode::MulF,
            Type::Complex(_) => Opcode::ComplexMul,
            _ => Opcode::MulI,
        };
        let (mut product, mut square) = (None, base);
        for bit in 0..exponent.ilog2() {
            if exponent >> bit & 1 == 1 {
                product =
                    Some(product.map_or(square, |low| self.builder.op(multiply, &[low, square])));
            }
            square = self.builder.op(multiply, &[square, square]);
        }
        product.map_or(square, |low| self.builder.op(multiply, &[low, square]))
    }

    /// Takes `nnan` and `ninf` off the new ops, which may meet values that the result does not show.
    pub fn speculated(&mut self, value: Value) -> Value {
        let (block, ir) = (self.builder.cursor.block, &mut self.builder.ir);
        for index in self.done..ir.ops(block).len() {
            let op = ir.ops(block)[index];
            ir[op].flags -= Flags::NNAN | Flags::NINF;
        }
        value
    }

    fn in_root_shape(&mut self, ty: Option<Type>) -> Type {
        let (shape, ir) = (self.builder.cursor.shape, &mut self.builder.ir);
        match ty.map(|ty| ir.element_type(ty)) {
            Some(element) if element != ir.element_type(shape).lane() => {
                ir.with_element(shape, element)
            }
            _ => shape,
        }
    }
}

/// A tensor has constants only if its size is known.
pub fn has_constants(ir: &Ir, ty: Type) -> bool {
    ir.element_type(ty) == ty || ir.shape(ty).is_some_and(|shape| !shape.contains(&Dim::Dynamic))
}

fn immediate(ir: &mut Ir, ty: Type, number: Number) -> Option<Imm> {
    let element = ir.element_type(ty).lane();
    let wide = match number {
        Number::Exact(scalar) => return Some(scalar.into()),
        Number::Int(int) if element.is_int() && element.bits() > 64 => ir.int_attr(element, int),
        Number::Int(int) => {
            return element.is_int().then(|| Scalar::new(element, int as u64).into());
        }
        Number::Float(float) => {
            let scalar = Scalar::from_f64(element, float)?;
            return (scalar.to_f64() == Some(float)).then(|| scalar.into());
        }
    };
    let splat = || AttrData::Dense { ty, elements: Box::new([wide]) };
    Some(Imm::Attr(if element == ty { wide } else { ir.intern_attr(splat()) }))
}
