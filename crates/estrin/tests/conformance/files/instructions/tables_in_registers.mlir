// With AVX-512, the logarithm of an f32 and the root in an inverse sine leave the divider alone.
// options: --accuracy=fast
// run: @f(0.75, 0.75) == -0.2876821, 0.848062078981481 ulp 4
// run: @f(1.0, 1.0) == 0.0, 1.5707963267948966
// run: @f(0x1p-149, 0x1p-1074) == -103.27893, 0x1p-1074 ulp 4
// run: @f(-2.0, -2.0) == nan, nan
// test: asm x86-64-v4
// not: vdivps
// check: vpermi2ps
// not: vdivps
// test: asm x86-64-v4
// unordered: $(=vgetexpps)
// unordered: $(=vgetmantps)
// test: asm x86-64-v4
// not: vsqrtpd
// check: vrsqrt14pd
// not: vsqrtpd
func.func @f(%x: f32, %y: f64) -> (f32, f64) {
  %log = math.log %x : f32
  %asin = math.asin %y : f64
  return %log, %asin : f32, f64
}
