// Huge quotients take the cold loop, here beside elements that do not.
func.func @f(%x: f64, %y: f64) -> f64 {
  %r = arith.remf %x, %y : f64
  return %r : f64
}
// run: @f(-7.5, 2) == -1.5
// run: @f(0x1p1023, 3) == 2
// run: @f(-6, 3) == -0.0
// run: @f(0x1p1000, 0x3p-1074) == 0x1p-1074
// run: @f(1, inf) == 1
// run: @f(inf, 1) == nan
// run: @f(1, 0) == nan
