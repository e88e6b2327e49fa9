// run: canonicalize test-convergence
func.func @g(%x: i32) -> i32 {
  %false = arith.constant false
  cf.cond_br %false, ^dead, ^live(%x : i32)
^dead:
  "other.effect"() : () -> ()
  cf.br ^dead
^live(%y: i32):
  return %y : i32
}
// check: func.func
// nextln: return %arg0
// -----
// Both ways lead through empty blocks to one place.
// run: canonicalize test-convergence
func.func @g(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^left(%x : i32), ^right
^left(%a: i32):
  cf.br ^end(%a : i32)
^right:
  cf.br ^end(%y : i32)
^end(%r: i32):
  return %r : i32
}
// check: %0 = arith.select %arg0, %arg1, %arg2
// nextln: return %0
// -----
// The second test repeats the first, and the block's first argument is unused.
// run: canonicalize test-convergence
func.func @g(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^again, ^end(%x, %y : i32, i32)
^again:
  "other.effect"() : () -> ()
  cf.cond_br %c, ^end(%y, %x : i32, i32), ^end(%y, %y : i32, i32)
^end(%unused: i32, %r: i32):
  return %r : i32
}
// check: cf.cond_br %arg0, ^bb1, ^bb2(%arg2 : i32)
// check: cf.br ^bb2(%arg1 : i32)
// -----
// run: canonicalize test-convergence
func.func @g() {
  cf.br ^one
^one:
  cf.br ^two
^two:
  cf.br ^one
}
// check: ^bb1:
// nextln: cf.br ^bb1
// -----
// run: canonicalize region-simplify=disabled
func.func @g() {
  return
^unreachable:
  "other.effect"() : () -> ()
  return
}
// check: "other.effect"
