//! Shape inference, by NumPy's rules and with its kinds of refusal.

use estrin_ir::{ArrayOp, Axes, Length, Reduction, Subscript};
use smallvec::smallvec;

use crate::fuse::unindex::{self, Piece};
use crate::graph::{Graph, Kind};
use crate::map::{self, Coordinate, Map};
use crate::{AxisSet, Layout, Refusal, Shape, Storage};

pub(crate) struct Shaped {
    pub shape: Shape,
    pub role: Role,
}

/// What a node is to the planner, once its axes are known.
pub(crate) enum Role {
    Input(usize),
    Elementwise,
    /// Elements of its first operand.
    View(Map),
    /// The executor supplies its elements, and no stage computes them.
    Supplied(Storage),
    /// `target` goes from the operand's indices to the node's.
    Reduce {
        reduction: Reduction,
        axes: AxisSet,
        target: Map,
    },
    Reshape,
    /// Its operands, one after another along `axis`, which they lack if it `is_new`.
    Join {
        axis: usize,
        is_new: bool,
    },
    Take(usize),
    Search,
    Unindex(Vec<Piece>),
    Untake(usize),
}

type Infers<T> = Result<T, Refusal>;

pub(crate) fn infer(graph: &Graph, inputs: &[Layout]) -> Infers<Vec<Shaped>> {
    let mut all: Vec<Shaped> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let operands: Vec<&[usize]> = node.operands.iter().map(|&it| &all[it].shape[..]).collect();
        let (shape, role) = match &node.kind {
            Kind::Input(index) => (inputs[*index].shape.clone(), Role::Input(*index)),
            Kind::Op(..) => (broadcast(operands.iter().copied())?, Role::Elementwise),
            Kind::Array(ArrayOp::Constant { shape, .. }) => {
                (shape[..].into(), Role::Supplied(Storage::Constant(all.len())))
            }
            Kind::Array(op) => array_op(op, &operands)?,
        };
        if shape.len() > AxisSet::CAPACITY {
            return Err(Refusal::Shape(format!("an array has {} axes at most", AxisSet::CAPACITY)));
        }
        if element_count(&shape).is_none() {
            return Err(Refusal::Shape(format!("an array of {} is too big", shape_text(&shape))));
        }
        all.push(Shaped { shape, role });
    }
    Ok(all)
}

