//! From a function on tensors to the array graph, with its calls inlined.
//!
//! The graph has no shapes, and broadcasts as NumPy does. These dialects state every shape, and
//! spell out every broadcast. So each value is imported as a [`Tensor`]: a value of the graph, and the
//! shape that it stands for. A broadcast changes only that shape, and is *materialized* if an op
//! needs the very elements, as a reduction does. A function with no array op left is elementwise.
//!
//! ```text
//! %c = constant dense<2.0> : tensor<f32>          c = Const 2.0            shape ()
//! %b = broadcast_in_dim %c : tensor<3x4xf32>      c                        shape (3, 4)
//! %y = multiply %x, %b                            y = MulF x, c            shape (3, 4)
//! %s = reduce %y, add, dimensions = [1]           Array [Reduce Sum] y     shape (3,)
//! ```
//!
//! Nothing has verified these ops, so whatever their import relies on is checked here.

mod control;
mod elementwise;
mod finish;
mod graph;
mod linalg;
mod reduce;
mod shape;
mod stablehlo;
mod tensor;
mod views;

use estrin_formula::DType;
use estrin_ir::{
    ArrayFunction, ArrayOp, Block, Builder, Cursor, Diagnostic, Function, Imm, Ir, Module, Op,
    Opcode, Signature, Span, Type, Value, deeper,
};
use estrin_passes::inline::Extractor;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::shape::{Held, Size, Tensor};
use crate::{Element, Elements, Meaning, constant_value};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The import of an op, from its operands to its results.
type Import = fn(&mut Importer, &[Tensor]) -> Result<Vec<Tensor>>;

/// The ops that are not elementwise, by dialect.
const DIALECTS: &[&[(&str, Import)]] = &[stablehlo::ROWS, linalg::ROWS, tensor::ROWS];

/// What will run the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The executor, on arrays of any shapes.
    Run,
    /// `NAME_map`, in which every array has the same `n` elements.
    Export,
}

pub struct Imported {
    /// It has no array ops if it is elementwise.
    pub graph: ArrayFunction,
    pub inputs: Vec<DType>,
    pub outputs: Vec<DType>,
    /// By input: whether `NAME_map` takes one value for it.
    pub uniform: Vec<bool>,
    /// What first keeps the function from being elementwise, and where.
    pub obstacle: Option<(&'static str, Span)>,
}

/// Whether `func` needs [`import`], since it or a callee has more than elementwise ops and splats.
pub fn has_tensor_ops(module: &Module, func: Op) -> bool {
    let ir = &module.ir;
    let holds =
        |func: Op, is_it: fn(&Ir, Op) -> bool| ir.any_op(ir.regions(func)[0], |op| is_it(ir, op));
    let in_callees = |it: Extractor| it.functions().any(|func| holds(func, is_tensor_op));
    holds(func, is_tensor_op)
        || holds(func, |ir, op| ir[op].opcode == Opcode::Call)
            && Extractor::new(module, func).is_ok_and(in_callees)
}

fn is_tensor_op(ir: &Ir, op: Op) -> bool {
    let ty = || Some(ir.ty(ir.result(op))).filter(|&ty| ir.is_tensor(ty));
    match (ir[op].opcode, ir[op].imm) {
        (Opcode::Unknown, _) => {
            let dialect = ir.op_name(op).split('.').next();
            matches!(dialect, Some("tf" | "stablehlo" | "chlo" | "linalg" | "tensor"))
        }
        (Opcode::UnrealizedCast, _) => ty().is_some(),
        (Opcode::Const, value @ Imm::Attr(_)) => {
            let is_table =
                |it| Elements::read(ir, value, it, &[]).and_then(|it| it.splat()).is_none();
            ty().and_then(|ty| Element::of(ir, ty)).is_some_and(is_table)
        }
        _ => false,
    }
}

/// `names` are those of the arguments.
pub fn import(module: &Module, func: Op, names: &[String], purpose: Purpose) -> Result<Imported> {
    let source = &module.ir;
    let extractor = Extractor::new(module, func)?;
    let body = extractor.only_block(func, source.regions(func)[0])?;
    let mut function =
        Function::new(source.symbol_name(func).unwrap_or_default(), Signature::default());
    let block = function.body();
    let cursor = Builder::new(&mut function.ir, block).cursor;
    let mut importer = Importer {
        module,
        source,
        extractor,
        op: func,
        function,
        cursor,
        array_ops: IndexSet::default(),
        tensors: FxHashMap::default(),
        held: FxHashMap::default(),
        requirements: Vec::new(),
        enclosure: None,
        domain: None,
    };
    let arguments = source.arguments(body).iter().zip(names);
    let arguments = arguments.map(|(&it, name)| importer.argument(source.ty(it), name));
    let arguments = arguments.collect::<Result<Vec<_>>>()?;
    let results = importer.block(body, &arguments, Opcode::Return.name())?;
    importer.finish(body, &arguments, &results, purpose)
}

struct Importer<'m> {
    module: &'m Module,
    source: &'m Ir,
    extractor: Extractor<'m>,
    /// The op of the source that is being imported.
    op: Op,
    function: Function,
    cursor: Cursor,
    array_ops: IndexSet<ArrayOp, FxBuildHasher>,
    /// For each value of the source.
    tensors: FxHashMap<Value, Tensor>,
    /// For values of the graph.
    held: FxHashMap<Value, Held>,
    /// Sizes that an op needs to be equal, which only a run can tell.
    requirements: Vec<(Size, Size, Op)>,
    /// Inside a loop or a branch: the number of the first value in the outermost one.
    enclosure: Option<usize>,
    /// Inside the body of a linalg op: the size of each of its loops.
    domain: Option<Vec<Size>>,
}

