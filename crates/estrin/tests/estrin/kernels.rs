//! Compiled kernels and the memory that they touch.

#![allow(unsafe_code)]

use std::num::NonZeroUsize;

use estrin::{DType, Input, Kernel, Options, Output, Program, broadcast_shape};
use memmap2::MmapMut;

const PAGE: usize = 4096;
const MAX_LENGTH: usize = 200;

/// One page between two that fault.
struct Guarded(MmapMut);

impl Guarded {
    fn new() -> Guarded {
        let mut pages = MmapMut::map_anon(3 * PAGE).unwrap();
        for guard in [0, 2 * PAGE] {
            let start = pages.as_mut_ptr().wrapping_add(guard).cast();
            // SAFETY: the page is ours, and `page` never hands it out.
            assert_eq!(unsafe { libc::mprotect(start, PAGE, libc::PROT_NONE) }, 0);
        }
        Guarded(pages)
    }

    fn page(&mut self) -> &mut [u8] {
        &mut self.0[PAGE..2 * PAGE]
    }
}

fn kernel(formula: &str, target: &str, cpu: &str) -> Kernel {
    let mut options = Options::default();
    options.target = target.parse::<estrin::Target>().unwrap().with_cpu(cpu).unwrap();
    Program::from_formula(formula).unwrap().compile(&[], &options).unwrap()
}

/// The page of each array after a run over `count` elements at its start or at its end.
fn run_guarded(kernel: &Kernel, count: usize, at_end: bool, in_place: bool) -> Vec<Vec<u8>> {
    let dtypes: Vec<DType> = [kernel.inputs(), kernel.outputs()].concat();
    let mut guarded: Vec<Guarded> = dtypes.iter().map(|_| Guarded::new()).collect();
    let mut arrays = Vec::new();
    for (index, (guarded, dtype)) in guarded.iter_mut().zip(&dtypes).enumerate() {
        let page = guarded.page();
        page.fill(0xA5);
        let length = count * dtype.size();
        let array = &mut page[if at_end { PAGE - length } else { 0 }..][..length];
        // These bytes make modest positive numbers of every type.
        let mut random = fastrand::Rng::with_seed(index as u64);
        array.fill_with(|| random.u8(0x3D..0x42));
        arrays.push(array.as_mut_ptr());
    }
    if in_place {
        arrays[kernel.inputs().len()] = arrays[0];
    }
    let (read, written) = arrays.split_at(kernel.inputs().len());
    let step = |dtype: DType| [dtype.size() as isize];
    // SAFETY: each array has `count` elements, and nothing else uses the pages.
    let (inputs, mut outputs): (Vec<_>, Vec<_>) = unsafe {
        let input =
            |(&at, &dtype): (&*mut u8, _)| Input::from_raw_parts(dtype, at, &[count], &step(dtype));
        let output = |(&at, &dtype)| Output::from_raw_parts(dtype, at, &[count], &step(dtype));
        (
            read.iter().zip(kernel.inputs()).map(input).collect(),
            written.iter().zip(kernel.outputs()).map(output).collect(),
        )
    };
    kernel.run(&inputs, &mut outputs).unwrap();
    guarded.iter_mut().map(|it| it.page().to_vec()).collect()
}

