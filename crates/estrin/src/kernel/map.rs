//! A loop nest without reductions, over arrays of any layout.
//!
//! 1. An input that a store would overwrite before it is read is copied.
//! 2. The axes are ordered as the first store lies in memory, and merged where they can be.
//! 3. If an input lies the other way, the two axes are cut into *panels* that fit in the cache.
//! 4. The elements are cut into tasks, and those into blocks.

#![allow(unsafe_code)]

use std::ops::Range;

use estrin_plan::Shape;
use smallvec::SmallVec;

use super::blocks::{BLOCK, Blocks, Buffers, LONG_ROW, Nest};
use super::buffer::Buffer;
use super::tasks::Tasks;
use super::view::View;
use crate::Error;

/// A panel's length along the stores' fastest axis, and along that of a transposed input.
const PANEL: [usize; 2] = [LONG_ROW, 32];

/// # Safety
///
/// The views have the job's types, and the stores have the nest's shape. The inputs may be read and
/// the stores written, and nothing else writes to any or reads a store.
pub(super) unsafe fn map(nest: &Nest, tasks: &Tasks) -> Result<(), Error> {
    let Nest { shape, inputs, stores, .. } = *nest;
    if stores.is_empty() || shape.contains(&0) {
        return Ok(());
    }
    let collide = View::any_collide(stores);
    // An element may be replaced by its own result, since it is read first.
    let is_overwritten = |input: &View| {
        let overwrites = |store: &&View| {
            store.may_overlap(input) && (collide || !store.coincides_with(input, shape.len()))
        };
        stores.iter().any(overwrites)
    };
    // SAFETY: the caller's promise is passed on, for these views or for copies and parts of them.
    unsafe {
        if let Some(index) = inputs.iter().position(|input| is_overwritten(input)) {
            let (copy, mut inputs) = (Buffer::copy_of(inputs[index])?, inputs.to_vec());
            inputs[index] = &copy.view;
            return map(&Nest { inputs: &inputs, ..*nest }, tasks);
        }
        sweeps(nest, collide, tasks, |sweep| sweep.run(&mut None, tasks))
    }
}

/// A pass over elements in one order, ready to run.
pub(super) struct Sweep<'a> {
    pub blocks: Blocks<'a>,
    count: usize,
    /// The elements of a task.
    length: usize,
    /// The elements of a block, if any operand has a buffer.
    block: Option<usize>,
    is_panel: bool,
    has_one_thread: bool,
}

/// Visits the sweeps that make up a nest with some elements and a store. `collide` says whether its
/// stores may overlap each other.
#[inline]
pub(super) fn sweeps<'a>(
    nest: &Nest<'a, '_>,
    collide: bool,
    tasks: &Tasks,
    mut visit: impl FnMut(Sweep<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    let order = nest.stores[0].axes_by_stride(nest.shape);
    match transposed_axis(nest, &order).filter(|_| !collide) {
        Some(across) => by_panels(nest, &order, [order[0], across], tasks, &mut visit),
        None => visit(Sweep::new(nest, &order, None, collide, tasks)?),
    }
}

