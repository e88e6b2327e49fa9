func.func @f(%x: f64, %y: f64, %n: i64) -> (f64, f64, f64, f64, f64, f64, i64) {
  %size = math.absf %x : f64
  %signed = math.copysign %x, %y : f64
  %fused = math.fma %x, %y, %x : f64
  %least = arith.minimumf %x, %y : f64
  %most = arith.maximumf %x, %y : f64
  %number = arith.maxnumf %x, %y : f64
  %ones = arith.constant -1 : i64
  %not = arith.xori %n, %ones : i64
  return %size, %signed, %fused, %least, %most, %number, %not : f64, f64, f64, f64, f64, f64, i64
}
// run: @f(-2.0, 3.0, 5) == 2.0, 2.0, -8.0, -2.0, 3.0, 3.0, -6
// test: asm x86-64-v3
// unordered: $(=vfmadd[123]+sd)
// unordered: $(=vfmadd[123]+pd)
// unordered: $(=vminpd)
// unordered: $(=vmaxpd)
// unordered: $(=not %)
// test: asm arm64
// unordered: $(=fabs d)
// unordered: $(=fmadd d)
// unordered: $(=fmla v)
// unordered: $(=fmin d)
// unordered: $(=fmax d)
// unordered: $(=fmaxnm d)
// unordered: $(=mvn x)
// unordered: $(=mvn v)
// test: asm riscv64
// unordered: $(=fabs.d)
// unordered: $(=fsgnj.d)
// unordered: $(=fmadd.d)
// unordered: $(=fmax.d)
// test: asm loong64
// unordered: $(=fabs.d)
// unordered: $(=fcopysign.d)
// unordered: $(=fmadd.d)
// unordered: $(=nor)
// test: asm mips64
// unordered: $(=abs.d)
// unordered: $(=nor)
