//! From the nodes that are needed to the kernel that computes them.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::costs::costs;
use super::lazy::node_of;
use super::memo::memo;
use super::node::{Node, as_node, is_uniform, leaves};
use super::run::{Run, RunMethods, USUAL_KERNELS};
use super::structure::Structure;
use super::{Object, address, invoke};
use crate::arrays::{self, plain_array};
use crate::plan::Plan;

pub type Nodes<'py> = SmallVec<[Bound<'py, Node>; 4]>;

/// Gives each node an array, in one kernel.
pub fn compute<'py>(
    run: &Bound<'py, Run>,
    nodes: impl IntoIterator<Item = Bound<'py, Node>>,
) -> PyResult<()> {
    let (mut wanted, mut seen) = (Nodes::new(), FxHashSet::default());
    for node in nodes {
        if node.borrow().array.is_none() && seen.insert(address(&node)) {
            wanted.push(node);
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    add_what_is_worth_storing(run, &mut wanted, seen)?;
    let results = launch(run, &wanted, None)?;
    match results.cast_exact::<PyTuple>() {
        Ok(results) => wanted.iter().zip(results).try_for_each(|(node, it)| hold(node, it)),
        Err(_) => hold(&wanted[0], results),
    }
}

fn hold(node: &Bound<Node>, result: Object) -> PyResult<()> {
    Node::hold(node, arrays::from_result(result)?);
    Ok(())
}

/// The costly steps towards `wanted` that another kernel may need. `seen` has those wanted.
fn add_what_is_worth_storing<'py>(
    run: &Bound<'py, Run>,
    wanted: &mut Nodes<'py>,
    mut seen: FxHashSet<u64>,
) -> PyResult<()> {
    let py = run.py();
    let held = run.live()?.into_iter().map(|array| address(&node_of(&array)));
    let held: FxHashSet<u64> = held.filter(|it| !seen.contains(it)).collect();
    if held.is_empty() {
        return Ok(());
    }
    let operands = |node: &Node| -> Nodes<'py> {
        node.operands.iter().filter_map(|it| as_node(it.bind(py))).cloned().collect()
    };
    let least = costs(py)?.worth_storing;
    let mut pending: Vec<_> = wanted.iter().flat_map(|it| operands(&it.borrow())).collect();
    while let Some(this) = pending.pop() {
        if !seen.insert(address(&this)) {
            continue;
        }
        let node = this.borrow();
        let least = least * node.size as f64;
        // If a variable holds it, unless it outgrows its leaves. And any reduction to a few numbers.
        let may_store = || match held.contains(&address(&this)) {
            true => leaves(this.clone()).iter().any(|it| it.borrow().size >= node.size),
            false => node.cost > 16.0 * least && node.op.as_ref().is_some_and(|op| op.is_array_op),
        };
        let is_stored = node.work > least && may_store();
        if is_stored {
            wanted.push(this.clone());
        }
        // The values that a mask tests are likely to be used under it.
        if !is_stored || node.dtype.bind(py).kind() == b'b' {
            pending.extend(operands(&node));
        }
    }
    Ok(())
}

/// Gives the result, or a tuple of several. A single one may go to `out`.
pub fn launch<'py>(
    run: &Bound<'py, Run>,
    results: &[Bound<'py, Node>],
    out: Option<Object<'py>>,
) -> PyResult<Object<'py>> {
    let py = run.py();
    if run.borrow().is_strict {
        invoke(&run.getattr("before_launch")?, (results, out.is_some()))?;
    }
    let mut structure = Structure::of(results)?;
    structure.key.push(run.borrow().settings_number);
    let new_list = || Ok(PyList::empty(py).into_any());
    let plans = memo!(py, "PLANS").get_or_insert(py, &structure.key, new_list)?;
    let structure = Bound::new(py, structure)?;
    let (plan, arrays) = match run_directly(&plans, structure.get(), out.as_slice())? {
        Some(done) => done,
        None => {
            let settings = run.borrow().settings.clone_ref(py);
            let arguments = (&structure, &plans, settings, out);
            invoke(python!(py, "estrin._nodes", "plan_and_run"), arguments)?.extract()?
        }
    };
    account(run, structure.get(), &plan, results)?;
    if run.borrow().notes.is_some() {
        invoke(&run.getattr(intern!(py, "note_kernel"))?, (structure, plan, results))?;
    }
    Ok(arrays)
}

/// Gives the plan too, unless it is one for which Python must be asked.
fn run_directly<'py>(
    plans: &Object<'py>,
    structure: &Structure,
    out: &[Object<'py>],
) -> PyResult<Option<(Object<'py>, Object<'py>)>> {
    let py = plans.py();
    for candidate in plans.cast_exact::<PyList>()? {
        if !candidate.getattr(intern!(py, "is_direct"))?.is_truthy()? {
            break;
        }
        let plan = candidate.cast::<Plan>()?.get();
        let mut slots = structure.leaves.iter().map(|it| it.bind(py).clone()).collect();
        if plan.advance(py, &mut slots)? {
            let arrays = plan.compiled.get().call(py, &plan.operands(&slots), out)?;
            return Ok(arrays.map(|arrays| (candidate.clone(), arrays)));
        }
    }
    Ok(None)
}

/// Adds what the kernel has saved to the run's account.
fn account(
    run: &Bound<Run>,
    structure: &Structure,
    plan: &Object,
    results: &[Bound<Node>],
) -> PyResult<()> {
    let (py, costs) = (run.py(), costs(run.py())?);
    let read = structure.leaves.iter().filter_map(|it| plain_array(it.bind(py)));
    let read = read.filter(|it| !is_uniform(it)).map(|it| it.len());
    let accessed: usize = results.iter().map(|it| it.borrow().size).chain(read).sum();
    let mut saving = -costs.launch - costs.access * accessed as f64;
    let mut credit = 0.0;
    for node in &structure.nodes {
        let mut node = node.borrow_mut(py);
        credit += std::mem::take(&mut node.credit);
        saving -= node.cost + costs.node;
    }
    let mut run = run.borrow_mut();
    if !run.plans.iter().any(|it| it.is(plan)) {
        run.plans.push(plan.clone().unbind());
        if run.plans.len() > USUAL_KERNELS {
            saving -= costs.compilation;
            run.may_fuse = None;
        }
    }
    run.held.clear();
    run.saving += credit + saving;
    run.credit += credit;
    run.kernels += 1;
    Ok(())
}
