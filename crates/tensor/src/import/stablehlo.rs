//! StableHLO's views and reductions.

use estrin_formula::{DType, Kind};
use estrin_ir::{Imm, Opcode, Reduction, Scalar, Signedness, Subscript, Type, Value};

use super::shape::{Fact, Size, Tensor};
use super::{Import, Importer, Result};
use crate::attributes::{integer, integers};

pub const ROWS: &[(&str, Import)] = &[
    ("stablehlo.broadcast_in_dim", |it, x| Ok(vec![it.broadcast_in_dim(it.only(x)?)?])),
    ("stablehlo.transpose", |it, x| Ok(vec![it.transpose(it.only(x)?)?])),
    ("stablehlo.slice", |it, x| Ok(vec![it.slice(it.only(x)?)?])),
    ("stablehlo.reverse", |it, x| Ok(vec![it.reverse(it.only(x)?)?])),
    ("stablehlo.reshape", |it, x| {
        let sizes: Vec<_> = it.result_shape(&[])?.into_iter().map(Some).collect();
        Ok(vec![it.reshape(it.only(x)?, &sizes)?])
    }),
    ("stablehlo.concatenate", |it, x| Ok(vec![it.concatenate(x, it.axis("dimension")?)?])),
    ("stablehlo.pad", |it, x| Ok(vec![it.pad(x)?])),
    ("stablehlo.iota", |it, _| Ok(vec![it.typed_iota()?])),
    ("stablehlo.reduce", |it, x| it.reduce_by_body(x)),
    ("stablehlo.optimization_barrier", |_, x| Ok(x.to_vec())),
];

