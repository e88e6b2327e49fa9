//! Formulas over the real numbers, as a graph in which equal terms are one.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops;

use estrin_ir::{FloatPredicate, Opcode, Traits};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// What a term is, apart from its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// The argument at this place.
    Variable(usize),
    /// The bits of an f64.
    Number(u64),
    /// An op on floats, `Select`, or `AndI` or `OrI` of conditions.
    Op(Opcode),
    Compare(FloatPredicate),
}

type Node = (Head, SmallVec<[u32; 3]>);

/// Every term so far, each with whether it is constant. Operands come before their users.
#[derive(Default)]
pub struct Terms(RefCell<IndexMap<Node, bool, FxBuildHasher>>);

#[derive(Clone, Copy)]
pub struct Term<'t> {
    pub terms: &'t Terms,
    pub id: u32,
}

pub type Operands<'t> = SmallVec<[Term<'t>; 3]>;

impl Terms {
    pub fn get(&self, id: u32) -> Term<'_> {
        Term { terms: self, id }
    }

    pub fn variable(&self, place: usize) -> Term<'_> {
        self.make(Head::Variable(place), &[])
    }

    pub fn number(&self, number: f64) -> Term<'_> {
        self.make(Head::Number(number.to_bits()), &[])
    }

    pub fn op<'t>(&'t self, opcode: Opcode, operands: &[Term<'t>]) -> Term<'t> {
        self.make(Head::Op(opcode), operands)
    }

    /// What has two spellings gets one: a square is a product, a number carries its sign, and no zero is added.
    pub fn make<'t>(&'t self, head: Head, operands: &[Term<'t>]) -> Term<'t> {
        match (head, operands) {
            (Head::Op(Opcode::NegF), [x]) if let Some(number) = x.number() => {
                return self.number(-number);
            }
            (Head::Op(Opcode::NegF), [x]) if x.opcode() == Some(Opcode::NegF) => {
                return x.operand(0);
            }
            (Head::Op(Opcode::PowF), &[x, power]) if power.number() == Some(2.0) => return x * x,
            (Head::Op(Opcode::AddF), &[x, zero] | &[zero, x]) if zero.number() == Some(0.0) => {
                return x;
            }
            (Head::Op(Opcode::AddF), &[x, y]) if y.number().is_some_and(|it| it < 0.0) => {
                return x - -y;
            }
            (Head::Op(Opcode::SubF), &[x, zero]) if zero.number() == Some(0.0) => return x,
            _ => {}
        }
        let may_be_constant =
            !matches!(head, Head::Variable(_) | Head::Compare(_) | Head::Op(Opcode::Select));
        let is_constant = may_be_constant && operands.iter().all(|it| it.is_constant());
        let node = (head, operands.iter().map(|operand| operand.id).collect());
        let (index, _) = self.0.borrow_mut().insert_full(node, is_constant);
        self.get(index as u32)
    }
}

impl<'t> Term<'t> {
    fn read<R>(self, read: impl FnOnce(&Node, bool) -> R) -> R {
        let nodes = self.terms.0.borrow();
        let (node, &is_constant) = nodes.get_index(self.id as usize).expect("it was made here");
        read(node, is_constant)
    }

    pub fn head(self) -> Head {
        self.read(|node, _| node.0)
    }

    pub fn operands(self) -> Operands<'t> {
        self.read(|node, _| node.1.iter().map(|&id| self.terms.get(id)).collect())
    }

    pub fn operand(self, place: usize) -> Term<'t> {
        self.read(|node, _| self.terms.get(node.1[place]))
    }

    /// A formula works such a term out in f64, whatever its own type is.
    pub fn is_constant(self) -> bool {
        self.read(|_, is_constant| is_constant)
    }

    pub fn opcode(self) -> Option<Opcode> {
        if let Head::Op(opcode) = self.head() { Some(opcode) } else { None }
    }

    pub fn number(self) -> Option<f64> {
        if let Head::Number(bits) = self.head() { Some(f64::from_bits(bits)) } else { None }
    }

    pub fn is_sum(self) -> bool {
        matches!(self.opcode(), Some(Opcode::AddF | Opcode::SubF | Opcode::Fma))
    }

    pub fn is_condition(self) -> bool {
        matches!(self.head(), Head::Compare(_) | Head::Op(Opcode::AndI | Opcode::OrI))
    }

    pub fn like(self, number: f64) -> Term<'t> {
        self.terms.number(number)
    }

    pub fn unary(self, opcode: Opcode) -> Term<'t> {
        self.terms.op(opcode, &[self])
    }

    pub fn binary(self, opcode: Opcode, other: Term<'t>) -> Term<'t> {
        self.terms.op(opcode, &[self, other])
    }

    pub fn compare(self, predicate: FloatPredicate, other: Term<'t>) -> Term<'t> {
        self.terms.make(Head::Compare(predicate), &[self, other])
    }

    pub fn map_operands(self, change: impl FnMut(Term<'t>) -> Term<'t>) -> Term<'t> {
        self.terms.make(self.head(), &self.operands().into_iter().map(change).collect::<Operands>())
    }

    /// Itself and all below it, once each, with operands before their users.
    pub fn subterms(self) -> Vec<Term<'t>> {
        fn visit<'t>(term: Term<'t>, seen: &mut FxHashSet<u32>, order: &mut Vec<Term<'t>>) {
            if seen.insert(term.id) {
                term.operands().into_iter().for_each(|operand| visit(operand, seen, order));
                order.push(term);
            }
        }
        let mut order = Vec::new();
        visit(self, &mut FxHashSet::default(), &mut order);
        order
    }

    /// With each outermost subterm changed for which `change` gives another.
    pub fn substituted(self, mut change: impl FnMut(Term<'t>) -> Option<Term<'t>>) -> Term<'t> {
        fn visit<'t>(
            term: Term<'t>,
            change: &mut impl FnMut(Term<'t>) -> Option<Term<'t>>,
            done: &mut FxHashMap<u32, Term<'t>>,
        ) -> Term<'t> {
            if let Some(&known) = done.get(&term.id) {
                return known;
            }
            let new =
                change(term).unwrap_or_else(|| term.map_operands(|it| visit(it, change, done)));
            done.insert(term.id, new);
            new
        }
        visit(self, &mut change, &mut FxHashMap::default())
    }

    pub fn replaced(self, old: Term<'t>, new: Term<'t>) -> Term<'t> {
        // A term holds only older ones.
        self.substituted(|term| if term == old { Some(new) } else { (term < old).then_some(term) })
    }

    /// What it takes to read and to run, where a sum counts for 1.
    pub fn cost(self) -> f32 {
        let own = |term: Term| match term.head() {
            Head::Variable(_) => 0.0,
            _ if term.is_constant() => 0.2,
            Head::Op(Opcode::NegF | Opcode::AbsF) => 0.5,
            Head::Op(Opcode::MulF) if term.operand(0) == term.operand(1) => 0.75,
            Head::Op(Opcode::Fma) => 2.5,
            Head::Op(Opcode::DivF | Opcode::Sqrt) => 2.0,
            Head::Op(Opcode::PowF)
                if term.operand(1).number().is_some_and(|it| it.fract() == 0.0) =>
            {
                3.0
            }
            Head::Op(Opcode::PowF) => 8.0,
            Head::Op(opcode) if opcode.is(Traits::APPROXIMATE) => 5.0,
            _ => 1.0,
        };
        self.subterms().into_iter().map(own).sum()
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl PartialOrd for Term<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// By age.
impl Ord for Term<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $opcode:ident),*) => {$(
        impl<'t> ops::$trait for Term<'t> {
            type Output = Term<'t>;

            fn $method(self, other: Term<'t>) -> Term<'t> {
                self.binary(Opcode::$opcode, other)
            }
        }
    )*};
}
operators!(Add add AddF, Sub sub SubF, Mul mul MulF, Div div DivF);

impl<'t> ops::Neg for Term<'t> {
    type Output = Term<'t>;

    fn neg(self) -> Term<'t> {
        self.unary(Opcode::NegF)
    }
}
