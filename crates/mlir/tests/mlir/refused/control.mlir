// Faults in functions, regions and branches.

  func.func @f()
//^ 'func.func' has no body, so it must be private

  func.func private @f() func.func private @f()
//                       ^ 'func.func' redefines '@f'

  func.func private @f(i1 {plain})
//^ 'func.func' needs a dialect before the attribute 'plain', as in 'my.plain'

  module attributes {plain} {}
//^ 'builtin.module' needs a dialect before the attribute 'plain', as in 'my.plain'

  func.func @f() { func.func private @g() return }
//                 ^ 'func.func' has a name, so it belongs in a module

  func.func @f() -> i1 { return }
//                       ^ 'func.return' has operands () where (i1) are needed

  func.func @f() { return return }
//                 ^ 'func.return' must be the last op of its block

  func.func @f() { %a = ub.poison : i1 }
//                      ^ 'ub.poison' ends a block, but is not a terminator

  func.func @f() { call @g() : () -> () return }
//                 ^ 'func.call' calls '@g', which is no function in this module

  func.func @f(%a: i1) { call @f() : () -> () return }
//                       ^ 'func.call' has operands () where (i1) are needed

  func.func private @f() module { func.call @f() : () -> () }
//                                ^ 'func.call' calls '@f', which is no function in this module

  %a = ub.poison : i1 func.func @f() -> i1 { return %a : i1 }
//                                           ^ 'func.return' takes operand #0 from outside its function or module

  func.func @f() { %a = arith.andi %a, %a : i1 return }
//                      ^ 'arith.andi' uses operand #0 where its definition does not dominate

  func.func @f(%c: i1) -> i1 { cf.cond_br %c, ^a, ^b ^a: %x = ub.poison : i1 cf.br ^b ^b: return %x : i1 }
//                                                                                        ^ 'func.return' uses operand #0 where its definition does not dominate

  func.func @f() { ^entry: cf.br ^entry }
//                         ^ 'cf.br' cannot branch to an entry block

  func.func @f(%c: i1) { cf.br ^a(%c : i1) ^a(%x: i8): return }
//                       ^ 'cf.br' has successor operands (i1) where (i8) are needed

  func.func @f(%c: i1) { cf.cond_br %c, ^a(%c : i1), ^b ^a: return ^b(%x: i1): return }
//                       ^ the number of values for the first block is 1, but it takes 0

  func.func @f(%c: i1) { cf.cond_br %c weights([1]), ^a, ^a ^a: return }
//                       ^ 'cf.cond_br' needs a weight for each of its two successors

  func.func @f() { scf.yield }
//                 ^ 'scf.yield' belongs in 'scf.if' or 'scf.for' or 'scf.while'

  func.func @f(%c: i1) { scf.if %c { func.return } return }
//                       ^ 'scf.if' needs region #0 to end with 'scf.yield'

  func.func @f(%c: i1) { scf.if %c -> i1 { scf.yield %c : i1 } return }
//                       ^ 'scf.if' needs an else region, as it has results

  func.func @f(%x: f32) { scf.for %i = %x to %x step %x : f32 {} return }
//                        ^ 'scf.for' needs a signless integer or an index to count in, not 'f32'

  func.func @f(%n: index) { scf.for %i = %n to %n step %n iter_args(%a = %n) -> index {} return }
//                          ^ 'scf.for' has a region that yields () where (index) are needed

  func.func @f(%c: i1) { scf.while : () -> i1 { scf.condition(%c) %c : i1 } do { scf.yield } return }
//                       ^ 'scf.while' has block arguments () where (i1) are needed
