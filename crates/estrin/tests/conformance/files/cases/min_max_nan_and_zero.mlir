// The fault: minimumf, maximumf, minnumf and compare-then-select are mapped to one another although
// they differ on NaN and on zeros of opposite sign.
func.func @f(%a: f32, %b: f32) -> (f32, f32, f32, f32) {
  %lo = arith.minimumf %a, %b : f32
  %hi = arith.maximumf %a, %b : f32
  %num = arith.minnumf %a, %b : f32
  %mag = math.absf %num : f32
  %less = arith.cmpf olt, %a, %b : f32
  %pick = arith.select %less, %a, %b : f32
  return %lo, %hi, %mag, %pick : f32, f32, f32, f32
}
// run: @f(nan, 2.5) == nan, nan, 2.5, 2.5
// run: @f(2.5, nan) == nan, nan, 2.5, nan
// run: @f(-0.0, 0.0) == -0.0, 0.0, 0.0, 0.0
// run: @f(0.0, -0.0) == -0.0, 0.0, 0.0, -0.0
// run: @f(-inf, 4.0) == -inf, 4.0, inf, -inf