fn array_op(op: &ArrayOp, operands: &[&[usize]]) -> Infers<(Shape, Role)> {
    let x = operands.first().copied().unwrap_or_default();
    let length = |length: &Length| match *length {
        Length::Fixed(length) => length,
        Length::Like { operand, axis } => operands[operand][axis],
    };
    match op {
        ArrayOp::Reduce { reduction, axes, keep_axes } => {
            reduce(*reduction, x, axis_set(axes, operands)?, *keep_axes)
        }
        ArrayOp::Length(axes) => {
            let axes = axis_set(axes, operands)?;
            let lengths: Shape = (0..x.len()).filter(|&it| axes.has(it)).map(|it| x[it]).collect();
            let count = element_count(&lengths).unwrap_or(0);
            Ok((Shape::new(), Role::Supplied(Storage::Length(count))))
        }
        ArrayOp::Index(subscripts) => index(x, subscripts).map(|it| (it.0, Role::View(it.1))),
        ArrayOp::Transpose(order) => transpose(x, order.as_deref()),
        ArrayOp::Reshape(lengths) => reshape(x, lengths),
        ArrayOp::Broadcast => {
            let shape = broadcast(operands.iter().copied())?;
            let view = map::broadcasting(x, shape.len());
            Ok((shape, Role::View(view)))
        }
        ArrayOp::Concatenate(axis) => join(operands, *axis, false),
        ArrayOp::Stack(axis) => join(operands, *axis, true),
        ArrayOp::Contract => contract(x, operands[1]),
        ArrayOp::Take(axis) => {
            let axis = axis_of(axis.unwrap_or(0), x.len())?;
            Ok(([&x[..axis], operands[1], &x[axis + 1..]].concat().into(), Role::Take(axis)))
        }
        ArrayOp::Search if x.len() == 1 => Ok((operands[1].into(), Role::Search)),
        ArrayOp::Search => Err(Refusal::Shape("a table to search must have one axis".into())),
        ArrayOp::Rank(rank, _) if x.len() == *rank => Ok((x.into(), Role::View(map::identity(x)))),
        ArrayOp::Rank(_, message) => Err(Refusal::Shape((*message).into())),
        ArrayOp::Declared { name, lengths } => declared(x, name, lengths),
        ArrayOp::BroadcastTo(lengths) => {
            let lengths: Shape = lengths.iter().map(length).collect();
            array_op(&ArrayOp::Broadcast, &[x, &lengths])
        }
        ArrayOp::ReshapeTo(lengths) => {
            let or_rest = |it: &Option<Length>| it.as_ref().map_or(-1, |it| length(it) as i64);
            reshape(x, &lengths.iter().map(or_rest).collect::<Vec<_>>())
        }
        ArrayOp::Iota(count) => Ok((smallvec![length(count)], Role::Supplied(Storage::Iota))),
        ArrayOp::ReduceLike(reduction) => Ok(reduce_like(*reduction, x, operands[1])),
        ArrayOp::ReshapeLike => {
            reshape(x, &Vec::from_iter(operands[1].iter().map(|&it| it as i64)))
        }
        ArrayOp::Part { axis, number } => {
            let (axis, likes) = (axis_of(*axis, x.len())?, &operands[1..]);
            let mut view = map::identity(likes[*number]);
            view[axis].start = likes[..*number].iter().map(|it| it[axis]).sum();
            Ok((likes[*number].into(), Role::View(view)))
        }
        ArrayOp::Unindex(keys) => {
            let parts = keys.iter().map(|key| index(x, key)).collect::<Infers<Vec<_>>>()?;
            Ok((x.into(), Role::Unindex(unindex::cut(x, &parts)?)))
        }
        ArrayOp::Untake(axis) => Ok((x.into(), Role::Untake(axis_of(*axis, x.len())?))),
        ArrayOp::Constant { .. } => unreachable!("it needs the number of its node"),
    }
}

fn declared(x: &[usize], name: &str, lengths: &[Option<usize>]) -> Infers<(Shape, Role)> {
    let fits = |(own, declared): (&usize, &Option<usize>)| declared.is_none_or(|it| it == *own);
    if x.len() == lengths.len() && x.iter().zip(lengths).all(fits) {
        return Ok((x.into(), Role::View(map::identity(x))));
    }
    let wanted = tuple_text(lengths.iter().map(|it| it.map_or("?".into(), |it| it.to_string())));
    Err(Refusal::Shape(format!("`{name}` must have the shape {wanted}, not {}", shape_text(x))))
}

fn axis_of(axis: i32, rank: usize) -> Infers<usize> {
    within(axis.into(), rank).ok_or_else(|| {
        Refusal::Axis(format!("axis {axis} is out of bounds for array of dimension {rank}"))
    })
}

/// `index`, counted from the end if it is negative, if it is below `length`.
fn within(index: i64, length: usize) -> Option<usize> {
    let index = if index < 0 { i128::from(index) + length as i128 } else { index.into() };
    usize::try_from(index).ok().filter(|&index| index < length)
}

fn distinct_axes(axes: &[i32], rank: usize) -> Infers<Shape> {
    let axes = axes.iter().map(|&axis| axis_of(axis, rank)).collect::<Infers<Shape>>()?;
    if (0..axes.len()).any(|index| axes[..index].contains(&axes[index])) {
        return Err(Refusal::Shape("an axis is given twice".into()));
    }
    Ok(axes)
}

fn axis_set(axes: &Axes, operands: &[&[usize]]) -> Infers<AxisSet> {
    let rank = operands[0].len();
    Ok(match axes {
        Axes::All => (0..rank).collect(),
        // NumPy lets a scalar be reduced along its first or its last axis.
        Axes::Listed(axes) if rank == 0 && matches!(axes[..], [0 | -1]) => AxisSet::default(),
        Axes::Listed(axes) => distinct_axes(axes, rank)?.into_iter().collect(),
        Axes::Contracted => [rank - operands[1].len()].into_iter().collect(),
    })
}

