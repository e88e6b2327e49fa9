//! An array function as a list of nodes, one for each value, each after those that it uses.

use estrin_ir::{
    ArrayFunction, ArrayOp, Flags, Function, Imm, Ir, Op, Opcode, Scalar, Traits, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) type Id = usize;

/// About as many simple ops as it costs to store a value and to load it again. A value that costs
/// less than this is computed anew wherever it is needed.
pub(crate) const WORTH_KEEPING: u32 = 8;

pub struct Graph {
    pub(crate) ir: Ir,
    pub(crate) name: String,
    pub(crate) nodes: Vec<Node>,
    /// The outputs, and then the checks.
    pub(crate) results: Vec<Id>,
    checks: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Input(usize),
    /// One result of an elementwise op.
    Op(Op, usize),
    Array(ArrayOp),
}

pub(crate) struct Node {
    pub kind: Kind,
    /// Of an op: the nodes of what `inputs` lists.
    pub operands: SmallVec<[Id; 3]>,
    pub ty: Type,
    /// It depends on no argument, so the compiler will fold it.
    pub is_constant: bool,
}

impl Graph {
    /// If it has no array op, all its results are broadcast to the shape of all its arguments, and
    /// of `extra_inputs` more that it does not read.
    pub fn new(source: ArrayFunction, extra_inputs: usize) -> Graph {
        let ArrayFunction { function, ops, checks } = source;
        let ir = &function.ir;
        let mut builder = Builder::default();
        let mut ids = FxHashMap::<Value, Id>::default();
        for (index, &argument) in function.arguments().iter().enumerate() {
            ids.insert(argument, builder.add(Kind::Input(index), SmallVec::new(), ir.ty(argument)));
        }
        for index in (ids.len()..).take(extra_inputs) {
            builder.add(Kind::Input(index), SmallVec::new(), Type::I1);
        }
        let input_count = builder.nodes.len();

        // Ops that do the same are given the same `Op`, so that their nodes are merged.
        let mut first_like = FxHashMap::<(Opcode, Imm, Flags, Type), Op>::default();
        let body = ir.ops(function.body());
        for &op in &body[..body.len() - 1] {
            let mut operands: SmallVec<_> = ir.inputs(op).iter().map(|it| ids[it]).collect();
            for (index, result) in ir.results(op).enumerate() {
                let (data, ty) = (&ir[op], ir.ty(result));
                let kind = match (data.opcode, data.imm) {
                    (Opcode::Array, Imm::Number(number)) => match &ops[number as usize] {
                        ArrayOp::Take(None) => {
                            let flat = Kind::Array(ArrayOp::Reshape(vec![-1]));
                            operands[0] = builder.add(flat, operands[..1].into(), ty);
                            Kind::Array(ArrayOp::Take(Some(0)))
                        }
                        other => Kind::Array(other.clone()),
                    },
                    _ if !ir.regions(op).is_empty() => Kind::Op(op, index),
                    _ => {
                        let key = (data.opcode, data.imm, data.flags, ir.ty(ir.result(op)));
                        let first = *first_like.entry(key).or_insert(op);
                        let is_like = |(a, b): (&Value, &Value)| ir.ty(*a) == ir.ty(*b);
                        let is_same = ir.operands(first).iter().zip(ir.operands(op)).all(is_like);
                        Kind::Op(if is_same { first } else { op }, index)
                    }
                };
                ids.insert(result, builder.add(kind, operands.clone(), ty));
            }
        }

        let mut results: Vec<Id> = function.returned().iter().map(|it| ids[it]).collect();
        for result in results.iter_mut().filter(|_| ops.is_empty()) {
            let operands = std::iter::once(*result).chain(0..input_count).collect();
            let ty = builder.nodes[*result].ty;
            *result = builder.add(Kind::Array(ArrayOp::Broadcast), operands, ty);
        }
        Graph { nodes: builder.nodes, results, checks, name: function.name, ir: function.ir }
    }

    /// The message of each check.
    pub fn checks(&self) -> &[String] {
        &self.checks
    }

    /// The elements of a [`Storage::Constant`](crate::Storage::Constant).
    pub fn constant(&self, number: usize) -> &[u8] {
        match &self.nodes[number].kind {
            Kind::Array(ArrayOp::Constant { bytes, .. }) => bytes,
            _ => unreachable!("a plan names only constants"),
        }
    }

    pub(crate) fn outputs(&self) -> &[Id] {
        &self.results[..self.results.len() - self.checks.len()]
    }

    /// Roughly how many simple ops an elementwise node takes.
    pub(crate) fn cost(&self, node: &Node) -> u32 {
        match node.kind {
            Kind::Op(op, _) if !node.is_constant => cost(&self.ir, op),
            _ => 0,
        }
    }

    /// Whether it may be fused with an addition that uses it, which must not depend on the shapes.
    pub(crate) fn may_contract(&self, node: &Node) -> bool {
        matches!(node.kind, Kind::Op(op, _)
            if self.ir[op].opcode == Opcode::MulF && self.ir[op].flags.contains(Flags::CONTRACT))
    }
}

/// Roughly how many simple ops an elementwise op takes.
pub fn cost(ir: &Ir, op: Op) -> u32 {
    use Opcode::*;
    let is_two = |value| ir.constant(value).and_then(Scalar::to_f64) == Some(2.0);
    match ir[op].opcode {
        Const | Return => 0,
        PowF if is_two(ir.operands(op)[1]) => 1,
        _ if !ir.regions(op).is_empty() => 100,
        opcode if opcode.is(Traits::APPROXIMATE) => 20,
        DivF | RemF | Sqrt | FPowI | IPowI => WORTH_KEEPING,
        DivSI | DivUI | RemSI | RemUI | FloorDivSI | CeilDivSI | CeilDivUI => 20,
        ComplexMul => 6,
        _ => 1,
    }
}

/// Whether an elementwise function does enough work that a part of it could be worth keeping.
pub fn has_costly_op(function: &Function) -> bool {
    function.ir.ops(function.body()).iter().map(|&op| cost(&function.ir, op)).sum::<u32>()
        >= WORTH_KEEPING
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    known: FxHashMap<(Kind, SmallVec<[Id; 3]>), Id>,
}

impl Builder {
    fn add(&mut self, kind: Kind, operands: SmallVec<[Id; 3]>, ty: Type) -> Id {
        *self.known.entry((kind.clone(), operands.clone())).or_insert_with(|| {
            let is_constant = matches!(kind, Kind::Op(..))
                && operands.iter().all(|&it| self.nodes[it].is_constant);
            self.nodes.push(Node { kind, operands, ty, is_constant });
            self.nodes.len() - 1
        })
    }
}
