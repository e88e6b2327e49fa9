// run: math-uplift-to-fma
func.func @g(%x: f16, %y: f16) -> (f16, f16) {
  %p = arith.mulf %x, %y fastmath<fast> : f16
  %a = arith.addf %y, %p fastmath<contract> : f16
  %b = arith.addf %y, %p : f16
  return %a, %b : f16, f16
}
// check: math.fma %arg0, %arg1, %arg1 fastmath<contract>
// nextln: arith.addf
// -----
// The shared op takes the place of the first. Different flags do not share.
// run: math-sincos-fusion
func.func @g(%x: f32) {
  %c = math.cos %x : f32
  "other.use"(%c) : (f32) -> ()
  %s = math.sin %x : f32
  %t = math.sin %x fastmath<afn> : f32
  "other.use"(%s, %t) : (f32, f32) -> ()
  return
}
// check: math.sincos
// nextln: "other.use"(%cos)
// nextln: math.sin %arg0 fastmath<afn>
// -----
// run: math-extend-to-supported-types extra-types=bf16 target-type=f64
func.func @g(%x: vector<2xf16>, %n: vector<2xi8>, %h: bf16) -> (vector<2xf16>, bf16) {
  %a = math.fpowi %x, %n : vector<2xf16>, vector<2xi8>
  %b = math.fma %a, %x, %x : vector<2xf16>
  %c = math.sin %h : bf16
  return %b, %c : vector<2xf16>, bf16
}
// check: arith.extf %arg0 : vector<2xf16> to vector<2xf64>
// nextln: math.fpowi %0, %arg1
// nextln: arith.truncf %1 : vector<2xf64> to vector<2xf16>
// nextln: math.fma
// nextln: math.sin %arg2 : bf16
// -----
// A cube in two roundings needs `afn`.
// run: test-math-algebraic-simplification
func.func @f(%x: f32) -> (f32, f32, f32) {
  %half = arith.constant 0.5 : f32
  %three = arith.constant 3.0 : f32
  %n = arith.constant -5 : i32
  %a = math.powf %x, %half : f32
  %b = math.powf %x, %three : f32
  %c = math.fpowi %x, %n : f32, i32
  return %a, %b, %c : f32, f32, f32
}
// check: math.sqrt
// nextln: math.powf
// not: math.fpowi
