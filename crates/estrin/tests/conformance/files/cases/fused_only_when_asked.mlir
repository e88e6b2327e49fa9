// The fault: a separate multiply and add are fused on some targets with no contract flag, or an
// emulated fma rounds twice or gets the sign of zero wrong.
func.func @f(%a: f64, %b: f64, %c: f64) -> (f64, f64) {
  %p = arith.mulf %a, %b : f64
  %apart = arith.addf %p, %c : f64
  %fused = math.fma %a, %b, %c : f64
  return %apart, %fused : f64, f64
}
// run: @f(0.2, 5.0, -1.0) == 0.0, 5.551115123125783e-17
// run: @f(1e+200, 1.5e+108, -1.7e+308) == -2.0000000000000012e+307, -2.0000000000000007e+307
// run: @f(1e+200, 2e+108, -1.7e+308) == inf, 3.000000000000001e+307
// run: @f(-3.0, 2.0, 6.0) == 0.0, 0.0
// run: @f(-1e-200, 1e-200, 0.0) == 0.0, -0.0
