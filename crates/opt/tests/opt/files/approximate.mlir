// Rare cases are selects, and no internal op is left.
// run: math-approximate
// ulps: 1
func.func @f(%x: f32, %y: f64, %h: f16) -> (f32, f64, f16) {
  %a = math.exp %x : f32
  %b = math.sin %y : f64
  %c = math.log %h : f16
  return %a, %b, %c : f32, f64, f16
}
// not: math.exp
// not: math.sin
// not: math.log
// not: estrin.
// not: scf.
// check: return
// -----
// run: test-math-polynomial-approximation
// ulps: 3.5
func.func @f(%x: vector<2x[4]xf32>) -> vector<2x[4]xf32> {
  %a = math.tanh %x : vector<2x[4]xf32>
  return %a : vector<2x[4]xf32>
}
// not: math.tanh
// check: return
// -----
// A constant of unknown size is a splat. None can be made without a rank.
// run: math-approximate accuracy=fast
func.func @g(%x: tensor<4x?xf32>, %y: tensor<*xf32>) -> (tensor<4x?xf32>, tensor<*xf32>) {
  %a = math.exp %x : tensor<4x?xf32>
  %b = math.exp %y : tensor<*xf32>
  return %a, %b : tensor<4x?xf32>, tensor<*xf32>
}
// check: tensor.dim %arg0, %c1
// check: tensor.splat
// check: math.exp %arg1
// -----
// run: test-math-polynomial-approximation enable-avx2
func.func @g(%x: vector<2x16xf32>, %y: vector<5xf32>) -> (vector<2x16xf32>, vector<5xf32>) {
  %a = math.rsqrt %x : vector<2x16xf32>
  %b = math.rsqrt %y : vector<5xf32>
  return %a, %b : vector<2x16xf32>, vector<5xf32>
}
// check: vector.shape_cast %arg0 : vector<2x16xf32> to vector<4x8xf32>
// check: [3] : vector<8xf32> from vector<4x8xf32>
// nextln: "x86vector.avx.rsqrt"
// not: x86vector
// not: math.rsqrt
// -----
// Only the functions that are named go, and `sincos` is one of its own.
// run: math-approximate ops=exp,math.sin
func.func @g(%x: f32) -> (f32, f32, f32, f32) {
  %a = math.exp %x : f32
  %b = math.sin %x : f32
  %c = math.exp2 %x : f32
  %d, %e = math.sincos %x : f32
  return %a, %b, %c, %d : f32, f32, f32, f32
}
// regex: SPACE=\s
// not: math.exp$SPACE
// not: math.sin$SPACE
// check: math.exp2 %arg0
// nextln: math.sincos %arg0
// -----
// run: math-approximate ops=sqrt
// refused: `--math-approximate` does not offer `ops=sqrt`
// -----
// run: math-approximate fma=false
// ulps: 1
func.func @f(%x: f32, %y: f64) -> (f32, f64) {
  %a = math.log %x : f32
  %b = math.cos %y : f64
  return %a, %b : f32, f64
}
// not: math.fma
// not: math.log
// not: math.cos
// check: return