impl Importer<'_> {
    pub(super) fn only<'t>(&self, operands: &'t [Tensor]) -> Result<&'t Tensor> {
        if let [only] = operands { Ok(only) } else { Err(self.invalid()) }
    }

    pub(super) fn axis(&self, name: &str) -> Result<usize> {
        let axis = integer(self.source, self.op, name).and_then(|axis| axis.try_into().ok());
        axis.ok_or_else(|| self.invalid())
    }

    /// An attribute that lists axes, each below `rank` and none twice.
    pub(super) fn axes(&self, name: &str, rank: usize) -> Result<Vec<usize>> {
        let mut axes = Vec::new();
        for axis in integers(self.source, self.op, name).ok_or_else(|| self.invalid())? {
            let axis = usize::try_from(axis).ok().filter(|it| *it < rank && !axes.contains(it));
            axes.push(axis.ok_or_else(|| self.invalid())?);
        }
        Ok(axes)
    }

    /// Attributes that each have an integer for every axis, gathered by axis.
    fn by_axis<const N: usize>(&self, names: [&str; N], rank: usize) -> Result<Vec<[i64; N]>> {
        let lists =
            names.map(|name| integers(self.source, self.op, name).filter(|it| it.len() == rank));
        let lists = lists.into_iter().collect::<Option<Vec<_>>>().ok_or_else(|| self.invalid())?;
        Ok((0..rank).map(|axis| std::array::from_fn(|list| lists[list][axis])).collect())
    }

    fn broadcast_in_dim(&mut self, x: &Tensor) -> Result<Tensor> {
        let shape = self.result_shape(&[])?;
        let targets = self.axes("broadcast_dimensions", shape.len())?;
        self.rearrange(x, &targets.into_iter().map(Some).collect::<Vec<_>>(), &shape)
    }

    fn transpose(&mut self, x: &Tensor) -> Result<Tensor> {
        let from = self.ranked(x)?;
        let order = self.axes("permutation", from.len())?;
        let targets: Vec<_> =
            (0..from.len()).map(|axis| order.iter().position(|&it| it == axis)).collect();
        self.rearrange(x, &targets, &order.iter().map(|&axis| from[axis]).collect::<Vec<_>>())
    }

    fn reverse(&mut self, x: &Tensor) -> Result<Tensor> {
        const BACKWARD: Subscript = Subscript::Slice { start: None, stop: None, step: -1 };
        let shape = self.ranked(x)?;
        let axes = self.axes("dimensions", shape.len())?;
        let subscripts = (0..shape.len())
            .map(|axis| if axes.contains(&axis) { BACKWARD } else { Subscript::WHOLE });
        self.index(x, subscripts.collect(), shape)
    }

    fn slice(&mut self, x: &Tensor) -> Result<Tensor> {
        let ranges =
            self.by_axis(["start_indices", "limit_indices", "strides"], self.ranked(x)?.len())?;
        self.ranges_of(x, &ranges)
    }

    /// For each axis a start, a limit and a stride. Unlike NumPy's, they must lie within it.
    fn ranges_of(&mut self, x: &Tensor, ranges: &[[i64; 3]]) -> Result<Tensor> {
        let (mut subscripts, mut shape) = (Vec::new(), Vec::new());
        for (size, &[start, limit, step]) in self.ranked(x)?.iter().zip(ranges) {
            let length = self.fixed(*size)?;
            if start < 0 || start > limit || limit > length || step < 1 {
                return Err(self.invalid());
            }
            let part = Subscript::Slice { start: Some(start), stop: Some(limit), step };
            subscripts.push(if [start, limit, step] == [0, length, 1] {
                Subscript::WHOLE
            } else {
                part
            });
            shape.push(Size::Fixed(((limit - start) as u64).div_ceil(step as u64) as usize));
        }
        self.index(x, subscripts, &shape)
    }

    fn fixed(&self, size: Size) -> Result<i64> {
        let length = size.fixed().and_then(|length| length.try_into().ok());
        length.ok_or_else(|| self.refuse("the sizes of its operand must be fixed"))
    }

    /// Negative padding cuts elements off.
    fn pad(&mut self, operands: &[Tensor]) -> Result<Tensor> {
        let [x, filler] = operands else { return Err(self.invalid()) };
        let names = ["edge_padding_low", "edge_padding_high", "interior_padding"];
        let (from, mut ranges) = (self.ranked(x)?, Vec::new());
        let paddings = self.by_axis(names, from.len())?;
        if !filler.is_scalar() || paddings.iter().any(|padding| padding[2] != 0) {
            return Err(self.refuse("it may pad only at the edges, and with one value"));
        }
        for (&size, &[low, high, _]) in from.iter().zip(&paddings) {
            ranges.push([low.min(0).saturating_neg(), self.fixed(size)? + high.min(0), 1]);
        }
        let mut padded = self.ranges_of(x, &ranges)?;
        for (axis, &[low, high, _]) in
            paddings.iter().enumerate().filter(|it| it.1[0].max(it.1[1]) > 0)
        {
            let mut shape = self.ranked(&padded)?.to_vec();
            let mut border = |width: i64| {
                shape[axis] = Size::Fixed(width as usize);
                (width > 0).then(|| Tensor::new(filler.value, &shape))
            };
            let parts: Vec<_> =
                [border(low), Some(padded), border(high)].into_iter().flatten().collect();
            padded = self.concatenate(&parts, axis)?;
        }
        Ok(padded)
    }

    fn typed_iota(&mut self) -> Result<Tensor> {
        let (axis, shape) = (self.axis("iota_dimension")?, self.result_shape(&[])?);
        let dtype = self.element(self.result_type()?)?.dtype().ok_or_else(|| self.invalid())?;
        let indices = self.iota(&shape, axis)?.value;
        let value = self.express([indices], |[x]| estrin_formula::convert(x, DType::I64, dtype));
        Ok(Tensor::new(value, &shape).with_fact(Fact::Iota(axis)))
    }

    /// The inputs, and then the initial values. The body takes two sets of terms.
    fn reduce_by_body(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let (inputs, initial) = operands.split_at(operands.len() / 2);
        let types =
            |all: &[Tensor]| all.iter().map(|it| self.function.ir.ty(it.value)).collect::<Vec<_>>();
        let elements = types(inputs);
        if inputs.is_empty() || types(initial) != elements || !initial.iter().all(Tensor::is_scalar)
        {
            return Err(self.invalid());
        }
        let axes = self.axes("dimensions", self.ranked(&inputs[0])?.len())?;
        let terms: Vec<_> = elements.repeat(2).into_iter().map(|ty| self.stand_in(ty)).collect();
        let yielded = self.block(self.body()?, &terms, "stablehlo.return")?;
        let values = |all: &[Tensor]| all.iter().map(|it| it.value).collect::<Vec<_>>();
        match (&values(&terms)[..], &values(&yielded)[..]) {
            (&[a, b], &[result])
                if let (opcode, term) = self.combiner(result, a)?
                    && term == b =>
            {
                Ok(vec![self.accumulate(opcode, (&inputs[0], &axes), &initial[0], |_, it| Ok(it))?])
            }
            (terms @ [_, _, _, _], &[extreme, place]) => {
                let body = [extreme, place].map(|result| self.spelled(result, terms, 4));
                self.extreme_with_place(inputs, initial, &axes, &body)
            }
            _ => Err(self.unknown_reduction()),
        }
    }

    /// JAX's `argmax` and `argmin`: the first NaN or else the first extreme, and its index.
    fn extreme_with_place(
        &mut self,
        inputs: &[Tensor],
        initial: &[Tensor],
        axes: &[usize],
        body: &[String; 2],
    ) -> Result<Vec<Tensor>> {
        let element = self.element(self.source.ty(self.source.operands(self.op)[0]))?;
        let (ir, index_type) = (&self.function.ir, self.function.ir.ty(inputs[1].value));
        let counts = matches!(*axes, [axis] if inputs[1].fact == Fact::Iota(axis))
            && matches!(index_type, Type::I32 | Type::I64)
            && ir.constant(initial[1].value).is_some_and(|first| first.bits == 0);
        let is_it = |seek: &Seek| {
            seek.body() == *body && ir.constant(initial[0].value) == Some(seek.identity)
        };
        let seek = Seek::both(element.ty, element.kind).into_iter().flatten().find(is_it);
        let Some(seek) = seek.filter(|_| counts) else { return Err(self.unknown_reduction()) };
        let extreme =
            self.accumulate(seek.extreme, (&inputs[0], axes), &initial[0], |_, it| Ok(it))?;
        let mut place = self.reduce(seek.place, &inputs[0], axes)?;
        if index_type != Type::I64 {
            place.value = self.builder().cast(Opcode::TruncI, place.value, index_type);
        }
        Ok(vec![extreme, place])
    }

    /// An expression as text, down to a `depth`, with its `leaves` by their positions.
    fn spelled(&self, value: Value, leaves: &[Value], depth: u32) -> String {
        let ir = &self.function.ir;
        if let Some(position) = leaves.iter().position(|&leaf| leaf == value) {
            return position.to_string();
        }
        let Some(op) = ir.defining_op(value).filter(|_| depth > 0) else { return "?".into() };
        let name = match ir[op].imm {
            Imm::Int(predicate) => predicate.name(),
            Imm::Float(predicate) => predicate.name(),
            _ => ir[op].opcode.short_name(),
        };
        let operands = ir.operands(op).iter().map(|&it| self.spelled(it, leaves, depth - 1));
        format!("{name}({})", operands.collect::<Vec<_>>().join(" "))
    }
}

