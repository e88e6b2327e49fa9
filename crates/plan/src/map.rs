//! Index maps. Broadcasting, slicing and transposing all say which element of an operand stands
//! at each index of the result, and so a chain of them is one map.

use smallvec::{SmallVec, smallvec};

use crate::AxisSet;

/// An index along one axis: `start + step * point[axis]`, for each point of some domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Coordinate {
    pub start: usize,
    /// 0 if the index is fixed. The `axis` is then 0 too, so that equal maps compare equal.
    pub step: isize,
    pub axis: usize,
}

/// A coordinate for each axis of an array.
pub type Map = SmallVec<[Coordinate; 4]>;

impl Coordinate {
    pub(crate) fn fixed(start: usize) -> Coordinate {
        Coordinate { start, step: 0, axis: 0 }
    }

    /// `length` indices from `start` on.
    pub(crate) fn range(axis: usize, length: usize, start: usize, step: isize) -> Coordinate {
        match length {
            0 => Coordinate::fixed(0),
            1 => Coordinate::fixed(start),
            _ => Coordinate { start, step, axis },
        }
    }

    /// The point's own index along an axis of this length.
    pub(crate) fn along(axis: usize, length: usize) -> Coordinate {
        Coordinate::range(axis, length, 0, 1)
    }

    pub fn follows(self, axis: usize) -> bool {
        self.step != 0 && self.axis == axis
    }
}

/// From a domain of `rank` axes to an array of `shape` that broadcasts to it.
pub(crate) fn broadcasting(shape: &[usize], rank: usize) -> Map {
    let axes = (rank - shape.len()..).zip(shape);
    axes.map(|(axis, &length)| Coordinate::along(axis, length)).collect()
}

pub(crate) fn identity(shape: &[usize]) -> Map {
    broadcasting(shape, shape.len())
}

/// From the `free` axes of an array of `shape` to those of its elements that have one index along the
/// other axes: the one with this `number` in row-major order.
pub(crate) fn section(shape: &[usize], free: AxisSet, mut number: usize) -> Map {
    let mut map: Map = smallvec![Coordinate::fixed(0); shape.len()];
    for (axis, &length) in shape.iter().enumerate().rev() {
        if free.has(axis) {
            map[axis] = Coordinate::along((0..axis).filter(|&it| free.has(it)).count(), length);
        } else {
            map[axis] = Coordinate::fixed(number % length);
            number /= length;
        }
    }
    map
}

/// `view` goes from a node's indices to its operand's, and `map` from a domain to the node's.
pub(crate) fn compose(view: &[Coordinate], map: &[Coordinate]) -> Map {
    let through = |&outer: &Coordinate| {
        if outer.step == 0 {
            return outer;
        }
        let inner = map[outer.axis];
        let start = outer.start.wrapping_add_signed(outer.step * inner.start as isize);
        Coordinate { start, step: outer.step * inner.step, axis: inner.axis }
    };
    view.iter().map(through).collect()
}
