//! Tiling: stages that feed one another take turns on a few rows at a time.
//!
//! A stage joins a group if it reads the group's results only at its own row of one axis, the *tile
//! axis*. A tile of each array then stays in the cache between stages, and a temporary that no later
//! group reads needs room for one tile alone.

use estrin_ir::Reduction;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::map::{self, Coordinate};
use crate::shapes::element_count;
use crate::{Access, Array, Group, Layout, Reduce, Source, Stage, Storage, Tiling, Work, owner};

/// The elements of the largest stage in a tile. A few arrays of them fit in the second-level cache.
const TILE: usize = 1 << 15;
/// The most that all the stages should store for one tile, for the same reason.
const TILE_BYTES: usize = 1 << 18;
/// A tile has at least so many rows if those lie side by side in memory.
const NARROWEST: usize = 256;
/// How many stages ahead to look for the members of a group.
const REACH: usize = 64;

/// `layouts` are the arguments', unless they may not count. No temporary should exceed `largest`.
pub(crate) fn group(
    stages: Vec<Stage>,
    arrays: &mut Vec<Array>,
    largest: usize,
    layouts: Option<&[Layout]>,
) -> Vec<Group> {
    let (mut rest, mut groups) = (stages, Vec::new());
    while let Some(first) = rest.first() {
        let tiler = Tiler { arrays, largest, layouts, stages: &rest[..rest.len().min(REACH)] };
        let candidates = (0..first.domain.len()).rev().filter_map(|axis| tiler.candidate(axis));
        let Some(best) = candidates.max_by_key(|it| (it.members.len(), !it.is_partial)) else {
            groups.push(Group { stages: vec![rest.remove(0)], tiling: None });
            continue;
        };
        let mut stages = Vec::new();
        let later = rest.split_off(best.members.last().map_or(0, |member| member.0 + 1));
        for (number, stage) in std::mem::replace(&mut rest, later).into_iter().enumerate() {
            match best.members.iter().find(|member| member.0 == number) {
                Some(&(_, tile_axis)) => stages.push(Stage { tile_axis, ..stage }),
                None => groups.push(Group { stages: vec![stage], tiling: None }),
            }
        }
        let totals: Vec<Stage> =
            stages.iter_mut().flat_map(|it| by_tiles(it, best.tiling, arrays)).collect();
        rest.splice(..0, totals);
        shrink_temporaries(&stages, &rest, best.tiling, arrays);
        groups.push(Group { stages, tiling: Some(best.tiling) });
    }
    groups
}

struct Tiler<'a> {
    arrays: &'a [Array],
    largest: usize,
    layouts: Option<&'a [Layout]>,
    stages: &'a [Stage],
}

struct Candidate {
    /// The number of each stage, with its tile axis. Any between them run before the group.
    members: Vec<(usize, usize)>,
    tiling: Tiling,
    /// Some stage reduces along the tile axis.
    is_partial: bool,
}

