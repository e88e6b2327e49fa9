//! Ops written as arithmetic: `x * x + 1.0` appends a multiply, a constant and an add.

use std::cell::{Cell, RefCell};
use std::ops;

use crate::{
    Builder, Cursor, Flags, FloatPredicate, Imm, IntPredicate, Ir, MathFeatures, Opcode, Region,
    Scalar, Table, Type, Value, Values,
};

/// A builder that many [`Expr`]s can share. It sees element types only; shapes are implied.
pub struct Scope {
    ir: RefCell<Ir>,
    cursor: Cell<Cursor>,
    pub features: MathFeatures,
}

impl Builder<'_> {
    /// Lends this builder to `write` as a [`Scope`].
    pub fn express<R>(&mut self, features: MathFeatures, write: impl FnOnce(&Scope) -> R) -> R {
        let scope =
            Scope { ir: std::mem::take(self.ir).into(), cursor: self.cursor.into(), features };
        let result = write(&scope);
        *self.ir = scope.ir.into_inner();
        result
    }
}

impl Scope {
    /// Gives the plain builder, for what `Expr` cannot say. `build` must make no `Expr`.
    pub fn build<R>(&self, build: impl FnOnce(&mut Builder) -> R) -> R {
        let mut builder = Builder { ir: &mut self.ir.borrow_mut(), cursor: self.cursor.get() };
        let result = build(&mut builder);
        self.cursor.set(builder.cursor);
        result
    }

