// Constants take the type that holds them, and tensors become flat.
// run: convert-arith-to-spirv
func.func @g() {
  %a = arith.constant -2 : i16
  %b = arith.constant 0.1 : f16
  %c = arith.constant 4294967295 : index
  %d = arith.constant dense<[2, -3]> : vector<2xi8>
  %e = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xbf16>
  %f = arith.constant dense<true> : tensor<1xi1>
  %g = arith.constant 1.0 : f8E4M3
  return
}
// check: %cst-2_i32 = spirv.Constant -2 : i32
// nextln: %cst_f32 = spirv.Constant 0.0999755859 : f32
// nextln: spirv.Constant -1 : i32
// nextln: %cst_vec_2xi32 = spirv.Constant dense<[2, -3]> : vector<2xi32>
// nextln: 4.000000e+00]> : tensor<4xf32> : !spirv.array<4 x f32>
// nextln: %true = spirv.Constant true
// nextln: spirv.Constant 56 : i32
// nextln: return
// -----
// run: convert-arith-to-spirv
func.func @g() {
  %a = arith.constant dense_resource<two> : tensor<2x1xi16>
  return
}
{-# dialect_resources: {builtin: {two: "0x040000000100FEFF"}} #-}
// check: dense<[1, -2]> : tensor<2xi32> : !spirv.array<2 x i32>
// -----
// run: convert-arith-to-spirv
func.func @g() {
  %a = arith.constant dense_resource<two> : tensor<2x1xi16>
  return
}
{-# dialect_resources: {builtin: {two: "0x040000000100"}} #-}
// refused: cannot convert 'arith.constant' to SPIR-V: its elements must be dense, or all in a resource of this file
// -----
// run: convert-arith-to-spirv
func.func @g() {
  %a = arith.constant dense<[1, 4294967296]> : vector<2xindex>
  return
}
// refused: cannot convert 'arith.constant' to SPIR-V: 4294967296 does not fit in i32, which holds index
// -----
// run: convert-arith-to-spirv
func.func @g(%a: i64) {
  %b = arith.addi %a, %a : i64
  return
}
// refused: cannot convert 'arith.addi' to SPIR-V: i64 needs the capability Int64
// -----
// run: convert-arith-to-spirv emulate-lt-32-bit-scalar-types=false
func.func @g(%a: i8) {
  %b = arith.addi %a, %a : i8
  return
}
// refused: cannot convert 'arith.addi' to SPIR-V: i8 needs the capability Int8
// -----
// run: convert-arith-to-spirv emulate-unsupported-float-types=false
func.func @g() {
  %a = arith.constant 1.0 : f8E5M2
  return
}
// refused: cannot convert 'arith.constant' to SPIR-V: it has no type like f8E5M2
// -----
// run: convert-arith-to-spirv
func.func @g(%a: f8E5M2) {
  %b = arith.addf %a, %a : f8E5M2
  return
}
// refused: cannot convert 'arith.addf' to SPIR-V: it does not compute with f8E5M2
// -----
// The f32 that holds an f16 has other bits.
// run: convert-arith-to-spirv
func.func @g(%a: f16) {
  %b = arith.bitcast %a : f16 to i16
  return
}
// refused: cannot convert 'arith.bitcast' to SPIR-V: f16 needs the capability Float16
// -----
// run: convert-arith-to-spirv
func.func @g(%a: vector<8xf32>) {
  %b = arith.negf %a : vector<8xf32>
  return
}
// refused: cannot convert 'arith.negf' to SPIR-V: a vector of 8 needs the capability Vector16
// -----
// run: convert-arith-to-spirv
func.func @g(%a: tensor<2xf32>) {
  %b = arith.negf %a : tensor<2xf32>
  return
}
// refused: cannot convert 'arith.negf' to SPIR-V: a tensor becomes an array, and no instruction computes with those
// -----
// run: convert-arith-to-spirv
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Float16], []>, #spirv.resource_limits<>>} {
  func.func @g(%a: f32) {
    %b = arith.truncf %a to_nearest_away : f32 to f16
    return
  }
}
// refused: cannot convert 'arith.truncf' to SPIR-V: it never rounds ties away from zero
// -----
// run: convert-arith-to-spirv
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Float16], []>, #spirv.resource_limits<>>} {
  func.func @g(%a: f32) {
    %b = arith.truncf %a downward : f32 to f16
    %c = arith.truncf %a upward : f32 to f16
    return
  }
}
// check: spirv.FConvert %arg0 {fp_rounding_mode = #spirv.fp_rounding_mode<RTN>} : f32 to f16
// nextln: fp_rounding_mode<RTP>
// -----
// Casts stand only at the border, even between two passes.
// run: convert-arith-to-spirv
// run: convert-math-to-spirv
func.func @g(%a: f16) -> f16 {
  %b = arith.mulf %a, %a : f16
  %c = math.sqrt %b : f16
  %d = arith.addf %c, %a : f16
  return %d : f16
}
// check: %0 = builtin.unrealized_conversion_cast %arg0 : f16 to f32
// nextln: %1 = spirv.FMul %0, %0 : f32
// nextln: %2 = spirv.GL.Sqrt %1 : f32
// check: spirv.FAdd
// check: f32 to f16
// nextln: return
// -----
// run: convert-arith-to-spirv
func.func @g(%i: index, %b: i1, %n: i8) {
  %x = arith.index_cast %b : i1 to index
  %y = arith.index_castui %n : i8 to index
  %z = arith.index_cast %i : index to i1
  return
}
// check: spirv.Select %arg1, %cst-1_i32, %cst0_i32
// check: spirv.Constant 255
// check: spirv.Constant 1 : i32
// check: spirv.IEqual
// -----
// Each flag drops its own guard.
// run: convert-arith-to-spirv
func.func @g(%a: f32, %b: f32) {
  %c = arith.maximumf %a, %b fastmath<nnan> : f32
  %d = arith.minnumf %a, %b fastmath<nnan,nsz> : f32
  %e = arith.cmpf ord, %a, %b fastmath<nnan> : f32
  return
}
// not: IsNan
// check: spirv.FOrdEqual
// not: IsNan
// check: spirv.GL.FMax
// nextln: spirv.Select
// nextln: spirv.GL.FMin
// nextln: spirv.Constant true
// nextln: return
// -----
// What version 1.4 adds.
// run: convert-arith-to-spirv
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.4, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @g(%c: i1, %a: vector<2xi32>, %b: vector<2xi32>, %n: i8) {
    %d = arith.select %c, %a, %b : vector<2xi32>
    %e = arith.addi %a, %b overflow<nsw> : vector<2xi32>
    %f = arith.addi %n, %n overflow<nsw> : i8
    return
  }
}
// check: spirv.Select %arg0, %arg1, %arg2 : i1, vector<2xi32>
// nextln: spirv.IAdd %arg1, %arg2 {no_signed_wrap} : vector<2xi32>
// not: no_signed_wrap
// -----
// run: convert-arith-to-spirv
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @g(%c: i1, %a: vector<2xi32>, %b: vector<2xi32>, %n: i8) {
    %d = arith.select %c, %a, %b : vector<2xi32>
    %e = arith.addi %a, %b overflow<nsw> : vector<2xi32>
    %f = arith.addi %n, %n overflow<nsw> : i8
    return
  }
}
// check: spirv.CompositeConstruct %arg0, %arg0 : (i1, i1) -> vector<2xi1>
// not: no_signed_wrap
// -----
// The nearest target decides, and a capability brings those that it implies.
// run: convert-math-to-spirv
#long = #spirv.vce<v1.0, [Vector16], []>
func.func @g(%a: f32) {
  %b = math.sin %a : f32
  return
}
module attributes {spirv.target_env = #spirv.target_env<#long, #spirv.resource_limits<>>} {
  func.func @g(%a: vector<8xf32>) {
    %b = math.sin %a : vector<8xf32>
    return
  }
}
// check: spirv.GL.Sin
// check: spirv.CL.sin
// -----
// run: convert-math-to-spirv
module attributes {spirv.target_env = "vulkan"} {}
// refused: cannot read this op's 'spirv.target_env'
// -----
// An op that is left, even half way through its rule, leaves nothing else behind.
// run: convert-math-to-spirv
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader, Float64], []>, #spirv.resource_limits<>>} {
  func.func @g(%a: vector<1xf64>, %b: f32) {
    %c = math.log1p %a : vector<1xf64>
    %d = math.erf %b : f32
    %e = math.floor %a : vector<1xf64>
    return
  }
}
// check: func.func
// nextln: math.log1p
// nextln: math.erf
// nextln: %2 = builtin.unrealized_conversion_cast %arg0
// nextln: spirv.GL.Floor %2 : f64
// -----
// run: convert-complex-to-spirv
func.func @g(%a: f32, %b: f32) -> f32 {
  %z = complex.create %a, %b : complex<f32>
  %w = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %d = complex.sub %z, %w : complex<f32>
  %c = complex.conj %d : complex<f32>
  %e = complex.exp %c : complex<f32>
  %i = complex.im %e : complex<f32>
  return %i : f32
}
// check: %0 = spirv.CompositeConstruct %arg0, %arg1 : (f32, f32) -> vector<2xf32>
// nextln: spirv.Constant dense<[1.000000e+00, 2.000000e+00]> : vector<2xf32>
// nextln: %1 = spirv.FSub %0, %cst_vec_2xf32
// nextln: %2 = spirv.CompositeExtract %1[0 : i32]
// nextln: %3 = spirv.CompositeExtract %1[1 : i32]
// nextln: %4 = spirv.FNegate %3
// nextln: spirv.CompositeConstruct %2, %4
// check: complex.exp
// check: spirv.CompositeExtract %8[1 : i32] : vector<2xf32>
// -----
// Arrays and structs are read back, and so is the generic form.
// run: cse
func.func @g(%s: !spirv.struct<(f32 [0], !spirv.array<2 x vector<2xi32>, stride=8> [8])>) {
  %a = spirv.CompositeExtract %s[1 : i32] : !spirv.struct<(f32 [0], !spirv.array<2 x vector<2xi32>, stride=8> [8])>
  %b = spirv.CompositeExtract %a[0 : i32] : !spirv.array<2 x vector<2xi32>, stride=8>
  %c = "spirv.UMulExtended"(%b, %b) : (vector<2xi32>, vector<2xi32>) -> !spirv.struct<(vector<2xi32>, vector<2xi32>)>
  %d = spirv.Constant dense<1> : tensor<2xi32> : !spirv.array<2 x i32>
  return
}
// check: spirv.UMulExtended %1, %1 : !spirv.struct<(vector<2xi32>, vector<2xi32>)>
// nextln: %cst = spirv.Constant dense<1> : tensor<2xi32> : !spirv.array<2 x i32>
