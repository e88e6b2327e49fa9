// The fault: log(exp(z)) is folded to z although the angle must wrap, and log itself cancels near
// the unit circle or overflows for huge parts.
func.func @f(%z: complex<f32>, %w: complex<f32>) -> (complex<f32>, complex<f32>) {
  %e = complex.exp %z : complex<f32>
  %back = complex.log %e : complex<f32>
  %l = complex.log %w : complex<f32>
  return %back, %l : complex<f32>, complex<f32>
}
// run: @f((20.0, 4.0), (-2.0, -0.0)) == (20.0, -2.2831852), (0.6931472, -3.1415927) ulp 4
// run: @f((-18.0, -10.0), (-2.0, 0.0)) == (-18.0, 2.5663707), (0.6931472, 3.1415927) ulp 4
// run: @f((20.0, 2.5), (0.28, 0.9601)) == (20.0, 2.5), (9.599145e-05, 1.2870302) ulp 4
// run: @f((20.0, 2.5), (1.0, 0.0002)) == (20.0, 2.5), (1.9999998e-08, 0.0002) ulp 4
// run: @f((20.0, 2.5), (3e+38, -3e+38)) == (20.0, 2.5), (88.94342, -0.7853982) ulp 4
