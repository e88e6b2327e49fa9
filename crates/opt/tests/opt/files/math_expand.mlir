// `fma` still rounds once.
// run: math-expand-ops
func.func @f(%x: f64, %y: f64, %z: f64, %h: bf16, %k: bf16) -> (f64, bf16) {
  %a = math.fma %x, %y, %z : f64
  %b = math.fma %h, %k, %h : bf16
  return %a, %b : f64, bf16
}
// not: math.fma
// check: return
// -----
// run: math-expand-ops
func.func @f(%x: f32, %h: f16, %n: i8, %i: index) -> (f32, f16, f16, f32, f32, i8, index) {
  %a = math.ceil %x : f32
  %b = math.round %h : f16
  %c = math.roundeven %h : f16
  %d = math.clampf %x to [%a, %x] : f32
  %e = math.fpowi %x, %n : f32, i8
  %f = math.ctlz %n : i8
  %g = math.ctlz %i : index
  return %a, %b, %c, %d, %e, %f, %g : f32, f16, f16, f32, f32, i8, index
}
// not: math.ceil
// not: math.round
// not: math.clampf
// not: math.fpowi
// not: math.ctlz
// not: scf.
// check: return
// -----
// run: math-expand-ops ops=tanh,math.exp2
// ulps: 1
func.func @f(%x: f32) -> (f32, f32, f32) {
  %a = math.tanh %x : f32
  %b = math.exp2 %x : f32
  %c = math.sinh %x : f32
  return %a, %b, %c : f32, f32, f32
}
// not: math.tanh
// not: math.exp2
// not: math.fma
// check: math.sinh
// -----
// run: math-expand-ops ops=erf
// refused: `--math-expand-ops` does not offer `ops=erf`