fn reduce(reduction: Reduction, x: &[usize], axes: AxisSet, keeps: bool) -> Infers<(Shape, Role)> {
    use Reduction::*;
    let name = match reduction {
        Min(_) => Some("minimum"),
        Max(_) => Some("maximum"),
        ArgMin(_) => Some("argmin"),
        ArgMax(_) => Some("argmax"),
        Sum | Product | Any | All => None,
    };
    if let Some(name) = name.filter(|_| (0..x.len()).any(|axis| axes.has(axis) && x[axis] == 0)) {
        return Err(Refusal::Shape(format!("a zero-size array has no {name}")));
    }
    let kept = (0..x.len()).filter(|&axis| keeps || !axes.has(axis));
    let length = |axis: usize| if axes.has(axis) { 1 } else { x[axis] };
    let target = kept.clone().map(|axis| Coordinate::along(axis, length(axis))).collect();
    Ok((kept.map(length).collect(), Role::Reduce { reduction, axes, target }))
}

/// It is only a view unless `like` was really broadcast.
fn reduce_like(reduction: Reduction, x: &[usize], like: &[usize]) -> (Shape, Role) {
    let added = x.len() - like.len();
    let axes: AxisSet =
        (0..x.len()).filter(|&axis| axis < added || like[axis - added] == 1).collect();
    if (0..x.len()).any(|axis| axes.has(axis) && x[axis] != 1) {
        let target = map::broadcasting(like, x.len());
        return (like.into(), Role::Reduce { reduction, axes, target });
    }
    let view = std::iter::repeat_n(Coordinate::fixed(0), added).chain(map::identity(like));
    (like.into(), Role::View(view.collect()))
}

fn index(x: &[usize], subscripts: &[Subscript]) -> Infers<(Shape, Map)> {
    let takes_axis = |it: &&Subscript| matches!(it, Subscript::At(_) | Subscript::Slice { .. });
    let (rank, given) = (x.len(), subscripts.iter().filter(takes_axis).count());
    let ellipses = subscripts.iter().filter(|it| **it == Subscript::Ellipsis).count();
    if given > rank {
        return Err(Refusal::Index(format!(
            "too many indices for array: array is {rank}-dimensional, but {given} were indexed"
        )));
    }
    if ellipses > 1 {
        return Err(Refusal::Index("an index can only have a single ellipsis".into()));
    }
    let (mut shape, mut view) = (Shape::new(), Map::new());
    for subscript in subscripts.iter().chain((ellipses == 0).then_some(&Subscript::Ellipsis)) {
        let axis = view.len();
        match *subscript {
            Subscript::NewAxis => shape.push(1),
            Subscript::Ellipsis => {
                for &length in &x[axis..][..rank - given] {
                    view.push(Coordinate::along(shape.len(), length));
                    shape.push(length);
                }
            }
            Subscript::At(index) => {
                let at = within(index, x[axis]).ok_or_else(|| out_of_bounds(index, axis, x[axis]));
                view.push(Coordinate::fixed(at?));
            }
            Subscript::Slice { start, stop, step } => {
                let (first, length) = slice(start, stop, step, x[axis]);
                view.push(Coordinate::range(shape.len(), length, first, step as isize));
                shape.push(length);
            }
        }
    }
    Ok((shape, view))
}

/// NumPy's words for it.
pub fn out_of_bounds(index: i64, axis: usize, length: usize) -> Refusal {
    Refusal::Index(format!("index {index} is out of bounds for axis {axis} with size {length}"))
}

/// The first index of a slice and its length, as Python's `slice.indices` has them.
fn slice(start: Option<i64>, stop: Option<i64>, step: i64, length: usize) -> (usize, usize) {
    let (length, step) = (length as i128, i128::from(step));
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place =
        |index: i64| (i128::from(index) + if index < 0 { length } else { 0 }).clamp(low, high);
    let (first, end) = if step > 0 { (low, high) } else { (high, low) };
    let (first, end) = (start.map_or(first, place), stop.map_or(end, place));
    (first.max(0) as usize, ((end - first + step - step.signum()) / step).max(0) as usize)
}

fn transpose(x: &[usize], order: Option<&[i32]>) -> Infers<(Shape, Role)> {
    let order = match order {
        None => (0..x.len()).rev().collect(),
        Some(order) if order.len() == x.len() => distinct_axes(order, x.len())?,
        Some(_) => {
            return Err(Refusal::Shape("the axes to transpose do not match the array".into()));
        }
    };
    let mut view: Map = smallvec![Coordinate::fixed(0); x.len()];
    for (axis, &own) in order.iter().enumerate() {
        view[own] = Coordinate::along(axis, x[own]);
    }
    Ok((order.iter().map(|&axis| x[axis]).collect(), Role::View(view)))
}

