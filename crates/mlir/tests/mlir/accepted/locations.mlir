// Locations, and the order of their aliases.

#early = loc("model.py":3:4)
func.func @located(%a: i32 loc("argument"), %b: i32 loc(#late), %c: i32) {
  %0 = arith.addi %a, %b : i32 loc(#early)
  %1 = arith.addi %a, %c : i32 loc(callsite("callee"("a.py":1:2 to :9) at #early))
  cf.br ^next(%1 : i32) loc(unknown)
^next(%d: i32 loc("b.py":1:2 to 3:4)):
  return loc(#late)
}
#late = loc("c.py":5)

"my.fused"() {origin = loc("attribute")} : () -> () loc(fused<"why">["x", fused<"why">["y"], fused["z", "x"]])
"my.alone"() : () -> () loc(fused["x", unknown, "x"])
