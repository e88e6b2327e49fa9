//! A loop nest with reductions.
//!
//! Its axes fall into three sets. From the fastest: *columns* that are kept, *rows* that are
//! reduced, and *planes* that are kept. A sum along a matrix's last axis has one column, and the
//! vector runs along the rows; a sum along its first has one plane, and the vector runs along the
//! columns. Each block that has been computed is fed to the reducers while it is in the cache.

mod run;

use estrin_ir::{Reduction, Type};
use estrin_plan::{AxisSet, Shape};
use smallvec::SmallVec;

pub(super) use run::Worker;

use super::blocks::{BLOCK, Blocks, Job, Nest};
use super::reducer::rows_per_line;
use super::routine::Code;
use super::subtrees;
use super::view::View;
use super::walk::Walk;
use crate::{DType, Error};

/// The bytes of the widest operand in a block. Each block costs a call of the code and one of each
/// reducer, so these are longer than a map's.
const BLOCK_BYTES: usize = 16 * BLOCK;
/// The bytes of all a block's buffers, which share the first-level cache with the operands.
const BUFFER_BYTES: usize = 32 * BLOCK;
/// The elements in a block that needs no buffer.
const DIRECT_BLOCK: usize = 1 << 17;
pub(super) struct Reduce<'a> {
    pub reduction: Reduction,
    pub ty: Type,
    pub source: Source<'a>,
    /// Of the nest's shape. Its strides along the reduced axes do not count.
    pub target: &'a View,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Result(usize),
    Memory(&'a View),
}

/// A reduction with its arrays in the order of the run.
struct Channel {
    reduction: Reduction,
    ty: Type,
    /// Of an element that it is fed.
    size: usize,
    origin: Origin,
    /// By column and plane.
    target: Walk,
}

enum Origin {
    Result(usize),
    Memory { walk: Walk, dtype: DType, is_aligned: bool },
}

/// A nest with reductions, ready to run.
pub(super) struct Fold<'a> {
    blocks: Blocks<'a>,
    channels: SmallVec<[Channel; 2]>,
    subtrees: Option<&'a Code>,
    /// Nothing is computed, and each source is fed from where it lies.
    is_direct: bool,
    columns: usize,
    rows: usize,
    rows_per_line: usize,
    /// The columns in a strip.
    strip: usize,
    rows_per_block: usize,
    /// More than 1 if a block holds several planes whole.
    planes_per_block: usize,
    planes: usize,
    /// Roughly the ops for one element.
    cost: usize,
}

