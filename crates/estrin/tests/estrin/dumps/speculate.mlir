// A magnitude beyond a constant is a bound on its bits. The slow path keeps the cold code.
// after: speculate
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
// check: hot path
// not: Rare
// check: GuardBound [sgt]
// not: Rare
// check: slow path
// not: Guard
// check: = Rare
// -----
// Any other condition is a mask.
// after: speculate
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %limit: f32) -> f32 {
  %small = arith.cmpf olt, %x, %limit : f32
  %y = math.exp %x : f32
  %r = arith.select %small, %y, %limit : f32
  return %r : f32
}
// check: hot path
// check: $(both=$V): i1 = AndI
// check: GuardMask $both
// check: slow path
// -----
// A wrong value might never leave a loop whose trips differ by lane, so there is no hot path.
// after: speculate
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %limit: f32) -> f32 {
  %r = scf.while (%y = %x) : (f32) -> f32 {
    %large = arith.cmpf ogt, %y, %limit : f32
    scf.condition(%large) %y : f32
  } do {
  ^bb0(%y: f32):
    %next = math.sqrt %y : f32
    scf.yield %next : f32
  }
  %e = math.exp %r : f32
  return %e : f32
}
// not: hot path
// check: = While
// not: Guard
// check: = Rare
