func.func @f(%c: i1, %x: f32, %y: f32) -> f32 {
  cf.cond_br %c, ^done(%x : f32), ^done(%y : f32)
^done(%r: f32):
  return %r : f32
}
// test: refusal
// check: `cf.cond_br` cannot be compiled
// check: scf.if
