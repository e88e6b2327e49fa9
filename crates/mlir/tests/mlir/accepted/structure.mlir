// Modules, functions, regions and branches, and the names that their values get.

module @outer attributes {my.flag, sym_visibility = "private"} {
  func.func nested @"two words"(i32 {my.a = 1}, f32) -> (f32 {my.b}) attributes {no_inline, z}
  func.func private @higher((i32) -> i32) -> (() -> ())
  module {}
}

func.func @unnamed(i32) -> i32 {
^entry(%n: i32):
  %0 = call @unnamed(%n) {no_inline} : (i32) -> i32
  return {note} %0 : i32
}

func.func @loops(%n: index, %k: i16, %x: f32, %c: i1) -> f32 {
  %one = arith.constant 1.0 : f32
  scf.for %i = %n to %n step %n {}
  %r:2 = scf.for unsigned %i = %k to %k step %k iter_args(%a = %x, %b = %one) -> (f32, f32) : i16 {
    %two = arith.constant 2.0 : f32
    %s = scf.if %c -> f32 {
      %t = func.call @loops(%n, %i, %a, %c) : (index, i16, f32, i1) -> f32
      scf.yield %t : f32
    } else {
      scf.yield %two : f32
    }
    scf.yield %b, %s : f32, f32
  } {unroll = 2}
  scf.if %c { "my.effect"() : () -> () }
  return %r#1 : f32
}

func.func @until(%x: f32, %c: i1) -> i1 {
  %w = scf.while (%a = %x) : (f32) -> i1 {
    scf.condition(%c) {note} %c : i1
  } do {
  ^body(%b: i1):
    scf.yield %x : f32
  } attributes {note}
  scf.while : () -> () { scf.condition(%w) } do { scf.yield }
  return %w : i1
}

func.func @branches(%c: i1, %x: i32) -> i32 {
  cf.br ^define
^use(%y: i32):
  %sum = arith.addi %later, %y : i32
  cf.cond_br %c weights([9, 1]), ^use(%sum : i32), ^exit
^define:
  %later = arith.muli %x, %x : i32
  cf.cond_br %c, ^use(%x : i32), ^use(%later : i32)
^exit:
  return %sum : i32
^unreachable:
  return %later : i32
}

%first = "my.graph"(%second#1) <{depth = 1}> ({
  %a = "my.cycle"(%a, %first) : (i1, i1) -> i1
}, {}, { ^empty: }, {
  "my.jump"()[^next] : () -> ()
^next(%n: i8):
  "my.stop"(%n) : (i8) -> ()
}) {note} : (f32) -> i1
%second:2 = "my.source"() <[1, 2]> : () -> (i1, f32)

%g = "arith.constant"() {value = 2.0 : f32} : () -> f32
%h = "arith.cmpf"(%g, %g) <{predicate = 14}> : (f32, f32) -> i1