impl<'a> Sweep<'a> {
    #[inline]
    fn new(
        nest: &Nest<'a, '_>,
        order: &[usize],
        panel: Option<usize>,
        collide: bool,
        tasks: &Tasks,
    ) -> Result<Sweep<'a>, Error> {
        let (blocks, count) =
            (Blocks::new(nest, order, |_, _| collide)?, nest.shape.iter().product());
        let (is_on_device, block) =
            (nest.job.is_on_device(), panel.or_else(|| blocks.preferred_length()));
        let (length, block) = match is_on_device {
            true => (1 << 20, None),
            false => (tasks.length(count, nest.job.cost(), block.unwrap_or(BLOCK / 3)), block),
        };
        let (is_panel, has_one_thread) = (panel.is_some(), collide || is_on_device);
        Ok(Sweep { blocks, count, length, block, is_panel, has_one_thread })
    }

    /// # Safety
    ///
    /// As for `map`, where a store overlaps an input only at the same elements. Only this sweep has
    /// used `kept`.
    pub unsafe fn run(&self, kept: &mut Option<Buffers>, tasks: &Tasks) -> Result<(), Error> {
        let (blocks, tasks) =
            (&self.blocks, if self.has_one_thread { tasks.on_this_thread() } else { *tasks });
        tasks.run_keeping([self.count, self.length], kept, |task, buffers| {
            let block = self.block.unwrap_or(usize::MAX).min(task.len());
            let (buffers, mut first) =
                (buffers.get_or_insert_with(|| blocks.buffers(block)), task.start);
            buffers.forget();
            while first < task.end {
                let mut count = block.min(task.end - first);
                if !self.is_panel && blocks.row > block {
                    count = count.min(blocks.row - first % blocks.row);
                }
                // SAFETY: tasks are disjoint, and the caller promises the rest.
                unsafe { blocks.compute(buffers, first, count, &tasks) }?;
                first += count;
            }
            Ok(())
        })
    }
}

/// The axis along which an input's elements lie closest, if reading it along the fastest axis of
/// `order` would take a cache line for each.
fn transposed_axis(nest: &Nest, order: &[usize]) -> Option<usize> {
    let (&fastest, others) = order.split_first().filter(|it| nest.shape[*it.0] >= PANEL[0])?;
    nest.inputs.iter().find_map(|input| {
        let step = |axis: usize| input.stride_along(axis, nest.shape.len()).unsigned_abs();
        let closest =
            others.iter().copied().filter(|&it| step(it) > 0).min_by_key(|&it| step(it))?;
        let repays = step(closest) < 64 && step(fastest) >= 256 && nest.shape[closest] >= PANEL[1];
        repays.then_some(closest)
    })
}

/// The whole panels, and then the two strips that are left over.
fn by_panels<'a>(
    nest: &Nest<'a, '_>,
    order: &[usize],
    axes: [usize; 2],
    tasks: &Tasks,
    visit: &mut dyn FnMut(Sweep<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (rank, ends) = (nest.shape.len(), axes.map(|axis| nest.shape[axis]));
    let whole = [0, 1].map(|it| ends[it] - ends[it] % PANEL[it]);
    let parts = [
        ([0..whole[0], 0..whole[1]], PANEL),
        ([whole[0]..ends[0], 0..ends[1]], [ends[0] - whole[0], 1]),
        ([0..whole[0], whole[1]..ends[1]], [PANEL[0], ends[1] - whole[1]]),
    ];
    for (ranges, panel) in parts.into_iter().filter(|it| !it.0.iter().any(Range::is_empty)) {
        // Each of the two axes keeps the index within a panel, and a new one counts the panels.
        let split = |view: &&View| {
            let mut view = view.broadcast_to(nest.shape);
            for ((axis, range), length) in axes.into_iter().zip(&ranges).zip(panel) {
                let stride = view.strides[axis];
                view.start = view.start.wrapping_offset(range.start as isize * stride);
                view.shape[axis] = length;
                view.shape.push(range.len() / length);
                view.strides.push(length as isize * stride);
            }
            view
        };
        let views: Vec<View> = nest.inputs.iter().chain(nest.stores).map(split).collect();
        let (shape, views) = (&views[0].shape, views.iter().collect::<SmallVec<[_; 8]>>());
        let (inputs, stores) = views.split_at(nest.inputs.len());
        let others = order.iter().copied().filter(|axis| !axes.contains(axis));
        let order: Shape = axes
            .into_iter()
            .chain([rank, rank + 1])
            .chain(others)
            .filter(|&it| shape[it] > 1)
            .collect();
        let block = (panel[0] * panel[1]).max(BLOCK - BLOCK % (panel[0] * panel[1]));
        let part = Nest { job: nest.job, shape, inputs, stores, scalars: nest.scalars };
        visit(Sweep::new(&part, &order, Some(block), false, tasks)?)?;
    }
    Ok(())
}
