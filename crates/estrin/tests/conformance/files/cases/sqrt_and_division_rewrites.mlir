// The fault: rewrites that hold for real numbers change a rounded result: sqrt of a square to abs,
// division by a root to rsqrt, division to an inexact or overflowing reciprocal.
func.func @f(%x: f64) -> (f64, f64, f64, f64) {
  %sq = arith.mulf %x, %x : f64
  %a = math.sqrt %sq : f64
  %five = arith.constant 5.0 : f64
  %root = math.sqrt %x : f64
  %b = arith.divf %five, %root : f64
  %k = arith.constant 49.0 : f64
  %c = arith.divf %x, %k : f64
  %tiny = arith.constant 0x0000100000000000 : f64
  %d = arith.divf %x, %tiny : f64
  return %a, %b, %c, %d : f64, f64, f64, f64
}
// run: @f(49.0) == 49.0, 0.7142857142857143, 1.0, inf
// run: @f(7.0) == 7.0, 1.889822365046136, 0.14285714285714285, inf
// run: @f(1e+200) == inf, 5e-100, 2.0408163265306123e+198, inf
// run: @f(3e-170) == 0.0, 2.8867513459481287e+85, 6.122448979591837e-172, 3.4515708189356467e+140
// run: @f(1e-20) == 1e-20, 50000000000.0, 2.0408163265306121e-22, 1.1505236063118821e+290
