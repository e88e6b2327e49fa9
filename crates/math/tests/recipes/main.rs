//! Every variant of every real recipe, run by the interpreter.

mod accuracy;
mod bounds;
mod flags;
mod functions;
mod inputs;
mod powers;
mod variant;
