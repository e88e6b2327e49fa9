// Cold code runs if any lane needs it, and changes only those lanes.
// after: if-convert
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
// check: $(any=$V): i1 = AnyLane $(rare=$V)
// nextln: = Rare $any $(usual=$V)
// check: $(merged=$V): f32 = Select $rare $V $usual
// nextln: Yield $merged
// -----
// A lane that a select discards takes no cold code.
// after: if-convert
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %limit: f32) -> f32 {
  %small = arith.cmpf olt, %x, %limit : f32
  %y = math.exp %x : f32
  %r = arith.select %small, %y, %limit : f32
  return %r : f32
}
// check: $(small=$V): i1 = CmpF [olt] v0 v1
// check: $(both=$V): i1 = AndI $small
// nextln: $(any=$V): i1 = AnyLane $both
// nextln: = Rare $any
// -----
// A loop runs until its last lane is done, and records each result while its lane runs.
// after: if-convert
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
// check: = While
// sameln: ($(y=$V): f32, $(running=$V): i1, $(recorded=$V): f32)
// check: $(result=$V): f32 = Select $running $y $recorded
// nextln: $(still=$V): i1 = AndI $running
// nextln: $(any=$V): i1 = AnyLane $still
// nextln: Condition $any $y $still $result
