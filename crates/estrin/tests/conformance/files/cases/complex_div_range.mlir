// The fault: division overflows or underflows in an intermediate step although both parts of the
// quotient are representable.
func.func @f(%a: complex<f64>, %b: complex<f64>) -> complex<f64> {
  %r = complex.div %a, %b : complex<f64>
  return %r : complex<f64>
}
// run: @f((1.5e+308, 1.1e+308), (4.0, 4.0)) == (3.25e+307, -5.0000000000000006e+306) ulp 4
// run: @f((3.0, 1.0), (2e+200, -5e+200)) == (3.448275862068964e-202, 5.862068965517241e-201) ulp 4
// run: @f((3.0, 1.0), (2e-200, -5e-200)) == (3.4482758620689654e+198, 5.862068965517242e+199) ulp 4
// run: @f((6e+300, 2e+300), (1.2e+308, 1.6e+308)) == (2.6e-08, -1.8000000000000002e-08) ulp 4
// run: @f((7.0, -2.0), (1.0, 3.0)) == (0.1, -2.3) ulp 4
