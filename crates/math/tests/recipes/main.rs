//! Every variant of every real recipe, run by the interpreter.

mod accuracy;
mod angles;
mod bounds;
mod circular;
mod correct;
mod flags;
mod inputs;
mod logarithms;
mod powers;
mod variant;
