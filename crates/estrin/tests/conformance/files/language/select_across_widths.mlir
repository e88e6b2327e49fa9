// The mask of a comparison covers only its own width, which is not that of the values it selects.
func.func @wide(%x: f32, %a: f64, %b: f64) -> f64 {
  %c = arith.cmpf uno, %x, %x : f32
  %r = arith.select %c, %a, %b : f64
  return %r : f64
}
// run: @wide(nan, 0.1, -7e300) == 0.1
// run: @wide(-1, 0.1, -7e300) == -7e300

func.func @narrow(%x: f64, %a: f32, %b: f32) -> f32 {
  %c = arith.cmpf uno, %x, %x : f64
  %r = arith.select %c, %a, %b : f32
  return %r : f32
}
// run: @narrow(nan, 0.1, -7) == 0.1
// run: @narrow(-1, 0.1, -7) == -7