impl Tiler<'_> {
    /// The group that begins with the first stage, and tiles this axis of it.
    fn candidate(&self, axis: usize) -> Option<Candidate> {
        let length = self.stages[0].domain[axis];
        // For each array that the group writes: its tile axis, if it is whole after each tile.
        let mut written = FxHashMap::<usize, Option<usize>>::default();
        let (mut members, mut is_partial) = (Vec::new(), false);
        for (number, stage) in self.stages.iter().enumerate() {
            let depends = stage.sources().any(|it| written.contains_key(&owner(self.arrays, it)));
            if number > 0 && !depends {
                continue;
            }
            let Some(axis) = (if number == 0 { Some(axis) } else { self.follow(stage, &written) })
            else {
                break;
            };
            if stage.domain[axis] != length
                || matches!(stage.work, Work::Untake { .. })
                || stage.reduced.has(axis) && !self.repays_partials(stage, &written)
            {
                break;
            }
            is_partial |= stage.reduced.has(axis);
            for Access { array, map } in stage.writes() {
                let own = map.iter().position(|&it| it == Coordinate::along(axis, length));
                let own = own.filter(|&own| self.arrays[*array].shape[own] == length);
                written
                    .entry(*array)
                    .and_modify(|old| *old = own.filter(|_| *old == own))
                    .or_insert(own);
            }
            members.push((number, axis));
        }
        let size = |&(number, _): &(usize, usize)| element_count(&self.stages[number].domain);
        let row = members.iter().filter_map(size).max()?.checked_div(length)?;
        let is_narrow =
            members.iter().any(|&(number, axis)| self.is_fastest(&self.stages[number], axis));
        let stored = members.iter().map(|it| self.bytes_stored(&self.stages[it.0]));
        let stored = stored.fold(0, usize::saturating_add).div_ceil(length).max(1);
        let most = TILE.checked_div(row)?.min(TILE_BYTES / stored);
        let rows = match is_narrow {
            true => (most - most % NARROWEST).max(NARROWEST),
            // A shorter last tile would need loops of its own.
            false => (most / 2 + 1..=most)
                .rev()
                .take(64)
                .find(|&it| length.is_multiple_of(it))
                .unwrap_or(most.max(1)),
        };
        let tiling = Tiling { length, rows };
        // Only two large stages have anything to pass on that would otherwise leave the cache.
        let large = members.iter().filter(|it| size(it) > Some(TILE)).count();
        (large > 1 && rows < length).then_some(Candidate { members, tiling, is_partial })
    }

    fn bytes_stored(&self, stage: &Stage) -> usize {
        let sizes = stage.stores.iter().map(|it| self.arrays[it.array].ty.bits().div_ceil(8));
        element_count(&stage.domain).unwrap_or(0).saturating_mul(sizes.sum::<u32>() as usize)
    }

    /// The axis of `stage` along which it reads the rows of all that the group has `written`.
    fn follow(&self, stage: &Stage, written: &FxHashMap<usize, Option<usize>>) -> Option<usize> {
        let is_written = |access: &&Access| written.contains_key(&owner(self.arrays, access.array));
        if stage.table().is_some_and(|table| is_written(&&table.access)) {
            return None;
        }
        let mut axes = stage.reads().filter(is_written).map(|Access { array, map }| {
            let Coordinate { start, step, axis } = map[(*written.get(array)?)?];
            ((start, step) == (0, 1)).then_some(axis)
        });
        let first = axes.next()??;
        axes.all(|axis| axis == Some(first)).then_some(first)
    }

    /// Reducing each tile by itself takes one more stage. It spares a temporary that is too large.
    fn repays_partials(&self, stage: &Stage, written: &FxHashMap<usize, Option<usize>>) -> bool {
        let is_index =
            |it: &Reduce| matches!(it.reduction, Reduction::ArgMin(_) | Reduction::ArgMax(_));
        let is_large = |array: usize| {
            written.contains_key(&array)
                && element_count(&self.arrays[array].shape) > Some(self.largest.min(2 * TILE))
        };
        !stage.reductions.iter().any(is_index) && stage.sources().any(is_large)
    }

    /// Whether an argument's elements lie closest along this axis of the stage.
    fn is_fastest(&self, stage: &Stage, axis: usize) -> bool {
        let Some(layouts) = self.layouts else {
            return stage.domain[axis + 1..].iter().all(|&it| it == 1);
        };
        let size = element_count(&stage.domain);
        stage.reads().any(|Access { array, map }| match &self.arrays[*array] {
            Array { storage: Storage::Input(index), shape, .. } if element_count(shape) >= size => {
                map.get(layouts[*index].fastest_axis).is_some_and(|it| it.follows(axis))
            }
            _ => false,
        })
    }
}

/// If `stage` reduces along its tile axis, has it keep a result for each tile. Gives the stage that
/// then combines those.
fn by_tiles(stage: &mut Stage, tiling: Tiling, arrays: &mut Vec<Array>) -> Option<Stage> {
    let Stage { domain, reduced, tile_axis, reductions, .. } = stage;
    if !reduced.has(*tile_axis) {
        return None;
    }
    let mut shape = domain.clone();
    (0..shape.len()).filter(|&axis| reduced.has(axis)).for_each(|axis| shape[axis] = 1);
    shape[*tile_axis] = tiling.length.div_ceil(tiling.rows);
    let combine = |reduce: &mut Reduce| {
        arrays.push(Array { storage: Storage::Temporary, ty: reduce.ty, shape: shape.clone() });
        let partials = Access { array: arrays.len() - 1, map: map::identity(&shape) };
        let target = std::mem::replace(&mut reduce.target, partials.clone());
        Reduce { source: Source::Memory(partials), target, ..*reduce }
    };
    let reductions = reductions.iter_mut().map(combine).collect();
    let (inputs, stores) = (Vec::new(), Vec::new());
    Some(Stage {
        domain: shape,
        reduced: *reduced,
        tile_axis: 0,
        work: Work::Nothing,
        inputs,
        stores,
        reductions,
    })
}

/// A temporary that only these `stages` write and read needs room for one tile.
fn shrink_temporaries(stages: &[Stage], later: &[Stage], tiling: Tiling, arrays: &mut [Array]) {
    let touched = |stage: &Stage| {
        stage.sources().chain(stage.writes().map(|it| it.array)).collect::<Vec<_>>()
    };
    let outlive: FxHashSet<usize> =
        later.iter().flat_map(touched).map(|it| owner(arrays, it)).collect();
    for stage in stages {
        // Only a join has several writers, and then none of them writes all of it.
        let size = element_count(&stage.domain);
        let whole_stores =
            stage.stores.iter().filter(|it| element_count(&arrays[it.array].shape) == size);
        let accesses: Vec<&Access> =
            whole_stores.chain(stage.reductions.iter().map(|it| &it.target)).collect();
        for Access { array, map } in accesses {
            let is_read = stages.iter().any(|stage| stage.sources().any(|it| it == *array));
            if let Some(axis) = map.iter().position(|it| it.follows(stage.tile_axis))
                && arrays[*array].storage == Storage::Temporary
                && is_read
                && !outlive.contains(array)
            {
                arrays[*array].storage = Storage::Tile;
                arrays[*array].shape[axis] = tiling.rows;
            }
        }
    }
}
