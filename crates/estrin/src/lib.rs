//! A compiler for floating-point math: formulas and MLIR to fused SIMD kernels.