    pub fn expr(&self, value: Value) -> Expr<'_> {
        let ir = self.ir.borrow();
        Expr { scope: self, value, ty: ir.element_type(ir.ty(value)), bounds: Bounds::ANY }
    }

    /// A number as a constant of type `ty`.
    pub fn constant<'s>(&'s self, ty: Type, number: impl Operand<'s>) -> Expr<'s> {
        number.with_type(self, ty)
    }

    /// The constant of type `ty` that has these bits.
    pub fn bits(&self, ty: Type, bits: u64) -> Expr<'_> {
        self.expr(self.build(|b| b.constant(Scalar::new(ty, bits))))
    }

    /// The flags that new ops inherit.
    pub fn flags(&self) -> Flags {
        self.cursor.get().flags
    }

    /// Runs `write` with new ops inheriting `flags` instead.
    pub fn with_flags<R>(&self, flags: Flags, write: impl FnOnce() -> R) -> R {
        let outside = self.build(|b| std::mem::replace(&mut b.cursor.flags, flags));
        let result = write();
        self.build(|b| b.cursor.flags = outside);
        result
    }

    /// Keeps `flags` off the ops that `write` makes.
    pub fn without<R>(&self, flags: Flags, write: impl FnOnce() -> R) -> R {
        self.with_flags(self.flags() - flags, write)
    }

    /// `usual`, except where `condition` holds: there, what `slow_path` gives, which is cold code.
    pub fn rare<'s, const N: usize>(
        &'s self,
        condition: Expr<'s>,
        usual: [Expr<'s>; N],
        slow_path: impl FnOnce() -> [Expr<'s>; N],
    ) -> [Expr<'s>; N] {
        let (region, _, outside) = self.build(|b| b.open_region(&[]));
        let yielded = slow_path().map(Expr::value);
        let operands: Values = std::iter::once(condition).chain(usual).map(Expr::value).collect();
        let results = self.build(|b| {
            b.close_region(Opcode::Yield, &yielded, outside);
            b.control(Opcode::Rare, &operands, &[region])
        });
        self.exprs(&results)
    }

    /// What `then` gives if `condition` holds, and else what `otherwise` does. Only one of them runs.
    pub fn branch<'s, const N: usize>(
        &'s self,
        condition: Expr<'s>,
        then: impl FnOnce() -> [Expr<'s>; N],
        otherwise: impl FnOnce() -> [Expr<'s>; N],
    ) -> [Expr<'s>; N] {
        let sides = [
            self.region(&[], Opcode::Yield, |_| then().map(Expr::value).into_iter().collect()),
            self.region(&[], Opcode::Yield, |_| otherwise().map(Expr::value).into_iter().collect()),
        ];
        self.exprs(&self.build(|b| b.control(Opcode::If, &[condition.value], &sides)))
    }

    /// Applies `step` to the state for as long as `goes_on` holds of it.
    pub fn repeat<'s, const N: usize>(
        &'s self,
        initial: [Expr<'s>; N],
        goes_on: impl FnOnce([Expr<'s>; N]) -> Expr<'s>,
        step: impl FnOnce([Expr<'s>; N]) -> [Expr<'s>; N],
    ) -> [Expr<'s>; N] {
        let initial = initial.map(Expr::value);
        let test = self.region(&initial, Opcode::Condition, |carried| {
            std::iter::once(goes_on(self.exprs(carried)).value)
                .chain(carried.iter().copied())
                .collect()
        });
        let body = self.region(&initial, Opcode::Yield, |carried| {
            step(self.exprs(carried)).map(Expr::value).into_iter().collect()
        });
        self.exprs(&self.build(|b| b.control(Opcode::While, &initial, &[test, body])))
    }

    /// As [`Builder::region`], with an argument for each of `like`.
    fn region(
        &self,
        like: &[Value],
        terminator: Opcode,
        fill: impl FnOnce(&[Value]) -> Values,
    ) -> Region {
        let (region, arguments, outside) = self.build(|b| b.open_region(&b.types(like)));
        let yielded = fill(&arguments);
        self.build(|b| b.close_region(terminator, &yielded, outside));
        region
    }

    fn exprs<const N: usize>(&self, values: &[Value]) -> [Expr<'_>; N] {
        std::array::from_fn(|index| self.expr(values[index]))
    }
}

/// A value, and the scope in which arithmetic on it appends ops.
#[derive(Clone, Copy)]
pub struct Expr<'s> {
    scope: &'s Scope,
    value: Value,
    ty: Type,
    bounds: Bounds,
}

/// Where a float is known to lie, unless it is a NaN.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { low: f64::NEG_INFINITY, high: f64::INFINITY };
}

/// An [`Expr`], or a number that becomes a constant of the type that it meets.
pub trait Operand<'s>: Copy {
    fn with_type(self, scope: &'s Scope, ty: Type) -> Expr<'s>;
}

impl<'s> Operand<'s> for Expr<'s> {
    fn with_type(self, _: &'s Scope, ty: Type) -> Expr<'s> {
        debug_assert_eq!(self.ty, ty);
        self
    }
}

impl<'s> Operand<'s> for f64 {
    fn with_type(self, scope: &'s Scope, ty: Type) -> Expr<'s> {
        let Some(constant) = Scalar::from_f64(ty, self) else { panic!("{self} is not of {ty:?}") };
        scope.bits(ty, constant.bits)
    }
}

macro_rules! integer_operands {
    ($($integer:ty),*) => {$(
        impl<'s> Operand<'s> for $integer {
            fn with_type(self, scope: &'s Scope, ty: Type) -> Expr<'s> {
                debug_assert!(ty.is_int(), "{self} is not of {ty:?}");
                scope.bits(ty, self as u64)
            }
        }
    )*};
}
integer_operands!(i32, i64, u32, u64);

impl<'s> Expr<'s> {
    pub fn value(self) -> Value {
        self.value
    }

    /// The element type.
    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn scope(self) -> &'s Scope {
        self.scope
    }

    /// Only what [`Expr::known_within`] was told: arithmetic does not pass bounds on.
    pub fn bounds(self) -> Bounds {
        self.bounds
    }

    pub fn known_within(self, bounds: Bounds) -> Self {
        Expr { bounds, ..self }
    }

    pub fn as_constant(self) -> Option<Scalar> {
        self.scope.ir.borrow().constant(self.value)
    }

    /// `other` with the type of `self`.
    pub fn like(self, other: impl Operand<'s>) -> Self {
        other.with_type(self.scope, self.ty)
    }

    fn apply(self, opcode: Opcode, imm: Imm, operands: &[Value]) -> Self {
        self.scope.expr(self.scope.build(|b| b.op_with(opcode, imm, operands)))
    }

    pub fn unary(self, opcode: Opcode) -> Self {
        self.apply(opcode, Imm::None, &[self.value])
    }

    pub fn binary(self, opcode: Opcode, other: impl Operand<'s>) -> Self {
        self.apply(opcode, Imm::None, &[self.value, self.like(other).value])
    }

    pub fn cast(self, opcode: Opcode, to: Type) -> Self {
        self.scope.expr(self.scope.build(|b| b.cast(opcode, self.value, to)))
    }

    /// `self * factor + addend`, rounded once on every target, at whatever cost.
    pub fn fma(self, factor: impl Operand<'s>, addend: impl Operand<'s>) -> Self {
        let operands = [self.value, self.like(factor).value, self.like(addend).value];
        self.apply(Opcode::Fma, Imm::None, &operands)
    }

    /// `self * factor + addend`, fused where that is one instruction.
    pub fn mul_add(self, factor: impl Operand<'s>, addend: impl Operand<'s>) -> Self {
        if self.scope.features.fma { self.fma(factor, addend) } else { self * factor + addend }
    }

    pub fn abs(self) -> Self {
        self.unary(if self.ty.is_float() { Opcode::AbsF } else { Opcode::AbsI })
    }

    pub fn sqrt(self) -> Self {
        self.unary(Opcode::Sqrt)
    }

    pub fn copysign(self, sign: impl Operand<'s>) -> Self {
        self.binary(Opcode::CopySign, sign)
    }

    /// A float's bits, as an integer of the same width.
    pub fn to_bits(self) -> Self {
        self.cast(Opcode::Bitcast, Type::Int(self.ty.bits()))
    }

    /// The f32 or f64 that has this integer's bits.
    pub fn from_bits(self) -> Self {
        self.cast(Opcode::Bitcast, if self.ty.bits() == 32 { Type::F32 } else { Type::F64 })
    }

    /// A shift right that fills with the sign; `>>` fills with zeros.
    pub fn shr_signed(self, amount: impl Operand<'s>) -> Self {
        self.binary(Opcode::ShrSI, amount)
    }

    pub fn cmpf(self, predicate: FloatPredicate, other: impl Operand<'s>) -> Self {
        self.apply(Opcode::CmpF, predicate.into(), &[self.value, self.like(other).value])
    }

    pub fn is_nan(self) -> Self {
        self.cmpf(FloatPredicate::Uno, self)
    }

    pub fn cmpi(self, predicate: IntPredicate, other: impl Operand<'s>) -> Self {
        self.apply(Opcode::CmpI, predicate.into(), &[self.value, self.like(other).value])
    }

    /// `chosen` where `self` is true, else `other`.
    pub fn select(self, chosen: Self, other: impl Operand<'s>) -> Self {
        self.apply(Opcode::Select, Imm::None, &[self.value, chosen.value, chosen.like(other).value])
    }

    /// As `select`, but only the side that is chosen runs; see [`Scope::branch`].
    pub fn branch(self, then: impl FnOnce() -> Self, otherwise: impl FnOnce() -> Self) -> Self {
        self.scope.branch(self, || [then()], || [otherwise()])[0]
    }

    /// `value` where `condition` is true, else `self`.
    pub fn unless(self, condition: Self, value: impl Operand<'s>) -> Self {
        condition.select(self.like(value), self)
    }

    /// `self`, except for the rare case of `condition`; see [`Scope::rare`].
    pub fn rarely(self, condition: Self, slow_path: impl FnOnce() -> Self) -> Self {
        self.scope.rare(condition, [self], || [slow_path()])[0]
    }

    /// The entry of `table` that the low bits of `self` pick. `ty` is as wide as `self`.
    pub fn look_up(self, table: &'static Table, ty: Type) -> Self {
        self.scope.expr(self.scope.build(|b| {
            let ty = b.ir.with_element(b.ir.ty(self.value), ty);
            b.value(Opcode::Lookup, table.into(), &[self.value], ty)
        }))
    }

    /// The row that the low bits of `self` pick, in a table of two columns that lie interleaved.
    /// Back ends with [`MathFeatures::rows`] know these two indices by their form.
    pub fn look_up_row(self, table: &'static Table, ty: Type) -> [Self; 2] {
        let entry = self << 1;
        [entry & -2i64, entry | 1].map(|index| index.look_up(table, ty))
    }
}

macro_rules! comparisons {
    ($($name:ident: $float:ident $int:ident),*) => {
        /// Comparisons as Rust's: of floats, only `ne` is true for a NaN; integers are signed.
        impl<'s> Expr<'s> {$(
            pub fn $name(self, other: impl Operand<'s>) -> Self {
                if self.ty.is_float() {
                    self.cmpf(FloatPredicate::$float, other)
                } else {
                    self.cmpi(IntPredicate::$int, other)
                }
            }
        )*}
    };
}
comparisons!(eq: Oeq Eq, ne: Une Ne, lt: Olt Slt, le: Ole Sle, gt: Ogt Sgt, ge: Oge Sge);

macro_rules! operators {
    ($($trait:ident $method:ident: $int:ident $(or $float:ident)?),*) => {$(
        impl<'s, T: Operand<'s>> ops::$trait<T> for Expr<'s> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                $(if self.ty.is_float() {
                    return self.binary(Opcode::$float, other);
                })?
                self.binary(Opcode::$int, other)
            }
        }
        $(impl<'s> ops::$trait<Expr<'s>> for f64 {
            type Output = Expr<'s>;

            fn $method(self, other: Expr<'s>) -> Expr<'s> {
                other.like(self).binary(Opcode::$float, other)
            }
        })?
    )*};
}
operators!(
    Add add: AddI or AddF, Sub sub: SubI or SubF, Mul mul: MulI or MulF, Div div: DivSI or DivF,
    BitAnd bitand: AndI, BitOr bitor: OrI, BitXor bitxor: XorI, Shl shl: ShlI, Shr shr: ShrUI
);

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty.is_float() { self.unary(Opcode::NegF) } else { self.like(0) - self }
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
