//! linalg on tensors. Each operand is laid over the op's loops, where its body is elementwise.

use estrin_ir::{Attr, AttrData, Opcode, Type};

use super::shape::{MAX_RANK, ONE, Size, Tensor};
use super::{Import, Importer, Result};
use crate::attributes::{attribute, items};

pub const ROWS: &[(&str, Import)] = &[
    ("linalg.generic", |it, x| it.generic(x)),
    ("linalg.reduce", |it, x| it.named_reduce(x)),
    ("linalg.fill", |it, x| match x {
        [value, output] if value.is_scalar() => {
            Ok(vec![Tensor::new(value.value, it.ranked(output)?)])
        }
        _ => Err(it.invalid()),
    }),
    ("linalg.index", |it, _| {
        let domain = it.domain.clone().ok_or_else(|| it.invalid())?;
        let index = it.iota(&domain, it.axis("dim")?)?.value;
        Ok(vec![Tensor::new(it.builder().cast(Opcode::IndexCast, index, Type::Index), &[])])
    }),
];

/// What indexes one axis of an operand.
#[derive(Clone, Copy, PartialEq)]
enum Subscript {
    Loop(usize),
    At(usize),
}

type Map = Vec<Subscript>;

impl Subscript {
    fn as_loop(self) -> Option<usize> {
        if let Subscript::Loop(number) = self { Some(number) } else { None }
    }
}

