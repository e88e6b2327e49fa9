// Text that is not MLIR.

  "my.op"() : i32
//            ^ expected a function type

  "my.op"() {a = "open} : () -> ()
//               ^ this string has no closing quote

  "my.op"() {a = "\q"} : () -> ()
//               ^ this string has an unknown escape

  "my.op"() {a, b, a} : () -> ()
//                 ^ 'a' is given twice

  "my.op"() {"" = 1} : () -> ()
//           ^ an attribute's name cannot be empty

  "my.op"(%) : () -> ()
//        ^ expected a name after '%'

  ""() : () -> ()
//^ an op's name cannot be empty or hold a NUL

  %a = "my.op"() : () -> (i1, i1)
//^ the number of results of 'my.op' is 2, not 1

  %a:0 = "my.op"() : () -> ()
//^ a name must stand for at least one result

  %a, %a = "my.op"() : () -> (i1, i1)
//    ^ '%a' is already defined

  %a = "my.op"(%a#1) : (i1) -> i1
//             ^ '%a' is not defined

  %a = "my.op"(%a) : (i8) -> i1
//             ^ '%a' is used as 'i8', but its type is 'i1'

  %a = "my.op"(%a) : () -> i1
//     ^ the number of operands is 1, but that of their types is 0

  "my.op"(%nowhere) : (i1) -> ()
//        ^ '%nowhere' is not defined

  "my.op"() ({ "my.jump"()[^nowhere] : () -> () }) : () -> ()
//                         ^ '^nowhere' is not defined

  "my.op"() ({ ^a: ^a: }) : () -> ()
//                 ^ '^a' is already defined

  "my.op"() : () -> () loc(#nowhere)
//                         ^ '#nowhere' is not defined

  #one = 1 "my.op"() : () -> () loc(#one)
//                                  ^ this is not a location

  #one = 1 #one = 2
//         ^ '#one' is already defined

  !my.alias = i1
//^ an alias cannot have a '.' in its name: that marks a dialect

  my.op %a : i1
//^ estrin does not know the custom form of 'my.op'

  %a = arith.constant − 1 : i32
//                    ^ expected an attribute, but found the character '−'

  func.func @f() {
//                ^ expected '}' before the input ends

  func.func @f() {}
//               ^ a function's body cannot be empty

  func.func @f(%a: i1) { ^entry: return }
//                       ^ the op names this block's arguments, so it takes no label

  func.func private @f(i1, %a: i1)
//                         ^ expected a type

  func.func private @f() attributes {sym_name = "g"}
//                       ^ 'sym_name' follows from the signature

  {-# dialect_resources: {builtin: {blob: "0x03000000"}} #-}
//                                        ^ expected hex bytes, the first four a power of two to align them to
