unsafe extern "C" {
    safe fn gelu(x: f32) -> f32;
    fn gelu_map(args: *const *mut f32, n: usize);
}

fn gelu_in_place(values: &mut [f32]) {
    let args = [values.as_mut_ptr(); 2];
    // SAFETY: the input and the output have so many elements, and may be the same array.
    unsafe { gelu_map(args.as_ptr(), values.len()) }
}

fn main() {
    let mut values = [-1.0, 0.0, 2.0];
    gelu_in_place(&mut values);
    println!("{:.4} {values:.4?}", gelu(1.0));
}
