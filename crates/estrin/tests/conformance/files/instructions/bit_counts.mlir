func.func @f(%x: i64) -> (i64, i64, i64) {
  %ones = math.ctpop %x : i64
  %leading = math.ctlz %x : i64
  %trailing = math.cttz %x : i64
  return %ones, %leading, %trailing : i64, i64, i64
}
// run: @f(0) == 0, 64, 64
// run: @f(40) == 2, 58, 3
// test: asm x86-64-v3
// unordered: $(=popcnt)
// unordered: $(=lzcnt)
// unordered: $(=tzcnt)
// test: asm x86-64-v4
// check: vplzcntq
