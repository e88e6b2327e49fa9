// run: inline
func.func private @square(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}
func.func private @fourth(%x: i32) -> i32 {
  %a = call @square(%x) : (i32) -> i32
  %b = call @square(%a) : (i32) -> i32
  return %b : i32
}
func.func @f(%x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %a = call @fourth(%x) : (i32) -> i32
  %b = call @square(%three) : (i32) -> i32
  %r = arith.addi %a, %b : i32
  return %r : i32
}
// not: private
// check: arith.constant 9
// not: call
// -----
// A callee that branches splits its caller's block, but cannot go into a structured op.
// run: inline default-pipeline=
func.func private @pick(%c: i1, %x: f32) -> f32 {
  cf.cond_br %c, ^same, ^negated
^same:
  return %x : f32
^negated:
  %n = arith.negf %x : f32
  return %n : f32
}
func.func @g(%c: i1, %x: f32) -> f32 {
  %a = call @pick(%c, %x) : (i1, f32) -> f32
  %r = scf.if %c -> f32 {
    %b = func.call @pick(%c, %a) : (i1, f32) -> f32
    scf.yield %b : f32
  } else {
    scf.yield %a : f32
  }
  return %r : f32
}
// check: private @pick
// check: @g
// nextln: cf.br ^bb1(%arg0, %arg1 : i1, f32)
// check: scf.if
// nextln: func.call @pick
// -----
// Recursion, `no_inline` and a mention by another dialect each keep a function.
// run: inline
func.func private @forever() {
  call @forever() : () -> ()
  return
}
func.func private @apart() attributes {no_inline} {
  return
}
func.func private @named() {
  return
}
func.func @g() {
  call @forever() : () -> ()
  call @apart() : () -> ()
  "other.use"() {target = #other.reference<@named>} : () -> ()
  return
}
// check: private @forever
// check: private @apart
// check: private @named
// check: call @forever
// nextln: call @apart
// -----
// run: inline inlining-threshold=50
func.func private @large(%x: f32) -> f32 {
  %r = arith.negf %x : f32
  return %r : f32
}
func.func @g(%x: f32) -> f32 {
  %r = call @large(%x) : (f32) -> f32
  return %r : f32
}
// check: call @large
