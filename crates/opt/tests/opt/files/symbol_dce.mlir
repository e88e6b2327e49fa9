// Only what a public symbol leads to stays, so a dead cycle goes.
// run: symbol-dce
func.func private @dead_a() {
  call @dead_b() : () -> ()
  return
}
func.func private @dead_b() {
  call @dead_a() : () -> ()
  return
}
func.func nested @dead_nested()
func.func private @leaf()
func.func private @middle() {
  call @leaf() : () -> ()
  return
}
func.func @public() {
  call @middle() : () -> ()
  return
}
// not: @dead
// check: func.func private @leaf
// nextln: func.func private @middle
// check: func.func @public
// -----
// A name means the symbol of the nearest module, and a path keeps each symbol along it.
// run: symbol-dce
func.func private @twin(i8)
"my.use"() {of = [@used::@inner, @twin]} : () -> ()
module @used attributes {sym_visibility = "private"} {
  func.func private @twin(i16)
  func.func nested @inner()
}
module @unused attributes {sym_visibility = "private"} {
  func.func @public() {
    return
  }
}
// check: @twin(i8)
// check: module @used
// nextln: @inner
// not: @unused
// not: @public
// -----
// Other dialects hold symbols, define them, and refer to them from attributes, types and aliases.
// run: symbol-dce
#alias = @in_alias
"memref.global"() <{sym_name = "dead", sym_visibility = "private", type = memref<f32>}> : () -> ()
"gpu.module"() <{sym_name = "kernels"}> ({
  func.func private @dead_inside()
  func.func nested @in_path()
}) : () -> ()
func.func private @in_attribute()
func.func private @in_type()
func.func private @in_alias()
"my.thing"() {sym_name = "unregistered", sym_visibility = "private"} : () -> ()
%0 = "my.use"() {of = #my.refs<@in_attribute, @kernels::@in_path, #alias>} : () -> tensor<!my.ref<@in_type>>
// not: dead
// check: nested @in_path
// check: private @in_attribute
// nextln: private @in_type
// nextln: private @in_alias
// nextln: "unregistered"
