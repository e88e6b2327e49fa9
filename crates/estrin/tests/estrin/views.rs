//! The executor: any layout, any overlap, any number of threads, and any mode of the caller's.

#![allow(unsafe_code)]

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};

use estrin::{ArgumentType, DType, ErrorKind, Input, Kernel, Options, Output, Program, RunOptions};

fn kernel(formula: &str) -> Kernel {
    Program::from_formula(formula).unwrap().compile(&[], &Options::default()).unwrap()
}

fn on_threads(count: usize) -> RunOptions<'static> {
    let mut options = RunOptions::default();
    options.threads = NonZeroUsize::new(count);
    options
}

/// A view of a buffer, in elements.
#[derive(Clone, Debug)]
struct Layout {
    first: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
}

impl Layout {
    /// The axes lie in any order, and each may be reversed or have gaps.
    fn random(random: &mut fastrand::Rng, shape: Vec<usize>) -> Layout {
        let mut order: Vec<usize> = (0..shape.len()).rev().collect();
        if random.bool() {
            random.shuffle(&mut order);
        }
        let (mut first, mut strides, mut step) = (random.usize(..3), vec![0; shape.len()], 1);
        for axis in order {
            step *= [1, 1, 1, 2][random.usize(..4)];
            let is_reversed = random.usize(..5) == 0;
            strides[axis] = if is_reversed { -(step as isize) } else { step as isize };
            first += if is_reversed { step * (shape[axis] - 1) } else { 0 };
            step *= shape[axis];
        }
        Layout { first, shape, strides }
    }

    /// Where the element at `index` of the broadcast `shape` lies.
    fn position(&self, mut index: usize, shape: &[usize]) -> usize {
        let mut position = self.first;
        for (&length, (own, stride)) in
            shape.iter().rev().zip(self.shape.iter().zip(&self.strides).rev())
        {
            position = position.wrapping_add_signed((index % length % own) as isize * stride);
            index /= length;
        }
        position
    }

    fn byte_strides(&self) -> Vec<isize> {
        self.strides.iter().map(|stride| stride * 4).collect()
    }
}

#[test]
fn random_views_of_one_buffer_are_read_before_they_are_written() {
    let kernel = kernel("f(a: i32, b: i32) = a * 3 - b");
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let lengths: &[usize] = if seed % 30 == 0 { &[700, 900] } else { &[1, 2, 3, 7, 130] };
        let rank = if seed % 30 == 0 { 2 } else { random.usize(..4) };
        let mut shape: Vec<usize> =
            (0..rank).map(|_| lengths[random.usize(..lengths.len())]).collect();
        shape.iter_mut().skip(2).for_each(|length| *length = 7.min(*length));
        let count: usize = shape.iter().product();
        let room = count << rank | 3;
        let out = Layout::random(&mut random, shape.clone());
        let [a, b] = [(); 2].map(|()| {
            let own = shape[random.usize(..=rank)..].iter();
            let own = own.map(|&length| if random.usize(..4) == 0 { 1 } else { length }).collect();
            let layout = Layout::random(&mut random, own);
            match random.usize(..4) {
                0 => out.clone(),
                1 => layout,
                _ => Layout { first: layout.first + 2 * room, ..layout },
            }
        });

        let mut buffer: Vec<i32> = (0..).take(4 * room).collect();
        let mut expected = buffer.clone();
        for index in 0..count {
            let [a, b] = [&a, &b].map(|it| buffer[it.position(index, &shape)]);
            expected[out.position(index, &shape)] = a * 3 - b;
        }
        let start = buffer.as_mut_ptr();
        let at = |layout: &Layout| start.wrapping_add(layout.first).cast::<u8>();
        // SAFETY: `position` found each element of each view within the buffer.
        let (inputs, output) = unsafe {
            let input = |it: &Layout| {
                Input::from_raw_parts(DType::I32, at(it), &it.shape, &it.byte_strides())
            };
            (
                [&a, &b].map(input),
                Output::from_raw_parts(DType::I32, at(&out), &shape, &out.byte_strides()),
            )
        };
        kernel.run_with(&inputs, &mut [output], &on_threads(random.usize(1..4))).unwrap();
        assert!(buffer == expected, "seed {seed}: {a:?} {b:?} {out:?}");
    }
}

