// The fault: the magnitude overflows or underflows through squaring, comes out negative, or lets a
// NaN hide an infinite part.
func.func @f(%z: complex<f64>) -> f64 {
  %r = complex.abs %z : complex<f64>
  return %r : f64
}
// run: @f((3e-200, -4e-200)) == 5e-200 ulp 4
// run: @f((-5e+250, 1.2e+251)) == 1.2999999999999998e+251 ulp 4
// run: @f((1e+308, 1e+308)) == 1.4142135623730951e+308 ulp 4
// run: @f((3e-320, 4e-320)) == 5e-320 ulp 4
// run: @f((-7.0, 0.0)) == 7.0
// run: @f((-0.0, -0.0)) == 0.0
// run: @f((2.0, -inf)) == inf
// run: @f((-inf, nan)) == inf
// run: @f((nan, inf)) == inf
// run: @f((inf, inf)) == inf