/// A search for the greatest or the least element of one type.
struct Seek {
    /// The predicates by which a term beats another, equals it and differs from it.
    predicates: [&'static str; 3],
    identity: Scalar,
    extreme: Opcode,
    place: Reduction,
}

impl Seek {
    fn both(ty: Type, kind: Kind) -> Option<[Seek; 2]> {
        use Opcode::*;
        let top = 1_u64 << (ty.bits().min(64) - 1);
        let (beats, ends, extremes, signedness) = match kind {
            Kind::Float => {
                let infinity = Scalar::from_f64(ty, f64::INFINITY)?.bits;
                (
                    ["ogt", "olt"],
                    [infinity | top, infinity],
                    [MaximumF, MinimumF],
                    Signedness::Signed,
                )
            }
            Kind::Signed => (["sgt", "slt"], [top, top - 1], [MaxSI, MinSI], Signedness::Signed),
            Kind::Unsigned | Kind::Bool => {
                (["ugt", "ult"], [0, u64::MAX], [MaxUI, MinUI], Signedness::Unsigned)
            }
            Kind::Complex => return None,
        };
        let [equal, differs] = if kind == Kind::Float { ["oeq", "une"] } else { ["eq", "ne"] };
        Some([0, 1].map(|end| Seek {
            predicates: [beats[end], equal, differs],
            identity: Scalar::new(ty, ends[end]),
            extreme: extremes[end],
            place: [Reduction::ArgMax, Reduction::ArgMin][end](signedness),
        }))
    }

    /// Its two results, from the terms 0 and 2 and their indices 1 and 3.
    fn body(&self) -> [String; 2] {
        let [beats, equal, differs] = self.predicates;
        let wins = format!("ori({beats}(0 2) {differs}(0 0))");
        [
            format!("select({wins} 0 2)"),
            format!("select(ori({wins} andi({equal}(0 2) slt(1 3))) 1 3)"),
        ]
    }
}
