// Inside the loop, V8 would build the constant again on each trip.
func.func @f(%x: f32) -> f32 {
  %factor = arith.constant 1.5 : f32
  %y = arith.mulf %x, %factor : f32
  return %y : f32
}
// run: @f(3) == 4.5
// test: asm wasm
// check: (export "f_map")
// not: loop
// check: v128.const f32x4 1.5 1.5 1.5 1.5
// not: v128.const
// check: f32x4.mul
