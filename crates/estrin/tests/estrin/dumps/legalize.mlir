// A narrow integer is computed in 32 bits.
// after: legalize
// flags: --target arm64
func.func @f(%x: i8, %y: i8) -> i8 {
  %sum = arith.addi %x, %y : i8
  return %sum : i8
}
// check: after legalize
// check: i32 = AddI
// not: i8
