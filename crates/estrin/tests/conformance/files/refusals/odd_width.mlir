func.func @f(%x: i32) -> i32 {
  %y = arith.trunci %x : i32 to i7
  %z = arith.extsi %y : i7 to i32
  return %z : i32
}
// test: refusal
// check: the type i7 cannot be compiled
// check: %y = arith.trunci
