//! The executor has several ways to do one thing. Each must give the bits of the plainest.

use std::num::NonZeroUsize;

use estrin::{DType, Input, Options, Output, Program};
use fastrand::Rng;

fn numbers(count: usize) -> Vec<f64> {
    let mut random = Rng::with_seed(count as u64);
    (0..count).map(|_| random.f64() * 4.0 - 2.0).collect()
}

/// Elements in row-major order, and their shape.
type Array<'a> = (&'a [f64], &'a [usize]);

/// A formula of f64s, compiled once.
fn formula(text: &str, threads: usize) -> impl Fn(&[Array]) -> Vec<Vec<f64>> + use<> {
    let (program, mut options) = (Program::from_formula(text).unwrap(), Options::default());
    options.threads = NonZeroUsize::new(threads);
    let arity = text[..text.find(')').unwrap()].matches(',').count() + 1;
    let kernel = program.compile(&vec![DType::F64; arity], &options).unwrap();
    move |arrays| {
        let input = |&(elements, shape): &(_, &[usize])| {
            let stride = |axis| shape[axis + 1..].iter().product::<usize>() as isize;
            let strides: Vec<_> = (0..shape.len()).map(stride).collect();
            Input::strided(elements, 0, shape, &strides).unwrap()
        };
        let inputs: Vec<_> = arrays.iter().map(input).collect();
        let shapes = kernel.output_shapes(&inputs).unwrap();
        let mut results: Vec<_> = shapes.iter().map(|it| vec![7.0; it.iter().product()]).collect();
        let mut outputs: Vec<_> = results.iter_mut().map(|it| Output::new(it)).collect();
        kernel.run(&inputs, &mut outputs).unwrap();
        drop(outputs);
        results
    }
}

/// In the order that docs/internals/executor.md gives.
fn ordered_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let add = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a + b).collect::<Vec<_>>();
    let mut terms: Vec<f64> = terms.collect();
    terms.resize(terms.len().next_multiple_of(32), 0.0);
    let mut lines: Vec<Vec<f64>> = terms.chunks(32).map(<[f64]>::to_vec).collect();
    while lines.len() > 1 {
        let pair = |it: &[Vec<f64>]| it.get(1).map_or(it[0].clone(), |later| add(&it[0], later));
        lines = lines.chunks(2).map(pair).collect();
    }
    let mut line = lines.remove(0);
    while line.len() > 1 {
        line = add(&line[..line.len() / 2], &line[line.len() / 2..]);
    }
    line[0]
}

#[test]
fn a_sum_has_one_order_however_its_terms_arrive() {
    for threads in [1, 2] {
        let in_memory = formula("f(x) = sum(x, -1)", threads);
        let computed = formula(
            "f(x, m) = d = x - m; sum(d * d, -1), max(d, axis=-1), 1.0 * sum(d > 0, -1)",
            threads,
        );
        for length in [9, 31, 32, 33, 255, 256, 257, 600, 1000, 2000, 2049, 32768, 70001, 150000] {
            let rows = if length > 10000 { 2 } else { 9 };
            let (x, m) = (numbers(rows * length), numbers(rows));
            let sums = in_memory(&[(&x, &[rows, length])]);
            let others = computed(&[(&x, &[rows, length]), (&m, &[rows, 1])]);
            for (index, row) in x.chunks(length).enumerate() {
                let d = || row.iter().map(|it| it - m[index]);
                let want = [
                    ordered_sum(row.iter().copied()),
                    ordered_sum(d().map(|it| it * it)),
                    d().fold(f64::MIN, f64::max),
                    d().filter(|&it| it > 0.0).count() as f64,
                ];
                let got = [&sums[0], &others[0], &others[1], &others[2]].map(|it| it[index]);
                assert_eq!(got, want, "row {index} of {length} on {threads} threads");
            }
        }
    }
}

#[test]
fn a_few_sums_over_a_broadcast_are_each_a_sum_of_their_own() {
    let sums = formula(
        "f(x, c) = d = x[:, None] - c; sum(d * d, 0), sum(d.T, 1), 1.0 * argmax(d * d, 0)",
        1,
    );
    for count in [2, 6, 8] {
        let (x, c) = (numbers(1000), numbers(count));
        let got = sums(&[(&x, &[1000]), (&c, &[count])]);
        for (index, centre) in c.iter().enumerate() {
            let d = || x.iter().map(|it| it - centre);
            let farthest =
                d().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap().0;
            let want = [ordered_sum(d().map(|it| it * it)), ordered_sum(d()), farthest as f64];
            assert_eq!([0, 1, 2].map(|result| got[result][index]), want, "{index} of {count}");
        }
    }
}

#[test]
fn tiles_give_what_each_row_gives_alone() {
    let text =
        "f(x, g) = e = exp(x - max(x, axis=-1, keepdims=True)); g * e / sum(e, -1, keepdims=True)";
    // A prime number of rows leaves a shorter tile at the end.
    for (rows, threads) in [(160, 1), (211, 2)] {
        let (softmax, x, g) = (formula(text, threads), numbers(rows * 500), numbers(500));
        let whole = softmax(&[(&x, &[rows, 500]), (&g, &[500])]).remove(0);
        for (row, got) in x.chunks(500).zip(whole.chunks(500)) {
            assert_eq!(got, softmax(&[(row, &[500]), (&g, &[500])])[0]);
        }
    }
}

#[test]
fn the_fields_of_a_record_reach_their_own_inputs() {
    for fields in 2..=9 {
        // In reverse, and with the first one again, so that the order of the inputs is no help.
        let picks: Vec<_> =
            (0..fields).rev().chain([0]).map(|it| format!("x[:, :900, {it}]")).collect();
        let x = numbers(2 * 1000 * fields);
        let got = formula(&format!("f(x) = {}", picks.join(", ")), 1)(&[(&x, &[2, 1000, fields])]);
        for (field, got) in (0..fields).rev().chain([0]).zip(got) {
            let want = (0..1800).map(|it| x[(it / 900 * 1000 + it % 900) * fields + field]);
            assert!(got.into_iter().eq(want), "field {field} of {fields}");
        }
    }
}

#[test]
fn a_table_of_any_length_gives_each_index_its_entry() {
    let take = formula("f(table, at) = table[int64(at)]", 1);
    for length in [1, 15, 16, 17, 64, 96, 97] {
        let table = numbers(length);
        // One index counts from the end, and the quickest ways leave that to the general one.
        let mut at: Vec<_> = (0..333).map(|it| (it * 7 % length) as f64).collect();
        at[200] = -1.0;
        let want: Vec<_> =
            at.iter().map(|it| table[it.rem_euclid(length as f64) as usize]).collect();
        assert_eq!(take(&[(&table, &[length]), (&at, &[333])])[0], want, "{length}");
    }
}
