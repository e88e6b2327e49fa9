func.func @f(%x: f32, %y: f64) -> (f32, f32, f32, f32, f64, f64, f64, f64) {
  %narrow = arith.truncf %y : f64 to f32
  %wide = arith.extf %x : f32 to f64
  %root = math.sqrt %x : f32
  %up = math.ceil %x : f32
  %down = math.floor %x : f32
  %least = arith.minimumf %x, %narrow : f32
  %even = math.roundeven %y : f64
  %whole = math.trunc %y : f64
  %greatest = arith.maximumf %wide, %y : f64
  %signed = math.copysign %wide, %y : f64
  return %root, %up, %down, %least, %even, %whole, %greatest, %signed
    : f32, f32, f32, f32, f64, f64, f64, f64
}
// run: @f(2.25, -3.5) == 1.5, 3, 2, -3.5, -4, -3, 2.25, -2.25
// test: asm wasm
// check: (export "f")
// unordered: f32.sqrt
// unordered: f32.ceil
// unordered: f32.floor
// unordered: f32.min
// unordered: f64.nearest
// unordered: f64.trunc
// unordered: f64.max
// unordered: f64.copysign
// check: (export "f_map")
// unordered: f32x4.sqrt
// unordered: f32x4.ceil
// unordered: f32x4.floor
// unordered: f32x4.min
// unordered: f64x2.nearest
// unordered: f64x2.trunc
// unordered: f64x2.max
