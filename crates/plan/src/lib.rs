//! The planner: from an array graph and the shapes of its arguments to a list of loop nests.
//! Internal to estrin, with no stable API.
//!
//! 1. `shapes` gives every node its shape, or refuses as NumPy would.
//! 2. `fuse` decides which values are kept in memory, and gathers those into *stages*: loops over
//!    one domain. Every other value is computed where it is used, and a view is only an index map.
//! 3. `body` writes what each stage does for one element. Equal bodies share their compiled code,
//!    and a body knows no lengths.
//! 4. `tile` has neighbouring stages take turns on a few rows at a time, which stay in the cache.
//!
//! ```text
//! e = exp(x - max(x, axis=1, keepdims=True))       for each tile of rows:
//! e / sum(e, axis=1, keepdims=True)                    m = max(x)
//!                                                      e = exp(x - m);  s = sum(e)
//!                                                      result = e / s
//! ```

mod body;
mod fuse;
mod graph;
mod map;
mod shapes;
mod tile;

use estrin_ir::{Reduction, Type};
use smallvec::SmallVec;

pub use body::{Body, pairwise};
pub use graph::{Graph, cost, has_costly_op};
pub use map::{Coordinate, Map};
pub use shapes::{broadcast, element_count, out_of_bounds, shape_text};

pub type Shape = SmallVec<[usize; 4]>;

/// What the planner knows of an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub shape: Shape,
    /// Its elements lie side by side, with the last index varying fastest.
    pub is_row_major: bool,
    /// The axis along which they lie closest.
    pub fastest_axis: usize,
}

/// Why NumPy would refuse these shapes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Shape(String),
    Axis(String),
    Index(String),
}

#[derive(Debug)]
pub struct Plan {
    /// The outputs come first.
    pub arrays: Vec<Array>,
    /// In the order in which they run.
    pub groups: Vec<Group>,
    /// The array of each of the graph's checks.
    pub checks: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub storage: Storage,
    pub ty: Type,
    pub shape: Shape,
}

/// All but the arguments and the results are row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Input(usize),
    Output(usize),
    Temporary,
    /// A temporary that holds one tile at a time. Its shape is that of a tile.
    Tile,
    /// The elements of a row-major array.
    Reshaped(usize),
    /// One `i64`.
    Length(usize),
    /// The `i64`s from 0 up.
    Iota,
    /// What [`Graph::constant`] gives for this number.
    Constant(usize),
}

/// The element of an array that a stage reads or writes at each point of its domain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub array: usize,
    pub map: Map,
}

/// Stages that run one after another: on their whole domains, or on each tile in turn.
#[derive(Debug)]
pub struct Group {
    pub stages: Vec<Stage>,
    pub tiling: Option<Tiling>,
}

/// Each stage of the group has an axis of this `length`, of which a tile takes so many `rows`.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub length: usize,
    pub rows: usize,
}

/// One loop nest.
#[derive(Debug)]
pub struct Stage {
    pub domain: Shape,
    /// The axes that its reductions run along.
    pub reduced: AxisSet,
    /// In a group that has tiles.
    pub tile_axis: usize,
    pub work: Work,
    pub inputs: Vec<Access>,
    /// Where the work's first results go.
    pub stores: Vec<Access>,
    pub reductions: Vec<Reduce>,
}

/// What a stage computes from one element of each input.
#[derive(Debug)]
pub enum Work {
    /// Its reductions read memory as it is.
    Nothing,
    Compute(Body),
    /// The entry of `table` at the index in the one input. The index runs along `axis`, and the
    /// table's other axes are the domain's first and last ones.
    Take {
        table: Table,
        axis: usize,
    },
    /// How many entries of the table are less than the one input.
    Search(Table),
    /// The transpose of `Take`. Its inputs are the index and a value, which is added to that entry of
    /// the one store. That is a whole array, over its own shape, and starts as zeros. It has no tiles.
    Untake {
        axis: usize,
    },
}

/// An array that a stage may read anywhere. Its access has a domain of its own.
#[derive(Debug)]
pub struct Table {
    pub access: Access,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub struct Reduce {
    pub reduction: Reduction,
    pub ty: Type,
    pub source: Source,
    /// It does not vary along the reduced axes, but for the tile axis: each tile has its own result.
    pub target: Access,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// One of the work's results. It may be stored too.
    Result(usize),
    Memory(Access),
}

/// Axes, of which there are at most `AxisSet::CAPACITY`, as in NumPy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AxisSet(u64);

impl AxisSet {
    pub const CAPACITY: usize = 64;

    pub fn has(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }
}

impl FromIterator<usize> for AxisSet {
    fn from_iter<Axes: IntoIterator<Item = usize>>(axes: Axes) -> AxisSet {
        AxisSet(axes.into_iter().fold(0, |set, axis| set | 1 << axis))
    }
}

impl Stage {
    /// All that it reads element by element.
    pub fn reads(&self) -> impl Iterator<Item = &Access> {
        self.inputs.iter().chain(self.reductions.iter().filter_map(|it| match &it.source {
            Source::Memory(access) => Some(access),
            Source::Result(_) => None,
        }))
    }

    pub fn table(&self) -> Option<&Table> {
        match &self.work {
            Work::Take { table, .. } | Work::Search(table) => Some(table),
            Work::Nothing | Work::Compute(_) | Work::Untake { .. } => None,
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = &Access> {
        self.stores.iter().chain(self.reductions.iter().map(|it| &it.target))
    }

    /// The arrays that it reads in any way.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.reads().chain(self.table().map(|table| &table.access)).map(|access| access.array)
    }
}

/// The array that holds the elements of `array`.
pub fn owner(arrays: &[Array], array: usize) -> usize {
    match arrays[array].storage {
        Storage::Reshaped(other) => other,
        _ => array,
    }
}

impl Graph {
    /// With `by_shape_alone`, the order of no reduction depends on how the arguments lie in memory.
    pub fn plan(&self, inputs: &[Layout], by_shape_alone: bool) -> Result<Plan, Refusal> {
        let shaped = shapes::infer(self, inputs)?;
        let fusion = fuse::fuse(self, &shaped, inputs);
        let stages = fusion.order().map(|stage| body::stage(&fusion, stage)).collect();
        let (mut arrays, largest) = (fusion.arrays, fusion.largest);
        let groups = tile::group(stages, &mut arrays, largest, (!by_shape_alone).then_some(inputs));
        Ok(Plan { arrays, groups, checks: fusion.checks })
    }
}