#[test]
fn every_length_stays_within_its_arrays() {
    let formulas = [
        "f(x: f32) = x * x + 1",
        "f(x: f64, y: f32) = exp(x) + sin(y), x > y",
        "f(n: i8, h: f16) = n * n, h + n, int64(n) << 40",
        "f(z: c128, x: f32) = z * x",
    ];
    for (formula, cpu) in formulas.iter().flat_map(|formula| crate::CPUS.map(|cpu| (formula, cpu)))
    {
        let compiled = kernel(formula, "native", cpu);
        let whole = run_guarded(&kernel(formula, "interp", cpu), MAX_LENGTH, false, false);
        let dtypes = [compiled.inputs(), compiled.outputs()].concat();
        for count in 0..=MAX_LENGTH {
            for (at_end, in_place) in [(false, false), (true, false), (false, true), (true, true)] {
                let pages = run_guarded(&compiled, count, at_end, in_place);
                for (index, page) in pages.iter().enumerate() {
                    let first_output = compiled.inputs().len();
                    if in_place && index == first_output {
                        continue;
                    }
                    let length = count * dtypes[index].size();
                    let source = &whole[if in_place && index == 0 { first_output } else { index }];
                    let mut expected = vec![0xA5; PAGE];
                    let start = if at_end { PAGE - length } else { 0 };
                    expected[start..][..length].copy_from_slice(&source[..length]);
                    assert!(*page == expected, "{formula} on {cpu}: array {index} of {count}");
                }
            }
        }
    }
}

#[test]
fn any_shapes_broadcast_on_any_number_of_threads() {
    let shapes: &[[&[usize]; 2]] = &[
        [&[], &[]],
        [&[3, 1], &[0]],
        [&[700, 1], &[3]],
        [&[2, 1, 5, 7], &[3, 5, 1]],
        [&[], &[500_000]],
        [&[600, 1], &[1, 700]],
    ];
    let program = Program::from_formula("f(a: i32, b: i64) = a * 1000 + b").unwrap();
    for (threads, &[left, right]) in
        [1, 3].into_iter().flat_map(|n| shapes.iter().map(move |s| (n, s)))
    {
        let mut options = Options::default();
        options.threads = NonZeroUsize::new(threads);
        let a: Vec<i32> = (0..).take(left.iter().product()).collect();
        let b: Vec<i64> = (0..).take(right.iter().product()).collect();
        let inputs = [Input::new(&a).with_shape(left), Input::new(&b).with_shape(right)];
        let inputs = inputs.map(Result::unwrap);
        let shape = broadcast_shape(&inputs).unwrap();
        let mut results = vec![-1_i64; shape.iter().product()];
        let kernel = program.compile(&[], &options).unwrap();
        kernel.run(&inputs, &mut [Output::new(&mut results)]).unwrap();
        for (index, &result) in results.iter().enumerate() {
            let expected = 1000 * position(index, &shape, left) + position(index, &shape, right);
            assert_eq!(result, expected as i64, "{left:?} {right:?} at {index}");
        }
    }
}

/// Where the result's element `index` lies in an operand of shape `own`.
fn position(mut index: usize, shape: &[usize], own: &[usize]) -> usize {
    let (mut position, mut stride) = (0, 1);
    for (length, own_length) in shape.iter().rev().zip(own.iter().rev()) {
        position += index % length % own_length * stride;
        (index, stride) = (index / length, stride * own_length);
    }
    position
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    let kernel = kernel("f(x: f32) = x", "native", "x86-64-v2");
    let refusal = |inputs: &[Input], output: Output| kernel.run(inputs, &mut [output]).unwrap_err();
    let x = [Input::new(&[1.0_f32, 2.0])];
    let errors = [
        (refusal(&[], Output::new(&mut [0.0_f32])), "takes 1 input and 1 output"),
        (refusal(&[Input::new(&[1.0])], Output::new(&mut [0.0_f32])), "`x` must be f32, not f64"),
        (refusal(&x, Output::new(&mut [0.0_f32; 3])), "2 elements of f32"),
        (refusal(&x, Output::new(&mut [false; 8])), "2 elements of f32"),
        (Input::new(&[1, 2]).with_shape(&[3]).unwrap_err(), "(3,) is not that of 2"),
    ];
    for (error, message) in errors {
        assert!(error.message().contains(message), "{error}");
    }
}

#[test]
fn no_page_is_both_writable_and_executable() {
    let _kernel = kernel("x + 1", "native", "x86-64-v2");
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(maps.lines().any(|line| line.contains(" r-xp 00000000 00:00 0")), "{maps}");
    assert!(!maps.contains(" rwx"), "{maps}");
}
