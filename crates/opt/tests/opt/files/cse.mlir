// An op serves the blocks that it dominates, wherever they are listed, and no others.
// run: cse
func.func @g(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^first, ^other
^second:
  %b = arith.muli %x, %x : i32
  return %b : i32
^first:
  %a = arith.muli %x, %x : i32
  "other.use"(%a) : (i32) -> ()
  cf.br ^second
^other:
  %d = arith.muli %x, %x : i32
  return %d : i32
}
// check: ^bb1:
// nextln: return
// check: arith.muli
// check: arith.muli
// -----
// Flags, attributes and effects keep ops apart, and so does an op that may be isolated.
// run: cse
func.func @g(%x: f32) {
  %a = arith.negf %x : f32
  %b = arith.negf %x fastmath<nnan> : f32
  %c = arith.negf %x {tag} : f32
  %d = "other.value"() : () -> f32
  %e = "other.value"() : () -> f32
  %k = arith.constant 1 : i8
  "other.region"(%a, %b, %c, %d, %e, %k) ({
    %inner = arith.constant 1 : i8
    "other.use"(%inner) : (i8) -> ()
  }) : (f32, f32, f32, f32, f32, i8) -> ()
  return
}
// check: (%0, %1, %2, %3, %4, %c1_i8)
// nextln: arith.constant 1
