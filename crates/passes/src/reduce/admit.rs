//! Shape inference for compiled code, in which every array has one axis of `n` elements.

use cranelift_entity::SecondaryMap;
use estrin_ir::{
    ArrayFunction, ArrayOp, Axes, Builder, Diagnostic, Function, Imm, Ir, Op, Opcode, SlotAccess,
    Value, Values, remove_dead, rewrite,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::vectorize::Captures;

#[derive(Clone)]
pub enum Admitted {
    /// It has no array op left.
    Elementwise(Function),
    Reducing(Reducing),
}

#[derive(Clone)]
pub struct Reducing {
    /// Its signature says which results are one value. Its array ops are those of `totals`.
    pub function: Function,
    pub(super) totals: FxHashMap<Op, Total>,
}

/// A `Reduce` or a `Length`.
#[derive(Clone)]
pub(super) struct Total {
    pub op: ArrayOp,
    /// Whether it runs over `n` elements, and not over one.
    pub is_of_array: bool,
}

impl Total {
    fn of(op: &ArrayOp, operands: &[Shape]) -> Option<Total> {
        let is_of_array = operands.first()?.extent == Extent::Array;
        let op = match *op {
            ArrayOp::Reduce { .. } | ArrayOp::Length(_) => op.clone(),
            ArrayOp::ReduceLike(reduction)
                if is_of_array && operands[1].extent != Extent::Array =>
            {
                ArrayOp::Reduce { reduction, axes: Axes::All, keep_axes: false }
            }
            _ => return None,
        };
        Some(Total { op, is_of_array })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// It depends on constants and uniform arguments alone. As a result, it is written `n` times.
    #[default]
    Invariant,
    Reduced,
    Array,
}

#[derive(Clone, Copy, Default)]
struct Shape {
    extent: Extent,
    /// One value has an axis too, if its reduction has kept that.
    has_axis: bool,
}

impl Shape {
    fn and(self, other: Shape) -> Shape {
        Shape { extent: self.extent.max(other.extent), has_axis: self.has_axis || other.has_axis }
    }
}

/// The signature says which inputs are uniform. The checks are dropped, since compiled code cannot fail.
pub fn admit(array_function: ArrayFunction) -> Result<Admitted, Diagnostic> {
    let ArrayFunction { mut function, ops, checks } = array_function;
    if ops.is_empty() {
        return Ok(Admitted::Elementwise(function));
    }
    drop_last_results(&mut function, checks.len());
    let (ir, captures) = (&function.ir, Captures::of(&function));
    let mut shapes = SecondaryMap::<Value, Shape>::new();
    for (slot, &argument) in function.arguments().iter().enumerate() {
        if !function.signature.is_uniform(slot) {
            shapes[argument] = Shape { extent: Extent::Array, has_axis: true };
        }
    }
    let mut totals = FxHashMap::default();
    for &op in ir.ops(function.body()) {
        let mut shape =
            captures.inputs(ir, op).map(|it| shapes[it]).fold(Shape::default(), Shape::and);
        if let Some(array_op) = array_op(ir, op, &ops) {
            let operands: Vec<Shape> = ir.operands(op).iter().map(|&it| shapes[it]).collect();
            totals.extend(Total::of(array_op, &operands).map(|total| (op, total)));
            shape = infer(array_op, &operands, shape).map_err(|why| refusal(ir, op, why))?;
        }
        ir.results(op).for_each(|result| shapes[result] = shape);
    }
    let has_one_value = function.returned().iter().any(|&it| shapes[it].extent == Extent::Reduced);
    for (slot, result) in (function.arguments().len()..).zip(function.returned().to_vec()) {
        if shapes[result].extent == Extent::Reduced {
            function.signature.set_access(slot, SlotAccess::Uniform);
        }
    }
    // The other array ops change only shapes, which have served.
    rewrite(&mut function.ir, function.region, &mut |b: &mut Builder, op| {
        let is_view = b.ir[op].opcode == Opcode::Array && !totals.contains_key(&op);
        is_view.then(|| Values::from_slice(&b.ir.operands(op)[..1]))
    });
    // So have the values whose shapes alone they read.
    remove_dead(&mut function.ir, function.region);
    let live: FxHashSet<&Op> = function.ir.ops(function.body()).iter().collect();
    totals.retain(|op, _| live.contains(op));
    Ok(match totals.is_empty() && !has_one_value {
        true => Admitted::Elementwise(function),
        false => Admitted::Reducing(Reducing { function, totals }),
    })
}

impl Admitted {
    pub fn function(&self) -> &Function {
        match self {
            Admitted::Elementwise(function) | Admitted::Reducing(Reducing { function, .. }) => {
                function
            }
        }
    }
}

/// For a kind of `output` that can hold no array op but `Broadcast`, which `admit` removes.
pub fn refuse_array_ops(
    function: &Function,
    ops: &[ArrayOp],
    output: &str,
) -> Result<(), Diagnostic> {
    let ir = &function.ir;
    for &op in ir.ops(function.body()) {
        if let Some(array_op) = array_op(ir, op, ops).filter(|&it| *it != ArrayOp::Broadcast) {
            return Err(refusal(ir, op, format!("{output} cannot hold {}", describe(array_op))));
        }
    }
    Ok(())
}

fn drop_last_results(function: &mut Function, count: usize) {
    let kept = function.returned().len() - count;
    let returned = function.returned()[..kept].to_vec();
    let terminator = *function.ir.ops(function.body()).last().expect("a block has a terminator");
    function.ir.set_operands(terminator, &returned);
    function.signature.outputs.truncate(kept);
    remove_dead(&mut function.ir, function.region);
}

fn array_op<'a>(ir: &Ir, op: Op, ops: &'a [ArrayOp]) -> Option<&'a ArrayOp> {
    let (Opcode::Array, Imm::Number(number)) = (ir[op].opcode, ir[op].imm) else { return None };
    Some(&ops[number as usize])
}

