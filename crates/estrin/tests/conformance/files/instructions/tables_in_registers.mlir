// With AVX-512, the fast logarithm and the root in an inverse sine leave the divider alone.
// options: --accuracy=fast
// run: @f(0.75) == -0.2876820724517809, 0.848062078981481 ulp 4
// run: @f(1.0) == 0.0, 1.5707963267948966
// run: @f(0x1p-1074) == -744.4400719213812, 0x1p-1074 ulp 4
// run: @f(-2.0) == nan, nan
// test: asm x86-64-v4
// not: vdivpd
// check: vpermi2pd
// not: vdivpd
// test: asm x86-64-v4
// not: vsqrtpd
// check: vrsqrt14pd
// not: vsqrtpd
func.func @f(%x: f64) -> (f64, f64) {
  %log = math.log %x : f64
  %asin = math.asin %x : f64
  return %log, %asin : f64, f64
}
