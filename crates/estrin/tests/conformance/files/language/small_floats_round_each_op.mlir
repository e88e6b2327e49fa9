// Kept in f32, the sum would survive until the subtraction.
func.func @f(%x: f16, %y: f16) -> f16 {
  %sum = arith.addf %x, %y : f16
  %r = arith.subf %sum, %x : f16
  return %r : f16
}
// run: @f(2048, 0.75) == 0
// run: @f(2048, 1.25) == 2
// run: @f(65504, 32) == inf
// run: @f(0x1p-24, -0x3p-24) == -0x3p-24
