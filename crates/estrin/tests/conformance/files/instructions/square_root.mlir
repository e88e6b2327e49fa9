func.func @f(%x: f32, %y: f64) -> (f32, f64) {
  %narrow = math.sqrt %x : f32
  %wide = math.sqrt %y : f64
  return %narrow, %wide : f32, f64
}
// run: @f(2.25, 0x1p-1074) == 1.5, 0x1p-537
// test: asm x86-64-v2
// unordered: $(=sqrtss)
// unordered: $(=sqrtsd)
// unordered: $(=sqrtps)
// unordered: $(=sqrtpd)
// test: asm arm64
// unordered: $(=fsqrt s)
// unordered: $(=fsqrt d)
// unordered: $(=fsqrt v)
// test: asm riscv64
// unordered: $(=fsqrt.s)
// unordered: $(=fsqrt.d)
// test: asm loong64
// unordered: $(=fsqrt.s)
// unordered: $(=fsqrt.d)
// test: asm mips
// unordered: $(=sqrt.s)
// unordered: $(=sqrt.d)
// test: asm mips64
// unordered: $(=sqrt.s)
// unordered: $(=sqrt.d)
