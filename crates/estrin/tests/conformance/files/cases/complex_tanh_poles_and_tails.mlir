// The fault: tanh cancels in its denominator near a pole, or divides infinity by infinity when the
// real part is large.
func.func @f(%z: complex<f32>) -> complex<f32> {
  %r = complex.tanh %z : complex<f32>
  return %r : complex<f32>
}
// run: @f((0.0002, 1.5707)) == (4059.32, 1954.1038) ulp 4
// run: @f((-3e-06, 4.712389)) == (-333328.06, -1324.9657) ulp 4
// run: @f((0.01, 1.56)) == (46.179504, 49.84997) ulp 4
// run: @f((30.0, 0.6)) == (1.0, 1.632282e-26) ulp 4
// run: @f((-400.0, 2.0)) == (-1.0, -0.0) ulp 4
// run: @f((0.5, 3e+38)) == (1.1610785, -0.83724) ulp 4
// run: @f((inf, 0.5)) == (1.0, 0.0)
