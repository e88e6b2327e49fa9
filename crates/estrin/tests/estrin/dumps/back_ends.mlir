// One rule covers two ops, and the instruction of the inner one is removed.
// after: select
// flags: --target riscv64
func.func @f(%x: f64, %y: f64, %z: f64) -> f64 {
  %n = arith.negf %x : f64
  %r = math.fma %n, %y, %z : f64
  return %r : f64
}
// check: f (r0: f64, r1: f64, r2: f64) {
// nextln: $(sum=r\d+): f64 = FNMSUB r0 r1 r2
// nextln: return $sum
// -----
// A loop stays structured, and a constant has no instruction.
// after: select
// flags: --target riscv64
func.func @f(%y: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %three = arith.constant 3.0 : f64
  %r = scf.while (%x = %one) : (f64) -> f64 {
    %less = arith.cmpf olt, %x, %y : f64
    scf.condition(%less) %x : f64
  } do {
  ^bb0(%x: f64):
    %next = arith.mulf %x, %three : f64
    scf.yield %next : f64
  }
  return %r : f64
}
// check: $(x=r\d+): f64 = loop #1.0
// nextln: $(less=r\d+): i1 = FLT $x r0
// nextln: while BNEZ $less
// nextln: $(next=r\d+): f64 = FMUL $x #3.0
// nextln: end loop, yielding $next
// nextln: return $x
// -----
// An invariant is loaded before the loop, and the carried value needs no move within it.
// after: regalloc
// flags: --target riscv64
func.func @f(%y: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %three = arith.constant 3.0 : f64
  %r = scf.while (%x = %one) : (f64) -> f64 {
    %less = arith.cmpf olt, %x, %y : f64
    scf.condition(%less) %x : f64
  } do {
  ^bb0(%x: f64):
    %next = arith.mulf %x, %three : f64
    scf.yield %next : f64
  }
  return %r : f64
}
// check: $(x=f\d+) = move #1.0
// nextln: $(three=f\d+) = move #3.0
// check: L0:
// check: jump L1 unless BNEZ
// nextln: $x = FMUL $x $three
// nextln: jump L0
// nextln: L1:
// nextln: f10 = move $x
// -----
// SSE overwrites its first operand, so one that is still live is copied.
// after: regalloc
// flags: --target amd64 --cpu x86-64-v2
func.func @f(%x: f64, %y: f64) -> f64 {
  %d = arith.subf %y, %x : f64
  %q = arith.divf %d, %y : f64
  return %q : f64
}
// check: $(copy=f\d+) = move f1
// nextln: $copy = FSUB $copy
// nextln: $copy = FDIV $copy f1
// -----
// System V has six integer registers for arguments.
// after: regalloc
// flags: --target amd64
func.func @f(%a0: i64, %a1: i64, %a2: i64, %a3: i64, %a4: i64, %a5: i64, %a6: i64) -> i64 {
  return %a6 : i64
}
// check: f (frame of 0 bytes) {
// nextln: i0 = move incoming[0]
// nextln: return
// -----
// Cold code comes after the return, and jumps back.
// after: regalloc
// flags: --target riscv64
func.func @f(%x: f64, %y: f64) -> f64 {
  %r = arith.remf %x, %y : f64
  return %r : f64
}
// check: jump L0 if
// nextln: L1:
// check: return
// nextln: L0:
// check: jump L1
// nextln: }
// -----
// The loop ends in one branch, and its constants are in the pool.
// after: encode
// flags: --target riscv64
func.func @f(%y: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %three = arith.constant 3.0 : f64
  %r = scf.while (%x = %one) : (f64) -> f64 {
    %less = arith.cmpf olt, %x, %y : f64
    scf.condition(%less) %x : f64
  } do {
  ^bb0(%x: f64):
    %next = arith.mulf %x, %three : f64
    scf.yield %next : f64
  }
  return %r : f64
}
// check: $(head=\.L\w+):
// nextln: flt.d
// nextln: beqz
// nextln: fmul.d
// nextln: j $head
// check: .Lpool:
// nextln: 0x00000000, 0x3ff00000, 0x00000000, 0x40080000
// -----
// A value that the next instruction takes first waits on the operand stack.
// after: assign-locals
// flags: --target wasm
func.func @f(%y: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %three = arith.constant 3.0 : f64
  %r = scf.while (%x = %one) : (f64) -> f64 {
    %less = arith.cmpf olt, %x, %y : f64
    scf.condition(%less) %x : f64
  } do {
  ^bb0(%x: f64):
    %next = arith.mulf %x, %three : f64
    scf.yield %next : f64
  }
  return %r : f64
}
// check: local1: f64 = loop #1.0
// nextln: stack: i1 = LT local1 local0
// nextln: while IF stack
// nextln: stack: f64 = MUL local1 #3.0
// -----
// So it is never stored.
// after: encode
// flags: --target wasm
func.func @f(%x: f64, %y: f64) -> f64 {
  %d = arith.subf %x, %y : f64
  %q = arith.divf %d, %x : f64
  return %q : f64
}
// check: local.get 0
// nextln: local.get 1
// nextln: f64.sub
// nextln: local.get 0
// nextln: f64.div)
// -----
// Control flow stays as it is until the module is encoded.
// after: convert-to-spirv,encode
// flags: --target spirv
func.func @f(%y: f64) -> f64 {
  %one = arith.constant 1.0 : f64
  %three = arith.constant 3.0 : f64
  %r = scf.while (%x = %one) : (f64) -> f64 {
    %less = arith.cmpf olt, %x, %y : f64
    scf.condition(%less) %x : f64
  } do {
  ^bb0(%x: f64):
    %next = arith.mulf %x, %three : f64
    scf.yield %next : f64
  }
  return %r : f64
}
// check: While
// nextln: spirv.FOrdLessThan
// check: spirv.FMul
// check: after encode
// check: OpLoopMerge
// check: OpFOrdLessThan
// -----
// A load is folded into its user, though only one of two can be.
// after: select
// flags: --target amd64 --cpu x86-64-v3
func.func @f(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}
// check: f_map
// check: $(x=r\d+): simd<F32> = FLOAD
// check: = FSUB $x [$(=r\d+) + 0]
// -----
// Not with SSE, whose memory operands must be aligned.
// after: select
// flags: --target amd64 --cpu x86-64-v2
func.func @f(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}
// check: f_map
// not: + 0]
