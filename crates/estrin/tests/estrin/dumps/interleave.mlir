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
// Ops that need a register only briefly form a group.
// after: interleave
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
// check: group: $(magnitude=$V) $(key=$V) GuardBound
// check: $magnitude: f32 = AbsF
// nextln: $key: i32 = Bitcast $magnitude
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
