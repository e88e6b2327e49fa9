// The fault: a subnormal argument is treated as zero or clamped to the smallest normal, so log,
// rsqrt and log1p are far off.
func.func @f(%x: f32, %h: bf16) -> (f32, f32, f32, bf16) {
  %l = math.log %x : f32
  %r = math.rsqrt %x : f32
  %p = math.log1p %x : f32
  %lh = math.log %h : bf16
  return %l, %r, %p, %lh : f32, f32, f32, bf16
}
// run: @f(1e-45, 9e-41) == -103.27893, 2.6713738e+22, 1e-45, -92.0 ulp 1
// run: @f(7e-42, 3e-39) == -94.76273, 3.7797836e+20, 7e-42, -88.5 ulp 1
// run: @f(9e-39, 1.1e-38) == -87.60359, 1.0540926e+19, 9e-39, -87.5 ulp 1
// run: @f(1.1754944e-38, 1.18e-38) == -87.33655, 9.223372e+18, 1.1754944e-38, -87.5 ulp 1
