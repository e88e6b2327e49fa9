// The fault: range reduction with too few bits of pi makes sin and cos meaningless for large
// arguments and inexact near their zeros.
func.func @f(%x: f32) -> (f32, f32) {
  %s = math.sin %x : f32
  %c = math.cos %x : f32
  return %s, %c : f32, f32
}
// run: @f(3.1415927) == -8.742278e-08, -1.0 ulp 1
// run: @f(355.0) == -3.0144354e-05, -1.0 ulp 1
// run: @f(52174.0) == -1.0, 5.507509e-06 ulp 1
// run: @f(-31000000.0) == -0.9960497, 0.08879778 ulp 1
// run: @f(6000000000.0) == -0.31720412, -0.9483573 ulp 1
// run: @f(1e+22) == -0.7340815, 0.67906135 ulp 1
// run: @f(3.4028235e+38) == -0.5218765, 0.853021 ulp 1
// run: @f(-0.0) == -0.0, 1.0
// run: @f(inf) == nan, nan
