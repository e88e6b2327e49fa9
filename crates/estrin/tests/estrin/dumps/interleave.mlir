// The hot path is unrolled, and the slow path is not.
// after: interleave
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
// check: hot path
// nextln: unrolled copies: $(=[2-6]), of 32-bit lanes
// check: slow path
// nextln: unrolled copies: 1, of 32-bit lanes
// -----
// A group ends where few values are live: after each product here, and not between its factors.
// after: interleave
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %c1 = arith.constant 1.5 : f32
  %c2 = arith.constant 2.5 : f32
  %c3 = arith.constant 3.5 : f32
  %a = arith.addf %x, %c1 : f32
  %b = arith.subf %x, %c2 : f32
  %c = arith.addf %x, %c3 : f32
  %p = math.fma %a, %b, %c : f32
  %d = arith.addf %p, %c1 : f32
  %e = arith.subf %p, %c2 : f32
  %f = arith.addf %p, %c3 : f32
  %q = math.fma %d, %e, %f : f32
  %g = arith.addf %q, %c1 : f32
  %h = arith.subf %q, %c2 : f32
  %i = arith.addf %q, %c3 : f32
  %r = math.fma %g, %h, %i : f32
  return %r : f32
}
// check: group: $(=(?:v[0-9]+ )+)$(last=$V)
// nextln: group:
// check: $last: f32 = Fma
// -----
// With AVX-512 the copies are staggered, and need no groups.
// after: interleave
// flags: --target amd64 --cpu x86-64-v4
func.func @f(%x: f32) -> f32 {
  %y = math.sin %x : f32
  return %y : f32
}
// check: hot path
// nextln: unrolled copies: 8, of 32-bit lanes
// nextln: staggered by $(=[0-9.]+) cycles
// not: group
// -----
// With no narrower lanes, a copy is one register of doubles.
// after: interleave
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f64) -> f64 {
  %y = math.sqrt %x : f64
  return %y : f64
}
// check: of 64-bit lanes
// -----
// All the copies of a loop wait for its slowest lane, so there are only two.
// after: interleave
// flags: --target amd64 --cpu x86-64-v4
func.func @f(%c: f64) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 4.0 : f64
  %end:2 = scf.while (%x = %c, %n = %zero) : (f64, i32) -> (f64, i32) {
    %go = arith.cmpf ole, %x, %limit : f64
    scf.condition(%go) %x, %n : f64, i32
  } do {
  ^bb0(%x: f64, %n: i32):
    %square = arith.mulf %x, %x : f64
    %next = arith.addf %square, %c : f64
    %count = arith.addi %n, %one : i32
    scf.yield %next, %count : f64, i32
  }
  return %end#1 : i32
}
// check: unrolled copies: 2, of 32-bit lanes