#[test]
fn safe_views_step_through_a_slice_and_stay_within_it() {
    let (sum, table) = (kernel("a + b"), [1.0, 10.0, 2.0, 20.0, 3.0, 30.0]);
    let columns = [Input::strided(&table, 0, &[3], &[2]), Input::strided(&table, 5, &[3], &[-2])];
    let mut y = [0.0; 5];
    let every_other = Output::strided(&mut y, 0, &[3], &[2]).unwrap();
    sum.run(&columns.map(Result::unwrap), &mut [every_other]).unwrap();
    assert_eq!(y, [31.0, 0.0, 22.0, 0.0, 13.0]);
    sum.run(&[Input::from_output(0), Input::scalar(&1.0)], &mut [Output::new(&mut y)]).unwrap();
    assert_eq!(y, [32.0, 1.0, 23.0, 1.0, 14.0]);

    let errors = [
        Input::strided(&table, 1, &[3], &[-1]).err(),
        Input::strided(&table, 0, &[2, 2], &[isize::MAX, 1]).err(),
        Input::strided(&table, 0, &[2, 2], &[1]).err(),
        Input::strided(&table, 0, &[3], &[2]).unwrap().with_shape(&[3, 1]).err(),
        Output::strided(&mut y, 0, &[2, 2], &[1, 1]).err(),
        sum.run(&[Input::from_output(1), Input::new(&table)], &mut [Output::new(&mut y)]).err(),
    ];
    assert_eq!(errors.map(|error| error.map(|it| it.kind())), [Some(ErrorKind::Array); 6]);
}

#[test]
fn a_weak_integer_must_fit_what_it_meets() {
    let types = [DType::U8.into(), ArgumentType::WeakInteger];
    let program = Program::from_formula("f(x, n) = x + n").unwrap();
    let add = program.compile_with(&types, &Options::default()).unwrap();
    let run = |n: i64| {
        let mut y = [0_u8];
        let outcome =
            add.run(&[Input::new(&[1_u8]), Input::scalar(&n)], &mut [Output::new(&mut y)]);
        outcome.map(|()| y[0]).map_err(|error| error.kind())
    };
    assert_eq!([254, 256].map(run), [Ok(255), Err(ErrorKind::Overflow)]);
}

#[test]
fn a_long_run_can_be_stopped() {
    let (x, mut y) = (vec![1.0; 1 << 22], vec![0.0; 1 << 22]);
    let (stop, mut options) = (AtomicBool::new(false), on_threads(1));
    let ask = || stop.store(true, Ordering::Relaxed);
    options.stop = Some(&stop);
    options.between_tasks = Some(&ask);
    let outcome =
        kernel("exp(x)").run_with(&[Input::new(&x)], &mut [Output::new(&mut y)], &options);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Stopped);
    assert_eq!((y[0], y[y.len() / 2]), (std::f64::consts::E, 0.0));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_callers_floating_point_mode_changes_no_result_and_is_kept() {
    fn swap_mxcsr(new: u32) -> u32 {
        let mut old = 0_u32;
        // SAFETY: this thread does no arithmetic of its own until the mode is put back.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &new)
        };
        old
    }
    // Flushing to zero, rounding down, and trapping on an invalid operation.
    const HOSTILE: u32 = 0x8040 | 0x2000 | 0x1F00;
    let (x, count) = (vec![3e-308_f64; 1 << 20], 1 << 20);
    let [mut half, mut third, mut root] = [(); 3].map(|()| vec![0.0_f64; count]);
    let normal = swap_mxcsr(HOSTILE);
    let kernel = kernel("x / 2 + 1e-320, (x + 1) / 10, sqrt(-x)");
    let mut outputs = [&mut half, &mut third, &mut root].map(|it| Output::new(it));
    let outcome = kernel.run_with(&[Input::new(&x)], &mut outputs, &on_threads(3));
    assert_eq!(swap_mxcsr(normal), HOSTILE);
    outcome.unwrap();
    assert!(half.iter().all(|&it| it == 3e-308 / 2.0 + 1e-320));
    assert!(third.iter().all(|&it| it == 0.1) && root.iter().all(|it| it.is_nan()));
}

#[cfg(all(feature = "ndarray", feature = "num-complex"))]
#[test]
fn the_arrays_and_complex_numbers_of_other_crates_fit() {
    use num_complex::Complex64;

    let z = ndarray::arr2(&[[1.0, 2.0], [3.0, 4.0]]).map(|&re| Complex64::new(re, 1.0));
    let mut product = ndarray::Array2::<Complex64>::zeros((2, 2));
    let inputs = [z.t().into(), z.row(1).into()];
    kernel("f(a: c128, b: c128) = a * b").run(&inputs, &mut [product.view_mut().into()]).unwrap();
    assert_eq!(product, &z.t() * &z.row(1));
}
