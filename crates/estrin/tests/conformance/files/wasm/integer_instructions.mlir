// `i32.trunc_f32_s` would trap on a value that does not fit.
func.func @f(%n: i32, %x: f32) -> (i32, i32, i32, i32) {
  %ones = math.ctpop %n : i32
  %leading = math.ctlz %n : i32
  %trailing = math.cttz %n : i32
  %whole = arith.fptosi %x : f32 to i32
  return %ones, %leading, %trailing, %whole : i32, i32, i32, i32
}
// run: @f(-40, -2.5) == 28, 0, 3, -2
// test: asm wasm
// unordered: i32.popcnt
// unordered: i32.clz
// unordered: i32.ctz
// unordered: i32.trunc_sat_f32_s
// check: (export "f_map")
// unordered: i8x16.popcnt
// unordered: i32x4.trunc_sat_f32x4_s