fn reshape(x: &[usize], lengths: &[i64]) -> Infers<(Shape, Role)> {
    let count = element_count(x).expect("the operand was checked");
    let known: Shape = lengths.iter().filter_map(|&it| usize::try_from(it).ok()).collect();
    let rest = element_count(&known).and_then(|known| count.checked_div(known));
    let length = |&length: &i64| usize::try_from(length).ok().or(rest);
    let shape: Option<Shape> = lengths.iter().map(length).collect();
    let fits =
        |shape: &Shape| lengths.len() <= known.len() + 1 && element_count(shape) == Some(count);
    let Some(shape) = shape.filter(fits) else {
        return Err(Refusal::Shape(format!(
            "cannot reshape an array of size {count} to {lengths:?}"
        )));
    };
    if !x.iter().filter(|&&it| it != 1).eq(shape.iter().filter(|&&it| it != 1)) {
        return Ok((shape, Role::Reshape));
    }
    // Only axes of length 1 come and go.
    let mut axes = (0..shape.len()).filter(|&axis| shape[axis] != 1);
    let coordinate = |&length: &usize| {
        Coordinate::along(if length == 1 { 0 } else { axes.next().unwrap_or(0) }, length)
    };
    let view = x.iter().map(coordinate).collect();
    Ok((shape, Role::View(view)))
}

fn join(parts: &[&[usize]], axis: i32, is_new: bool) -> Infers<(Shape, Role)> {
    let mut shape = Shape::from(parts[0]);
    if shape.is_empty() && !is_new {
        return Err(Refusal::Shape("arrays without axes cannot be concatenated".into()));
    }
    let axis = axis_of(axis, shape.len() + usize::from(is_new))?;
    for part in parts {
        let agrees = |it: usize| part[it] == shape[it] || (it == axis && !is_new);
        if part.len() != shape.len() || !(0..shape.len()).all(agrees) {
            let (first, other) = (shape_text(&shape), shape_text(part));
            return Err(Refusal::Shape(format!("the shapes {first} and {other} cannot be joined")));
        }
    }
    if is_new {
        shape.insert(axis, parts.len());
    } else {
        shape[axis] = parts.iter().fold(0, |length, part| part[axis].saturating_add(length));
    }
    Ok((shape, Role::Join { axis, is_new }))
}

fn contract(a: &[usize], b: &[usize]) -> Infers<(Shape, Role)> {
    if a.is_empty() || !(1..=2).contains(&b.len()) || a[a.len() - 1] != b[0] {
        return Err(Refusal::Shape(format!(
            "the shapes {} and {} have no matrix product, or the second has more than two axes",
            shape_text(a),
            shape_text(b)
        )));
    }
    let shape = a.iter().copied().chain((b.len() == 2).then_some(1)).collect();
    Ok((shape, Role::View(map::identity(a))))
}

/// The shape that these have together, by NumPy's rule.
#[inline]
pub fn broadcast<'s>(shapes: impl Iterator<Item = &'s [usize]> + Clone) -> Infers<Shape> {
    let mut common: Shape = smallvec![1; shapes.clone().map(<[usize]>::len).max().unwrap_or(0)];
    for shape in shapes.clone() {
        for (common, &length) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = length;
            } else if length != 1 && length != *common {
                let shapes = shapes.map(shape_text).collect::<Vec<_>>().join(", ");
                return Err(Refusal::Shape(format!(
                    "the shapes {shapes} do not broadcast: counted from the last, lengths must be \
                     equal or 1, unlike {common} and {length}"
                )));
            }
        }
    }
    Ok(common)
}

/// `None` if there are more than an `isize` can count.
#[inline]
pub fn element_count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    let count = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length));
    count.filter(|&count| isize::try_from(count).is_ok())
}

/// As Python writes a tuple.
pub fn shape_text(shape: &[usize]) -> String {
    tuple_text(shape.iter().map(usize::to_string))
}

fn tuple_text(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}