/// `together` is the shape that all the operands broadcast to.
fn infer(op: &ArrayOp, operands: &[Shape], together: Shape) -> Result<Shape, String> {
    let x = operands.first().copied().unwrap_or_default();
    let total = |axes: &Axes, keeps_axis: bool| match axes {
        Axes::Listed(axes) if !matches!(axes[..], [0 | -1]) => {
            Err(format!("an array has one axis in compiled code, so it has no axes {axes:?}"))
        }
        _ => Ok(Shape { extent: Extent::Reduced, has_axis: keeps_axis && x.has_axis }),
    };
    match op {
        ArrayOp::Reduce { axes, keep_axes, .. } => total(axes, *keep_axes),
        ArrayOp::Length(axes) => total(axes, false),
        ArrayOp::Broadcast => Ok(together),
        ArrayOp::ReduceLike(_) if x.extent == Extent::Array && operands[1].extent != x.extent => {
            Ok(Shape { extent: Extent::Reduced, ..operands[1] })
        }
        ArrayOp::ReduceLike(_) | ArrayOp::ReshapeLike => {
            Ok(Shape { extent: x.extent, ..operands[1] })
        }
        ArrayOp::Transpose(None) => Ok(x),
        ArrayOp::Reshape(lengths) if lengths[..] == [-1] && x.has_axis => Ok(x),
        ArrayOp::Rank(rank, _) if *rank == usize::from(x.has_axis) => Ok(x),
        ArrayOp::Rank(_, message) => Err((*message).into()),
        ArrayOp::Contract if operands.iter().all(|it| it.extent == Extent::Array) => Ok(x),
        ArrayOp::Contract => Err("in compiled code, `@` and `dot` take two arrays".into()),
        _ => Err(format!("compiled code cannot hold {}", describe(op))),
    }
}

/// What the op is called in a message.
pub fn describe(op: &ArrayOp) -> &'static str {
    match op {
        ArrayOp::Reduce { .. } | ArrayOp::ReduceLike(_) | ArrayOp::Length(_) => "a reduction",
        ArrayOp::Index(_) | ArrayOp::Unindex(_) => "an index or a slice",
        ArrayOp::Transpose(_) => "a transpose",
        ArrayOp::Reshape(_) | ArrayOp::ReshapeTo(_) | ArrayOp::ReshapeLike => "a reshape",
        ArrayOp::Broadcast | ArrayOp::BroadcastTo(_) => "a broadcast",
        ArrayOp::Iota(_) => "an array of indices",
        ArrayOp::Constant { .. } => "a constant whose elements differ",
        ArrayOp::Concatenate(_) | ArrayOp::Part { .. } => "a concatenation",
        ArrayOp::Stack(_) => "a stack of arrays",
        ArrayOp::Contract => "a product of vectors or matrices",
        ArrayOp::Take(_) | ArrayOp::Untake(_) => "a look-up in a table",
        ArrayOp::Search => "a search in a table",
        ArrayOp::Rank(..) | ArrayOp::Declared { .. } => "a function of whole arrays",
    }
}

fn refusal(ir: &Ir, op: Op, message: String) -> Diagnostic {
    Diagnostic::at(ir[op].location.span, message)
}
