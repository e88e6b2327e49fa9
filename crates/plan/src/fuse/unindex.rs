//! The sum of arrays that each cover a slice of the result, as the gradient of a stencil is.
//!
//! The result is cut into *pieces*, within each of which the same parts cover every element. A piece
//! is then an elementwise sum of views. So each element is written once, and no part is kept.
//!
//! ```text
//! zeros(n), a at [1:], b at [:-1]        [0] = b[0]    [1:n-1] = a[:-1] + b[1:]    [n-1] = a[-1]
//! ```

use num_integer::lcm;
use smallvec::smallvec;

use super::{Fusion, Parts, Use};
use crate::graph::Id;
use crate::map::{self, Coordinate, Map};
use crate::{Access, Refusal, Shape};

/// A long step makes a piece for each remainder. Beyond three for each part, there are so many at most.
const MOST_PIECES: usize = 4096;

pub(crate) struct Piece {
    /// It has no axis of length 1.
    domain: Shape,
    /// From the domain to the result.
    target: Map,
    /// The number of each part that covers it, and the map from the domain to that.
    parts: Vec<(usize, Map)>,
}

/// `count` indices along one axis.
#[derive(Clone, Copy)]
struct Progression {
    first: usize,
    step: isize,
    count: usize,
}

impl Progression {
    /// The least index, and one past the greatest.
    fn ends(self) -> [usize; 2] {
        let last = self.first.wrapping_add_signed(self.step * (self.count as isize - 1));
        [self.first.min(last), self.first.max(last) + 1]
    }

    /// The steps from the first index to this one, which lies between the ends, if it is among them.
    fn position(self, index: usize) -> Option<usize> {
        let (distance, step) = (index.abs_diff(self.first), self.step.unsigned_abs());
        distance.is_multiple_of(step).then_some(distance / step)
    }
}

struct Cutter<'a> {
    shape: &'a [usize],
    /// Each part's shape, and the map from it to the result.
    parts: &'a [(Shape, Map)],
    pieces: Vec<Piece>,
}

/// The pieces of an array of `shape`. Each part has its shape, and the map from it to that array.
pub(crate) fn cut(shape: &[usize], parts: &[(Shape, Map)]) -> Result<Vec<Piece>, Refusal> {
    let mut cutter = Cutter { shape, parts, pieces: Vec::new() };
    let present: Vec<usize> = (0..parts.len()).filter(|&it| !parts[it].0.contains(&0)).collect();
    cutter.cut(&[], &present)?;
    Ok(cutter.pieces)
}

impl Cutter<'_> {
    fn covered(&self, part: usize, axis: usize) -> Progression {
        let (lengths, view) = &self.parts[part];
        match view[axis] {
            Coordinate { start, step: 0, .. } => Progression { first: start, step: 1, count: 1 },
            Coordinate { start, step, axis } => {
                Progression { first: start, step, count: lengths[axis] }
            }
        }
    }

    /// Cuts along the next axis what has been `chosen` along the earlier ones, and `parts` cover there.
    fn cut(&mut self, chosen: &[Progression], parts: &[usize]) -> Result<(), Refusal> {
        let axis = chosen.len();
        let Some(&length) = self.shape.get(axis) else { return self.add_piece(chosen, parts) };
        let covered: Vec<_> = parts.iter().map(|&part| (part, self.covered(part, axis))).collect();
        let mut cuts: Vec<usize> =
            covered.iter().flat_map(|it| it.1.ends()).chain([0, length]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
            let spans =
                |it: &&(usize, Progression)| it.1.ends()[0] <= start && end <= it.1.ends()[1];
            let spanning: Vec<_> = covered.iter().filter(spans).collect();
            // The pattern of the parts repeats after this many indices, if there is room for that.
            let steps = spanning.iter().map(|it| it.1.step.unsigned_abs());
            let period = steps
                .fold(1, |period, step| lcm(period, step as u128).min((end - start) as u128))
                as usize;
            for first in start..start + period {
                let own = Progression {
                    first,
                    step: period as isize,
                    count: (end - first).div_ceil(period),
                };
                let covering = spanning.iter().filter(|it| it.1.position(first).is_some());
                self.cut(&[chosen, &[own]].concat(), &Vec::from_iter(covering.map(|it| it.0)))?;
            }
        }
        Ok(())
    }

    fn add_piece(&mut self, chosen: &[Progression], parts: &[usize]) -> Result<(), Refusal> {
        if self.pieces.len() >= MOST_PIECES + 3 * self.parts.len() {
            return Err(Refusal::Shape(format!(
                "the gradient of these slices has over {MOST_PIECES} pieces: look the elements up by \
                 an array of indices"
            )));
        }
        let domain: Shape = chosen.iter().map(|it| it.count).filter(|&count| count > 1).collect();
        let range = |axis: usize, start, step| {
            let own_axis = chosen[..axis].iter().filter(|it| it.count > 1).count();
            Coordinate::range(own_axis, chosen[axis].count, start, step)
        };
        let map_to = |&part: &usize| {
            let (lengths, view) = &self.parts[part];
            let mut map: Map = smallvec![Coordinate::fixed(0); lengths.len()];
            for (axis, coordinate) in view.iter().enumerate().filter(|it| it.1.step != 0) {
                let start = self.covered(part, axis).position(chosen[axis].first);
                let step = chosen[axis].step / coordinate.step;
                map[coordinate.axis] = range(axis, start.expect("the part covers the piece"), step);
            }
            (part, map)
        };
        let target = chosen.iter().enumerate().map(|(axis, it)| range(axis, it.first, it.step));
        let piece =
            Piece { domain, target: target.collect(), parts: parts.iter().map(map_to).collect() };
        self.pieces.push(piece);
        Ok(())
    }
}

/// At each point of a stage's domain, the sum of these elements goes to `target`.
pub(crate) struct Sum {
    pub parts: Parts,
    pub target: Access,
}

impl Fusion<'_> {
    /// Has stages write the `pieces` of `node` to `array`.
    pub(super) fn write_pieces(&mut self, node: Id, pieces: &[Piece], array: usize) {
        for Piece { domain, target, parts } in pieces {
            let operands = &self.graph.nodes[node].operands[1..];
            let parts: Parts = parts.iter().map(|it| (operands[it.0], it.1.clone())).collect();
            let level = parts.iter().map(|it| self.levels[it.0]).max().unwrap_or(0);
            let found = self.stages_like(level, domain).next();
            let stage = found.unwrap_or_else(|| self.new_stage(level, domain));
            for (part, map) in parts.clone() {
                self.add_use(part, Use { stage, map, needs_memory: false });
            }
            self.stages[stage]
                .sums
                .push(Sum { parts, target: Access { array, map: target.clone() } });
        }
    }

    /// The values of an `Untake` and their indices, over the shape of the values.
    pub(super) fn untake_parts(&self, node: Id, axis: usize) -> [(Id, Map); 2] {
        let [indices, values] = [1, 2].map(|place| self.graph.nodes[node].operands[place]);
        let shape = &self.shaped[indices].shape;
        [
            (values, map::identity(&self.shaped[values].shape)),
            (indices, map::broadcasting(shape, axis + shape.len())),
        ]
    }
}
