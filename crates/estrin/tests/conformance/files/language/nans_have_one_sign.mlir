// options: --reproducible
// A NaN that is computed is positive and has no payload, however its bits are reached.
func.func @computed(%x: f64, %y: f64) -> (f64, f64, i64, i32, i16, i16) {
  %one = arith.constant 1.0 : f64
  %nan = arith.mulf %x, %y : f64
  %0 = math.copysign %one, %nan : f64
  %negated = arith.negf %nan : f64
  %1 = math.copysign %one, %negated : f64
  %2 = arith.bitcast %nan : f64 to i64
  %single = arith.truncf %nan : f64 to f32
  %3 = arith.bitcast %single : f32 to i32
  %half = arith.truncf %nan : f64 to f16
  %4 = arith.bitcast %half : f16 to i16
  %brain = arith.truncf %nan : f64 to bf16
  %5 = arith.bitcast %brain : bf16 to i16
  return %0, %1, %2, %3, %4, %5 : f64, f64, i64, i32, i16, i16
}
// run: @computed(0, inf) == 1, -1, 9221120237041090560, 2143289344, 32256, 32704
// run: @computed(-nan, 2) == 1, -1, 9221120237041090560, 2143289344, 32256, 32704
// run: @computed(-1, 2) == -1, 1, -4611686018427387904, -1073741824, -16384, -16384

// JavaScript passes no NaN's sign, so here it comes from an integer: -1 is a negative NaN.
func.func @carried(%bits: i32, %trips: i32) -> f32 {
  %x = arith.bitcast %bits : i32 to f32
  %zero = arith.constant 0 : i32
  %step = arith.constant 1 : i32
  %one = arith.constant 1.0 : f32
  %last = scf.for %i = %zero to %trips step %step iter_args(%y = %x) -> f32 : i32 {
    %next = math.log %y : f32
    scf.yield %next : f32
  }
  %sign = math.copysign %one, %last : f32
  return %sign : f32
}
// run: @carried(1056964608, 1) == -1
// run: @carried(1056964608, 2) == 1
// run: @carried(-1, 1) == 1
// run: @carried(-1, 0) == -1

func.func @in_recipes(%x: f32, %y: f32) -> (complex<f32>, complex<f32>) {
  %nan = arith.mulf %x, %y : f32
  %z = complex.create %y, %nan : complex<f32>
  %0 = complex.tanh %z : complex<f32>
  %1 = complex.sqrt %z : complex<f32>
  return %0, %1 : complex<f32>, complex<f32>
}
// run: @in_recipes(0, -inf) == (-1, 0), (nan, inf)

// One that is only moved keeps its sign. An f16 may lose its payload, and then does so everywhere.
func.func @moved(%bits: i16, %word: i32, %first: i1) -> (i16, f32) {
  %x = arith.bitcast %word : i32 to f32
  %one = arith.constant 1.0 : f32
  %half = arith.bitcast %bits : i16 to f16
  %negated = arith.negf %half : f16
  %0 = arith.bitcast %negated : f16 to i16
  %square = arith.mulf %x, %x : f32
  %either = arith.select %first, %x, %square : f32
  %1 = math.copysign %one, %either : f32
  return %0, %1 : i16, f32
}
// run: @moved(32257, -1, true) == -512, -1
// run: @moved(-1, -1, false) == 32256, 1
