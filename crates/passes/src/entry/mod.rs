//! The two entry points of a kernel, made from its legal scalar function.
//!
//! For SIMD code, `predicate` first makes all lanes take one path, `speculate` sets the cold code
//! aside, `schedule` orders the ops, `interleave` chooses how many lanes go together, and `widen`
//! then emits each op once for each register. Scalar code is the case in which no value varies,
//! after `sink` has turned its costly selects into branches.
//! `sweep` builds the loop over the arrays. See docs/vectorizer.md.

mod arrays;
mod captures;
mod demand;
mod emit;
mod interleave;
mod predicate;
mod pressure;
mod schedule;
mod sink;
mod speculate;
mod sweep;
mod varying;
mod widen;

use estrin_ir::{Features, Function, Signature, Type, Values};

pub use interleave::largest_batch;

use arrays::Arrays;
use emit::Emitter;
use widen::{Kernel, Widener};

/// `NAME`, with at most one result: any others are stored through trailing pointers.
pub fn scalar_entry(legal: &Function, features: &Features) -> Function {
    let legal = &*sink::with_branches(legal);
    let kernel = Kernel::scalar(legal);
    let returns = matches!(legal.signature.outputs[..], [only] if !only.is_complex());
    let mut signature = legal.signature.clone();
    let pointer_count = if returns { 0 } else { std::mem::take(&mut signature.outputs).len() };
    signature.inputs.extend(vec![features.pointer; pointer_count]);

    let mut types: Vec<Type> = legal.arguments().iter().map(|&value| legal.ir.ty(value)).collect();
    types.extend(vec![features.pointer; pointer_count]);
    let (mut out, arguments) = Emitter::new(legal.name.clone(), signature, &types, features);
    let (scalars, pointers) = arguments.split_at(legal.arguments().len());

    let results = Widener::apply_to_scalars(&kernel, &mut out, scalars);
    if returns {
        return out.finish(&results);
    }
    let mut results = results.into_iter();
    for (array, &pointer) in Arrays::of(legal).outputs().iter().zip(pointers) {
        let pieces: Values = results.by_ref().take(array.pieces.len()).collect();
        array.store_element(&mut out, pointer, &pieces);
    }
    out.finish(&[])
}

/// `NAME_map(args, n)`.
pub fn map_entry(legal: &Function, features: &Features) -> Function {
    let types = [features.pointer; 2];
    let signature = Signature { inputs: types.into(), outputs: Vec::new() };
    let name = format!("{}_map", legal.name);
    let (mut out, arguments) = Emitter::new(name, signature, &types, features);
    if legal.signature.outputs.is_empty() {
        return out.finish(&[]);
    }
    if features.vector_bits == 0 {
        let function = sink::with_branches(legal);
        sweep::by_elements(&Kernel::scalar(&function), &mut out, arguments[0], arguments[1]);
    } else {
        let mut whole = predicate::on_one_path(legal).into_owned();
        let mut hot = speculate::hot_path(&whole);
        schedule::schedule(hot.as_mut().unwrap_or(&mut whole));
        let kernel = Kernel::simd(&whole, hot.as_ref(), features);
        sweep::by_batches(&kernel, &mut out, arguments[0], arguments[1]);
    }
    out.finish(&[])
}
