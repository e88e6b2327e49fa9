// The fault: integer operations on i1 are treated as operations on 0 and 1, although they wrap and
// true is -1 when signed.
func.func @f(%a: i1, %b: i1) -> (i1, i1, i1, i1, f32) {
  %sum = arith.addi %a, %b : i1
  %max = arith.maxsi %a, %b : i1
  %less = arith.cmpi slt, %a, %b : i1
  %true = arith.constant true
  %lo, %hi = arith.mulsi_extended %a, %true : i1
  %f = arith.sitofp %a : i1 to f32
  return %sum, %max, %less, %hi, %f : i1, i1, i1, i1, f32
}
// run: @f(false, false) == false, false, false, false, 0.0
// run: @f(false, true) == true, false, false, false, 0.0
// run: @f(true, false) == true, false, true, false, -1.0
// run: @f(true, true) == false, true, false, false, -1.0
