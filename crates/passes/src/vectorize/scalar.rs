//! `NAME`: the function itself, with a signature that C can call.

use estrin_ir::{Features, Function, Type, Values};

use super::arrays::Arrays;
use super::emit::Emitter;
use super::memory::store_element;
use super::widen;

/// The entry point has at most one result: any others are stored through trailing pointers.
pub fn scalar_entry(legal: &Function, features: &Features) -> Function {
    let returns = matches!(legal.signature.outputs[..], [only] if !only.is_complex());
    let mut signature = legal.signature.clone();
    let pointer_count = if returns { 0 } else { std::mem::take(&mut signature.outputs).len() };
    signature.inputs.extend(vec![features.pointer; pointer_count]);

    let mut types: Vec<Type> = legal.arguments().iter().map(|&value| legal.ir.ty(value)).collect();
    types.extend(vec![features.pointer; pointer_count]);
    let mut out = Emitter::new(legal.name.clone(), signature, &types, features);
    let arguments = out.arguments();
    let (scalars, pointers) = arguments.split_at(legal.arguments().len());

    let results = widen::on_scalars(&mut out, legal, scalars);
    if returns {
        return out.finish(&results);
    }
    let mut results = results.into_iter();
    for (array, &pointer) in Arrays::of(legal).outputs().iter().zip(pointers) {
        let pieces: Values = results.by_ref().take(array.pieces.len()).collect();
        store_element(&mut out, array, pointer, &pieces);
    }
    out.finish(&[])
}
