use estrin_ir::{Builder, MathFeatures, Signature, Table};
use estrin_testing::targets::host_features;
use fastrand::Rng;

use super::*;

/// The function that gives both columns of a row of `table`.
fn row_of(table: &'static Table, ty: Type) -> Function {
    let mut function = Function::new("f", Signature::new(vec![Type::Int(ty.bits())], vec![ty; 2]));
    let (body, cell) = (function.body(), function.arguments()[0]);
    let mut builder = Builder::new(&mut function.ir, body);
    let row = builder.express(MathFeatures::PLAIN, |scope| {
        scope.expr(cell).look_up_row(table, ty).map(|entry| entry.value())
    });
    builder.terminate(Opcode::Return, &row);
    function
}

/// Back ends choose among several ways by the table's size, and few of them serve a math function.
#[test]
fn tables_of_every_size_give_their_rows() {
    const WORDS: usize = 100;
    let rng = &mut Rng::with_seed(1);
    for (ty, length) in
        [Type::F32, Type::F64].map(|ty| (1..9).map(move |n| (ty, 1 << n))).into_iter().flatten()
    {
        let bits = ty.bits() as usize;
        // With the top bit of the exponent clear, none is a NaN.
        let entries = (0..length).map(|_| rng.u64(..1 << (bits - 2)));
        let table: &Table = Box::leak(Box::new(Table(Vec::leak(entries.collect()))));
        let lane = |words: &[u64; WORDS], at: usize| {
            words[at * bits / 64] >> (at * bits % 64) << (64 - bits) >> (64 - bits)
        };
        for (cpu, _) in host_features() {
            let mut options = Options::default();
            if let Some(cpu) = cpu {
                options.target = options.target.with_cpu(cpu).unwrap();
            }
            let code = Code::full(row_of(table, ty), Lengths::Any, &options).unwrap();
            let mut arrays = [std::array::from_fn(|_| rng.u64(..)), [0; WORDS], [0; WORDS]];
            let (count, never) = (WORDS * 64 / bits, AtomicBool::new(false));
            let [cells, first, second] = arrays.each_mut().map(|it| it.as_mut_ptr().cast());
            // SAFETY: each array has `count` elements of its own.
            unsafe { code.call(&[cells, first, second, never.as_ptr().cast()], count) }.unwrap();
            for at in 0..count {
                let [cell, first, second] = arrays.each_ref().map(|words| lane(words, at));
                let row = &table.0[2 * (cell as usize % (length / 2))..][..2];
                assert_eq!([first, second], row, "{length} entries of {ty} on {cpu:?}");
            }
        }
    }
}
