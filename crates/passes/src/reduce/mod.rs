//! `NAME_map` for a function that reduces whole arrays, with no heap and a stack of a fixed size.
//!
//! 1. `admit` finds what is an array and what is one value, and refuses the other array ops.
//! 2. `split` cuts the function into *kernels*, which are ordinary elementwise functions.
//! 3. The caller compiles each kernel to an entry point, as it would any other.
//! 4. `driver` puts those in loops, in one entry point.
//!
//! ```text
//! (x - mean(x)) / max(x)          pass:  total = sum(x);  most = max(x)
//!                                 once:  mean = total / n
//!                                 map:   result = (x - mean) / most
//! ```
//!
//! No array is kept: each pass computes its terms from the arguments. The results are written
//! after the last pass, and the arrays among them by one kernel, so an output may be an input's array.

mod admit;
mod combine;
mod driver;
mod split;

use estrin_ir::{Function, Signature, Type};

use crate::vectorize::Lengths;
pub use admit::{Admitted, Reducing, admit, describe, refuse_array_ops};

/// The lanes of a row. They fix the order of a reduction, whatever the target's registers.
const ROW: u32 = 32;
/// The elements whose terms are computed at one time. It is `ROW` times a power of two.
const BLOCK: u32 = 512;

/// The cell that holds `n`, and the one that holds the index of the block's first element.
const LENGTH: Cell = Cell(0);
const START: Cell = Cell(8);
const FIRST_FREE: Cell = Cell(16);

/// A single value on the stack, at so many bytes from the first. A kernel writes whole registers,
/// so a cell that one writes holds a row of copies.
#[derive(Clone, Copy, PartialEq)]
struct Cell(u32);

/// What the entry point does, in order.
pub struct Schedule {
    name: String,
    signature: Signature,
    /// Where the cells end.
    free: Cell,
    steps: Vec<Step>,
}

enum Step {
    /// From single values to cells.
    Once(Kernel),
    /// On all the elements.
    Map(Kernel),
    Pass(Box<Pass>),
    /// Copies a cell to the result in this slot.
    Deliver(Cell, usize),
}

/// The reductions of one pass over the arrays. Each has a *column* on the stack, a list of rows of
/// partial results. `argmin` and `argmax` have a second one, for the indices.
struct Pass {
    columns: Vec<Type>,
    /// Writes a block's terms to the columns.
    terms: Kernel,
    /// Writes a row of the identities.
    pad: Kernel,
    /// Combines a row of the columns with its neighbour.
    combine: Kernel,
}

pub struct Kernel {
    /// The caller replaces it by its `NAME_map`.
    pub function: Function,
    pub lengths: Lengths,
    /// What each of its slots points to.
    places: Vec<Place>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// What this slot of the entry point's own `args` points to.
    Slot(usize),
    Cell(Cell),
    Column(usize),
    /// A later place in that column.
    Neighbour(usize),
    /// The numbers from 0 up to `BLOCK`.
    Offsets,
}

impl Schedule {
    pub fn kernels_mut(&mut self) -> Vec<&mut Kernel> {
        let mut kernels = Vec::new();
        for step in &mut self.steps {
            match step {
                Step::Once(kernel) | Step::Map(kernel) => kernels.push(kernel),
                Step::Deliver(..) => {}
                Step::Pass(pass) => {
                    let Pass { terms, pad, combine, .. } = &mut **pass;
                    kernels.extend([terms, pad, combine]);
                }
            }
        }
        kernels
    }
}

fn bytes(ty: Type) -> u32 {
    ty.bits().div_ceil(8)
}
