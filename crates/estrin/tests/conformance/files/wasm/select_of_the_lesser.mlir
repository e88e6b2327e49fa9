// The second operand wins a tie, and against a NaN.
func.func @f(%x: f32, %y: f32) -> (f32, f32) {
  %is_less = arith.cmpf olt, %x, %y : f32
  %lesser = arith.select %is_less, %x, %y : f32
  %is_greater = arith.cmpf ogt, %x, %y : f32
  %greater = arith.select %is_greater, %x, %y : f32
  return %lesser, %greater : f32, f32
}
// run: @f(1, 2) == 1, 2
// run: @f(-0.0, 0.0) == 0.0, 0.0
// run: @f(nan, 2) == 2, 2
// run: @f(1, nan) == nan, nan
// test: asm wasm
// check: (export "f_map")
// unordered: f32x4.pmin
// unordered: f32x4.pmax