impl Importer<'_> {
    fn refuse(&self, reason: &str) -> Diagnostic {
        self.extractor.refuse(self.op, reason)
    }

    /// For an op that its dialect's own verifier would not have passed.
    fn invalid(&self) -> Diagnostic {
        self.refuse("its operands, attributes and results do not agree")
    }

    fn element(&self, ty: Type) -> Result<Element> {
        if self.source.is_vector(ty) {
            return Err(self.refuse("a function cannot have both vectors and tensors"));
        }
        Element::of(self.source, ty).filter(|it| it.dtype().is_some()).ok_or_else(|| {
            let types: Vec<_> = DType::all().map(DType::name).collect();
            self.refuse("no array has elements of its type")
                .with_help(format!("the types are {}", types.join(", ")))
        })
    }

    /// The type of the op's one result.
    fn result_type(&self) -> Result<Type> {
        let mut results = self.source.results(self.op);
        let only = results.next().filter(|_| results.len() == 0);
        only.map(|result| self.source.ty(result)).ok_or_else(|| self.invalid())
    }

    /// The one block of the op's one region.
    fn body(&self) -> Result<Block> {
        match *self.source.regions(self.op) {
            [region] if let &[block] = self.source.blocks(region) => Ok(block),
            _ => Err(self.invalid()),
        }
    }

    /// Imports the ops of `block`, and gives the operands of its last, which is a `terminator`.
    fn block(
        &mut self,
        block: Block,
        arguments: &[Tensor],
        terminator: &str,
    ) -> Result<Vec<Tensor>> {
        let (source, owner, outside) = (self.source, self.op, self.cursor);
        let Some((&last, ops)) = source.ops(block).split_last() else { return Err(self.invalid()) };
        self.bind(source.arguments(block).iter().copied(), arguments.to_vec())?;
        for &op in ops {
            let operands = self.begin(op)?;
            let results = deeper(|| self.results(&operands))?;
            self.bind(source.results(op), results)?;
        }
        let yielded = self.begin(last)?;
        if source.op_name(last) != terminator {
            return Err(self.refuse(&format!("this block must end with `{terminator}`")));
        }
        (self.op, self.cursor) = (owner, outside);
        Ok(yielded)
    }

    /// Turns to `op`, and gives its operands.
    fn begin(&mut self, op: Op) -> Result<Vec<Tensor>> {
        self.op = op;
        self.cursor.location = self.source[op].location.span.into();
        self.cursor.flags = self.source[op].flags;
        let operands = self.source.operands(op).iter().map(|it| self.tensors.get(it).cloned());
        operands
            .collect::<Option<_>>()
            .ok_or_else(|| self.refuse("it uses a value before its definition"))
    }

    fn bind(
        &mut self,
        values: impl ExactSizeIterator<Item = Value>,
        tensors: Vec<Tensor>,
    ) -> Result<()> {
        if values.len() != tensors.len() {
            return Err(self.invalid());
        }
        for (value, tensor) in values.zip(tensors) {
            let tensor = self.conform(tensor, self.source.ty(value))?;
            self.tensors.insert(value, tensor);
        }
        Ok(())
    }

    fn results(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let (source, op) = (self.source, self.op);
        if self.domain.is_some() && source.results(op).any(|it| source.is_tensor(source.ty(it))) {
            return Err(self.refuse("the body of a linalg op must make only scalars"));
        }
        if let Some(value) = constant_value(source, op) {
            return Ok(vec![self.constant(value)?]);
        }
        match source[op].opcode {
            Opcode::Call => {
                let body = self.extractor.callee_body(op)?;
                self.block(body, operands, Opcode::Return.name())
            }
            Opcode::If | Opcode::For | Opcode::While => self.control(operands),
            // Between signless integers and others. `bind` refuses any other change.
            Opcode::UnrealizedCast => Ok(operands.to_vec()),
            Opcode::Unknown => self.foreign(operands),
            _ => self.ordinary(operands),
        }
    }

    fn foreign(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        if let Some(meaning) = Meaning::of(self.source, self.op) {
            let meaning = meaning.map_err(|reason| self.refuse(&reason))?;
            return Ok(vec![self.elementwise(&meaning, operands)?]);
        }
        let name = self.source.op_name(self.op);
        if let Some((_, import)) = DIALECTS.iter().copied().flatten().find(|row| row.0 == name) {
            return import(self, operands);
        }
        let error = self.refuse("estrin takes elementwise ops, views and reductions, and not this");
        Err(match name.starts_with("linalg.") {
            true => error.with_help("`mlir-opt --linalg-generalize-named-ops` rewrites it"),
            false => error,
        })
    }
}
