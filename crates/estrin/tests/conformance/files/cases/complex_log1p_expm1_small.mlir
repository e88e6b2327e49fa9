// The fault: log1p and expm1 add or subtract 1 in working precision and lose the real part for
// small arguments.
func.func @f(%z: complex<f32>) -> (complex<f32>, complex<f32>) {
  %l = complex.log1p %z : complex<f32>
  %e = complex.expm1 %z : complex<f32>
  return %l, %e : complex<f32>, complex<f32>
}
// run: @f((3e-06, 0.0)) == (2.9999956e-06, 0.0), (3.0000047e-06, 0.0) ulp 4
// run: @f((2e-09, -5e-09)) == (2e-09, -5e-09), (2e-09, -5e-09) ulp 4
// run: @f((0.0, 0.0004)) == (7.999999e-08, 0.00039999996), (-7.999999e-08, 0.0004) ulp 4
// run: @f((-0.0051, 0.1)) == (-8.7002605e-05, 0.10017617), (-0.010057438, 0.09932557) ulp 4
// run: @f((-19.0, 2.0)) == (2.8965068, 3.0309355), (-1.0, 5.0946083e-09) ulp 4
