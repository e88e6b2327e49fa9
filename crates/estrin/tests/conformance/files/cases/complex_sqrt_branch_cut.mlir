// The fault: the square root ignores the sign of a zero imaginary part on the branch cut, or mis-
// scales very large arguments.
func.func @f(%z: complex<f64>) -> complex<f64> {
  %r = complex.sqrt %z : complex<f64>
  return %r : complex<f64>
}
// run: @f((-9.0, -0.0)) == (0.0, -3.0) ulp 4
// run: @f((-9.0, 0.0)) == (0.0, 3.0) ulp 4
// run: @f((-6e+60, 0.0)) == (0.0, 2.449489742783178e+30) ulp 4
// run: @f((-4.0, 1e-12)) == (2.5e-13, 2.0) ulp 4
// run: @f((1.5e+308, -1.5e+308)) == (1.345607733249115e+154, -5.5736897274590134e+153) ulp 4
// run: @f((0.0, -0.0)) == (0.0, -0.0)
// run: @f((-inf, -3.0)) == (0.0, -inf)
// run: @f((inf, -3.0)) == (inf, -0.0)
// run: @f((nan, inf)) == (inf, inf)
