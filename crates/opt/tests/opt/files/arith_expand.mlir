// run: arith-expand
func.func @f(%m: i8, %n: i8, %x: f16, %y: f16) -> (i8, i8, i8, i8, f16, f16) {
  %a = arith.ceildivsi %m, %n : i8
  %b = arith.ceildivui %m, %n : i8
  %c = arith.floordivsi %m, %n : i8
  %d = arith.maxui %m, %n : i8
  %e = arith.maximumf %x, %y : f16
  %f = arith.minnumf %x, %y : f16
  return %a, %b, %c, %d, %e, %f : i8, i8, i8, i8, f16, f16
}
// not: arith.ceildivsi
// not: arith.floordivsi
// not: arith.maximumf
// check: return
// -----
// run: arith-expand
func.func @g(%m: vector<2xi128>, %n: vector<2xi128>) -> vector<2xi128> {
  %a = arith.floordivsi %m, %n : vector<2xi128>
  return %a : vector<2xi128>
}
// check: arith.constant dense<1> : vector<2xi128>
// check: arith.divsi
// -----
// run: arith-expand include-bf16
func.func @f(%x: f32, %h: bf16) -> (bf16, f32) {
  %a = arith.truncf %x : f32 to bf16
  %b = arith.extf %h : bf16 to f32
  return %a, %b : bf16, f32
}
// not: arith.truncf
// not: arith.extf
// check: return
// -----
// Ties go to the even code, and the ends saturate.
// run: arith-expand include-f4e2m1
// run: inline
func.func private @there_and_back(%x: vector<9xf32>) -> vector<9xf32> {
  %a = arith.truncf %x : vector<9xf32> to vector<9xf4E2M1FN>
  %b = arith.extf %a : vector<9xf4E2M1FN> to vector<9xf32>
  return %b : vector<9xf32>
}
func.func @g() -> vector<9xf32> {
  %x = arith.constant dense<[-0.25, 0.26, 0.75, 1.25, -1.6, 2.5, 3.5, 5.0, 99.0]> : vector<9xf32>
  %r = call @there_and_back(%x) : (vector<9xf32>) -> vector<9xf32>
  return %r : vector<9xf32>
}
// check: dense<[-0.000000e+00, 5.000000e-01, 1.000000e+00, 1.000000e+00, -1.500000e+00, 2.000000e+00, 4.000000e+00, 4.000000e+00, 6.000000e+00]>
// -----
// The scale keeps its exponent alone, down to 2^-127.
// run: arith-expand include-f4e2m1 include-f8e8m0
// run: inline
func.func private @scaled(%bits: vector<2xi4>, %scale: vector<2xf32>) -> vector<2xf32> {
  %x = arith.bitcast %bits : vector<2xi4> to vector<2xf4E2M1FN>
  %r = arith.scaling_extf %x, %scale : vector<2xf4E2M1FN>, vector<2xf32> to vector<2xf32>
  return %r : vector<2xf32>
}
func.func @g() -> vector<2xf32> {
  %bits = arith.constant dense<[3, 4]> : vector<2xi4>
  %scale = arith.constant dense<[7.9, 0.0]> : vector<2xf32>
  %r = call @scaled(%bits, %scale) : (vector<2xi4>, vector<2xf32>) -> vector<2xf32>
  return %r : vector<2xf32>
}
// check: dense<[6.000000e+00, 1.17549435E-38]>
// -----
// run: arith-expand
func.func @g(%x: f16, %scale: f16) -> f6E3M2FN {
  %r = arith.scaling_truncf %x, %scale upward fastmath<nnan> : f16, f16 to f6E3M2FN
  return %r : f6E3M2FN
}
// check: arith.divf %arg0, %1 fastmath<nnan>
// nextln: arith.truncf %2 upward fastmath<nnan>
// -----
// run: arith-expand
// refused: a scale of `f8E5M2` cannot be applied in `f32`
func.func @g(%x: f4E2M1FN, %scale: f8E5M2) -> f32 {
  %r = arith.scaling_extf %x, %scale : f4E2M1FN, f8E5M2 to f32
  return %r : f32
}
