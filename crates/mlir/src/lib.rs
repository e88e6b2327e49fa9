//! MLIR text in and out. Internal to estrin, with no stable API.
