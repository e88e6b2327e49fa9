// The fault: atan2 built from a quotient and ordinary comparisons gives NaN or the wrong quadrant
// for zeros and infinities.
func.func @f(%y: f32, %x: f32) -> f32 {
  %r = math.atan2 %y, %x : f32
  return %r : f32
}
// run: @f(0.0, 0.0) == 0.0
// run: @f(-0.0, 0.0) == -0.0
// run: @f(0.0, -0.0) == 3.1415927 ulp 1
// run: @f(-0.0, -0.0) == -3.1415927 ulp 1
// run: @f(-0.0, -6.5) == -3.1415927 ulp 1
// run: @f(-0.0, 6.5) == -0.0
// run: @f(inf, inf) == 0.7853982 ulp 1
// run: @f(-inf, -inf) == -2.3561945 ulp 1
// run: @f(inf, -0.0) == 1.5707964 ulp 1
// run: @f(nan, 0.0) == nan
// run: @f(-2.0, -7.0) == -2.863293 ulp 1
