func.func @f(%x: f64) -> (f64, f64, f64, f64, f64) {
  %up = math.ceil %x : f64
  %down = math.floor %x : f64
  %away = math.round %x : f64
  %even = math.roundeven %x : f64
  %in = math.trunc %x : f64
  return %up, %down, %away, %even, %in : f64, f64, f64, f64, f64
}
// run: @f(-2.5) == -2.0, -3.0, -3.0, -2.0, -2.0
// test: asm x86-64-v3
// unordered: $(=vroundsd)
// unordered: $(=vroundpd)
// test: asm x86-64-v4
// unordered: $(=vrndscalepd)
// test: asm arm64
// unordered: $(=frintp d)
// unordered: $(=frintp v)
// unordered: $(=frintm d)
// unordered: $(=frintm v)
// unordered: $(=frinta d)
// unordered: $(=frinta v)
// unordered: $(=frintn d)
// unordered: $(=frintn v)
// unordered: $(=frintz d)
// unordered: $(=frintz v)
// test: asm loong64
// unordered: $(=frint.d)