impl Importer<'_> {
    fn generic(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let maps =
            attribute(self.source, self.op, "indexing_maps").and_then(|it| items(self.source, it));
        let maps =
            maps.filter(|maps| maps.len() == operands.len()).ok_or_else(|| self.invalid())?;
        let maps = maps.iter().map(|&map| self.map(map)).collect::<Result<Vec<_>>>()?;
        let loops = maps.iter().map(|map| map.0).max().unwrap_or(0);
        self.structured(operands, loops, &maps.into_iter().map(|map| map.1).collect::<Vec<_>>())
    }

    /// The number of loops, and the subscripts.
    fn map(&self, map: Attr) -> Result<(usize, Map)> {
        let AttrData::AffineMap { dims, text, .. } = self.source.attr_data(map) else {
            return Err(self.invalid());
        };
        let results =
            text.split_once(" -> (").and_then(|it| it.1.strip_suffix(')')).unwrap_or_default();
        let mut map = Map::new();
        for result in results.split(", ").filter(|result| !result.is_empty()) {
            let subscript = match result.strip_prefix('d') {
                Some(number) => {
                    number.parse().ok().map(Subscript::Loop).filter(|it| !map.contains(it))
                }
                None => result.parse().ok().map(Subscript::At),
            };
            let reason = || self.refuse(&format!("its map {text} is not a projected permutation"));
            map.push(subscript.ok_or_else(reason)?);
        }
        Ok((*dims as usize, map))
    }

    fn named_reduce(&mut self, operands: &[Tensor]) -> Result<Vec<Tensor>> {
        let loops = self.ranked(operands.first().ok_or_else(|| self.invalid())?)?.len();
        let axes = self.axes("dimensions", loops)?;
        let all: Map = (0..loops).map(Subscript::Loop).collect();
        let kept: Map = (0..loops).filter(|it| !axes.contains(it)).map(Subscript::Loop).collect();
        let maps = [vec![all; operands.len() / 2], vec![kept; operands.len().div_ceil(2)]].concat();
        self.structured(operands, loops, &maps)
    }

    /// An output is reduced along the loops that its map leaves out, whatever their iterator types.
    fn structured(
        &mut self,
        operands: &[Tensor],
        loops: usize,
        maps: &[Map],
    ) -> Result<Vec<Tensor>> {
        let input_count = operands.len().checked_sub(self.source.results(self.op).len());
        let input_count =
            input_count.filter(|&it| it < operands.len()).ok_or_else(|| self.invalid())?;
        let domain = self.domain_of(operands, loops, maps)?;
        let absent = |map: &Map| {
            (0..loops).filter(|&it| !map.contains(&Subscript::Loop(it))).collect::<Vec<_>>()
        };
        let reduces = |map: &Map| absent(map).iter().any(|&it| domain[it] != ONE);

        let mut arguments = Vec::new();
        for (index, (operand, map)) in operands.iter().zip(maps).enumerate() {
            arguments.push(match index >= input_count && reduces(map) {
                true => self.stand_in(self.function.ir.ty(operand.value)),
                false => Tensor::new(self.over_loops(operand, map, &domain)?.value, &[]),
            });
        }
        self.domain = Some(domain.clone());
        let yielded = self.block(self.body()?, &arguments, "linalg.yield")?;
        self.domain = None;
        if yielded.len() != operands.len() - input_count || !yielded.iter().all(Tensor::is_scalar) {
            return Err(self.invalid());
        }

        let mut results = Vec::new();
        for (index, result) in (input_count..).zip(&yielded) {
            let (output, map, accumulator) =
                (&operands[index], &maps[index], arguments[index].value);
            let all: Vec<usize> = (0..loops).collect();
            if !reduces(map) {
                results.push(self.store(&Tensor::new(result.value, &domain), &all, map, output)?);
                continue;
            }
            let (opcode, term) = self.combiner(result.value, accumulator)?;
            if yielded.iter().filter(|it| [result.value, accumulator].contains(&it.value)).count()
                > 1
            {
                return Err(self.unknown_reduction());
            }
            let axes = absent(map);
            let kept: Vec<usize> = all.into_iter().filter(|it| !axes.contains(it)).collect();
            let place = |this: &mut Self, total| this.store(&total, &kept, map, output);
            results.push(self.accumulate(
                opcode,
                (&Tensor::new(term, &domain), &axes),
                output,
                place,
            )?);
        }
        Ok(results)
    }

    /// The size of each loop.
    fn domain_of(&mut self, operands: &[Tensor], loops: usize, maps: &[Map]) -> Result<Vec<Size>> {
        if loops > MAX_RANK {
            return Err(self.refuse(&format!("it may have {MAX_RANK} loops at most")));
        }
        let mut domain = vec![None; loops];
        for (operand, map) in operands.iter().zip(maps) {
            let shape = Some(self.ranked(operand)?).filter(|shape| shape.len() == map.len());
            for (&size, subscript) in shape.ok_or_else(|| self.invalid())?.iter().zip(map) {
                if let Subscript::Loop(number) = *subscript {
                    domain[number] = Some(self.require(domain[number].unwrap_or(size), size)?);
                }
            }
        }
        domain.into_iter().collect::<Option<_>>().ok_or_else(|| self.invalid())
    }

    /// The operand's element at each point of the loops.
    fn over_loops(&mut self, operand: &Tensor, map: &Map, domain: &[Size]) -> Result<Tensor> {
        let position = |(subscript, size): (&Subscript, &Size)| match (*subscript, *size) {
            (Subscript::At(0), ONE) | (Subscript::Loop(_), _) => None,
            (Subscript::At(position), _) => Some(position),
        };
        let positions: Vec<_> = map.iter().zip(self.ranked(operand)?).map(position).collect();
        let part = self.part_at(operand, &positions)?;
        let left = map.iter().zip(&positions).filter(|it| it.1.is_none());
        self.rearrange(&part, &left.map(|it| it.0.as_loop()).collect::<Vec<_>>(), domain)
    }

    /// `tensor`, whose axes are these `loops`, laid out as `output`.
    fn store(
        &mut self,
        tensor: &Tensor,
        loops: &[usize],
        map: &Map,
        output: &Tensor,
    ) -> Result<Tensor> {
        let targets: Vec<_> =
            loops.iter().map(|&it| map.iter().position(|own| own.as_loop() == Some(it))).collect();
        let mut shape = self.ranked(output)?.to_vec();
        for (&size, target) in self.ranked(tensor)?.iter().zip(&targets) {
            target.iter().for_each(|&target| shape[target] = size);
        }
        let is_covered = |(subscript, size): (&Subscript, &Size)| {
            subscript.as_loop().is_some() || (*subscript, *size) == (Subscript::At(0), ONE)
        };
        if !map.iter().zip(&shape).all(is_covered) {
            return Err(self.refuse("it writes only a part of its output"));
        }
        self.rearrange(tensor, &targets, &shape)
    }
}
