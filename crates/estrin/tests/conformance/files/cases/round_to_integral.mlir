// The fault: rounding done by adding one half or by passing through an integer fails just below a
// half, for large values, and for negative zero.
func.func @f(%x: f64) -> (f64, f64, f64, f64, f64) {
  %r = math.round %x : f64
  %e = math.roundeven %x : f64
  %t = math.trunc %x : f64
  %c = math.ceil %x : f64
  %f = math.floor %x : f64
  return %r, %e, %t, %c, %f : f64, f64, f64, f64, f64
}
// run: @f(0.49999999999999994) == 0.0, 0.0, 0.0, 1.0, 0.0
// run: @f(-0.3) == -0.0, -0.0, -0.0, -0.0, -1.0
// run: @f(-0.0) == -0.0, -0.0, -0.0, -0.0, -0.0
// run: @f(6.5) == 7.0, 6.0, 6.0, 7.0, 6.0
// run: @f(-7.5) == -8.0, -8.0, -7.0, -7.0, -8.0
// run: @f(4503599627370499.0) == 4503599627370499.0, 4503599627370499.0, 4503599627370499.0, 4503599627370499.0, 4503599627370499.0
// run: @f(3e+19) == 3e+19, 3e+19, 3e+19, 3e+19, 3e+19
// run: @f(-1e+300) == -1e+300, -1e+300, -1e+300, -1e+300, -1e+300
// run: @f(inf) == inf, inf, inf, inf, inf
// run: @f(nan) == nan, nan, nan, nan, nan