impl<'a> Fold<'a> {
    /// With `by_shape_alone`, the order does not depend on how the inputs lie in memory. Gives `None`
    /// if there is no result to compute.
    pub fn new(
        nest: &Nest<'a, '_>,
        reduced: AxisSet,
        reductions: &[Reduce],
        by_shape_alone: bool,
    ) -> Result<Option<Fold<'a>>, Error> {
        let [columns, rows, planes] = axes(nest, reduced, reductions, by_shape_alone);
        let kept: Shape = columns.iter().chain(&planes).copied().collect();
        let order: Shape = columns.iter().chain(&rows).chain(&planes).copied().collect();
        let [columns, rows, planes] =
            [columns, rows, planes].map(|axes| axes.iter().map(|&it| nest.shape[it]).product());
        if columns == 0 || planes == 0 {
            return Ok(None);
        }
        let channel = |&Reduce { reduction, ty, source, target }: &Reduce| {
            let origin = match source {
                Source::Result(result) => Origin::Result(result),
                Source::Memory(view) => {
                    let walk = Walk::new(view, nest.shape, &order);
                    Origin::Memory { walk, dtype: view.dtype, is_aligned: view.is_aligned() }
                }
            };
            let (size, target) =
                (ty.bits().div_ceil(8) as usize, Walk::new(target, nest.shape, &kept));
            Channel { reduction, ty, size, origin, target }
        };
        let channels: SmallVec<[_; 2]> = reductions.iter().map(channel).collect();
        let is_one_row = |walk: &Walk| walk.row_length() >= columns * rows * planes;
        let is_reduced = |result| {
            channels.iter().any(|it| matches!(it.origin, Origin::Result(own) if own == result))
        };
        let blocks =
            Blocks::new(nest, &order, |store, walk| is_reduced(store) && !is_one_row(walk))?;
        let lies_packed = |it: &Channel| {
            matches!(&it.origin, Origin::Memory { walk, is_aligned: true, .. }
                if walk.has_packed_rows() && is_one_row(walk))
        };
        let is_direct = matches!(nest.job, Job::Nothing) && channels.iter().all(lies_packed);
        let sizes = nest.inputs.iter().chain(nest.stores).map(|it| it.dtype.size());
        let widest = sizes.chain(channels.iter().map(|it| it.size)).fold(1, usize::max);
        let fitting = (BLOCK_BYTES / widest)
            .min((BUFFER_BYTES / blocks.buffered_bytes().max(1) / BLOCK).max(1) * BLOCK);
        let block = if is_direct { DIRECT_BLOCK } else { fitting };
        // Many columns are taken a *strip* at a time, and only one row of a strip is a block.
        let strip = match is_direct {
            true if 8 * columns <= block => columns,
            false if 3 * columns <= 4 * block => columns,
            _ => fitting,
        };
        // Reducers are quickest on eight lines at once.
        let rows_per_line = rows_per_line(columns);
        let lines = match block / (rows_per_line * columns) {
            _ if strip < columns => 1,
            lines @ 6.. => (lines - lines % 8).max(8),
            lines => (lines - lines % 2).max(1),
        };
        // A plane that is a little longer than a block is not cut in two.
        let is_nearly_one = columns == 1 && 3 * rows <= 4 * block;
        let rows_per_block = (lines * rows_per_line).max(if is_nearly_one { rows } else { 0 });
        let planes_per_block = match rows <= rows_per_block {
            true => (block.min(16 * BLOCK) / (columns * rows).max(1)).clamp(1, planes),
            false => 1,
        };
        let total = |it: &Channel| match it.origin {
            Origin::Result(result) => Some((it.reduction, result)),
            Origin::Memory { .. } => None,
        };
        let subtrees = match (nest.job, columns, channels.iter().map(total).collect()) {
            (Job::Routine(routine), 1, Some(totals)) => {
                subtrees::code(routine, &blocks, rows, totals)?
            }
            _ => None,
        };
        Ok(Some(Fold {
            blocks,
            channels,
            subtrees,
            is_direct,
            columns,
            rows,
            rows_per_line,
            strip,
            rows_per_block,
            planes_per_block,
            planes,
            cost: nest.job.cost(),
        }))
    }

    /// Moves each array by its step in bytes: the inputs, the stores, the targets, and the sources in memory.
    pub fn shift(&mut self, mut steps: impl Iterator<Item = isize>) {
        self.blocks.walks_mut().zip(&mut steps).for_each(|(walk, step)| walk.shift(step));
        self.channels.iter_mut().zip(&mut steps).for_each(|(it, step)| it.target.shift(step));
        for channel in &mut self.channels {
            if let Origin::Memory { walk, .. } = &mut channel.origin {
                walk.shift(steps.next().expect("each array has a step"));
            }
        }
    }
}

/// The columns, the rows and the planes, each the fastest first, without the axes of length 1.
fn axes(nest: &Nest, reduced: AxisSet, reductions: &[Reduce], by_shape_alone: bool) -> [Shape; 3] {
    let in_memory = reductions
        .iter()
        .filter_map(|it| if let Source::Memory(view) = it.source { Some(view) } else { None });
    let row_major: Shape =
        (0..nest.shape.len()).rev().filter(|&axis| nest.shape[axis] != 1).collect();
    let steps_everywhere =
        |view: &&View| row_major.iter().all(|&it| view.stride_along(it, nest.shape.len()) != 0);
    let order = match nest.inputs.iter().copied().chain(in_memory).find(steps_everywhere) {
        Some(leader) if !by_shape_alone && !nest.shape.contains(&0) => {
            leader.axes_by_stride(nest.shape)
        }
        _ => row_major.clone(),
    };
    let (columns, rest) = order.split_at(order.iter().take_while(|&&it| !reduced.has(it)).count());
    // An index counts the rows in row-major order.
    let counts_rows =
        |it: &Reduce| matches!(it.reduction, Reduction::ArgMin(_) | Reduction::ArgMax(_));
    let rows = if reductions.iter().any(counts_rows) { &row_major } else { rest };
    let among = |axes: &[usize], is_reduced| {
        axes.iter().copied().filter(|&it| reduced.has(it) == is_reduced).collect()
    };
    [columns.into(), among(rows, true), among(rest, false)]
}
