// The fault: constant folding that reaches a NaN fails, or yields one that a target with the
// reversed quiet bit treats as signalling.
func.func @f() -> (f64, f32, i1, i1, f64) {
  %big = arith.constant 1.5e308 : f64
  %inf = arith.addf %big, %big : f64
  %nan = arith.subf %inf, %inf : f64
  %narrow = arith.truncf %nan : f64 to f32
  %ne = arith.cmpf une, %nan, %nan : f64
  %eq = arith.cmpf oeq, %narrow, %narrow : f32
  %k = arith.constant -2.5 : f64
  %m = arith.maxnumf %nan, %k : f64
  return %nan, %narrow, %ne, %eq, %m : f64, f32, i1, i1, f64
}
// run: @f() == nan, nan, true, false, -2.5
