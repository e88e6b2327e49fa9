//! Long reductions of cheap terms, whose first three levels are done in compiled code.
//!
//! Such a loop waits for memory, and storing each term for a reducer would take a third of its time.
//! So the function is repeated for eight lines, and gives only their subtree. That is the order in
//! which a reducer would have combined them, and no bit changes.

#![allow(unsafe_code)]

use estrin_ir::{Builder, Function, Opcode, Reduction, Signature, Values};
use estrin_passes::inline::Cloner;
use estrin_passes::vectorize::Lengths;
use smallvec::SmallVec;

use super::blocks::Blocks;
use super::reducer::{LINE, SUBTREE_LINES};
use super::routine::{Code, MEMORY, Routine, Uniform};
use super::tasks::Tasks;
use crate::Error;

/// The elements of a subtree.
pub(super) const SUBTREE: usize = SUBTREE_LINES * LINE;
/// A call computes one line of totals.
pub(super) const LENGTHS: Lengths = Lengths::MostlyMultiplesOf(LINE as u32);

/// A shorter reduction would hardly repay the compilation.
const SHORTEST: usize = 1 << 15;
/// A costlier term hides the reducer's work.
const MOST_OPS: usize = 12;
/// With more arrays, a call would spend its time on their addresses.
const MOST_ARRAYS: usize = 3;

/// Each reduction, and the result of the function that it combines.
pub(super) type Totals = SmallVec<[(Reduction, usize); 2]>;

/// It takes the inputs of `term` for the first line, and those that are not uniform for each other.
pub(super) fn function(term: &Function, uniform: Uniform, totals: &Totals) -> Function {
    let Signature { inputs, outputs, .. } = &term.signature;
    let varying = || (0..inputs.len()).filter(|&input| !uniform.has(input));
    let further = (1..SUBTREE_LINES).flat_map(|_| varying().map(|input| inputs[input]));
    let signature = Signature::new(
        inputs.iter().copied().chain(further).collect(),
        totals.iter().map(|total| outputs[total.1]).collect(),
    );
    let mut function = Function::new(&term.name, signature);
    let (body, mut arguments) = (function.body(), function.arguments().to_vec());
    let mut further = arguments.split_off(inputs.len()).into_iter();
    let (mut builder, mut lines) = (Builder::new(&mut function.ir, body), Vec::new());
    for _ in 0..SUBTREE_LINES {
        lines.push(Cloner::new(&term.ir).block(&mut builder, term.body(), &arguments));
        varying().zip(&mut further).for_each(|(input, next)| arguments[input] = next);
    }
    let total = |&(reduction, result): &(Reduction, usize)| {
        let terms: Values = lines.iter().map(|line| line[result]).collect();
        estrin_plan::pairwise(&mut builder, reduction, &terms)
    };
    let results: Values = totals.iter().map(total).collect();
    builder.terminate(Opcode::Return, &results);
    function
}

/// The code for a reduction of one column and so many `rows`, if it is possible and pays.
pub(super) fn code<'a>(
    routine: &'a Routine,
    blocks: &Blocks,
    rows: usize,
    totals: Totals,
) -> Result<Option<&'a Code>, Error> {
    let Some(inputs) = blocks.inputs_in_place() else { return Ok(None) };
    // An index needs its row, and compiled code multiplies complex infinities in its own way.
    let is_plain = |&(reduction, result): &(Reduction, usize)| {
        !matches!(reduction, Reduction::ArgMin(_) | Reduction::ArgMax(_))
            && !routine.function.signature.outputs[result].is_complex()
    };
    let pays = (SHORTEST..=blocks.row).contains(&rows)
        && routine.cost <= MEMORY + MOST_OPS
        && inputs.filter(|walk| walk.has_packed_rows()).count() <= MOST_ARRAYS;
    (pays && totals.iter().all(is_plain))
        .then(|| routine.subtree_code(blocks.uniform, totals))
        .transpose()
}

/// Computes `count` subtrees from element `first` on. Each output has the size of its elements.
///
/// # Safety
///
/// `code` was made for `blocks`, whose inputs may be read and have these elements in one row. Each
/// output is aligned memory of the caller's own, with room for `count` lines.
pub(super) unsafe fn compute(
    code: &Code,
    blocks: &Blocks,
    [first, count]: [usize; 2],
    outputs: impl Iterator<Item = (*mut u8, usize)>,
    tasks: &Tasks,
) -> Result<(), Error> {
    let (mut arrays, mut steps) = (SmallVec::<[_; 32]>::new(), SmallVec::<[_; 32]>::new());
    for line in 0..SUBTREE_LINES {
        let inputs = blocks.inputs_in_place().expect("the code was made for them");
        for (input, walk) in inputs.enumerate() {
            let size = if blocks.uniform.has(input) { 0 } else { walk.size };
            if line == 0 || size > 0 {
                arrays.push(walk.locate(first).0.wrapping_add(line * LINE * size));
                steps.push((SUBTREE * size) as isize);
            }
        }
    }
    for (start, size) in outputs {
        arrays.push(start);
        steps.push((LINE * size) as isize);
    }
    arrays.push(tasks.stop.as_ptr().cast());
    // SAFETY: each array is a line of an input or of an output, or else a single value.
    unsafe { code.call_on_rows(&mut arrays, &steps, [LINE, count]) }?;
    tasks.check()
}
