//! Loops that the caller can end.

use std::sync::atomic::AtomicBool;

use estrin_eval::Interpreter;
use estrin_ir::{Function, SlotAccess, Type};
use estrin_passes::stop::poll_in_loops;
use estrin_passes::{inline, legalize, simplify};

use super::simulator::Simulator;
use super::{features, map_entry};

/// Counts `x` down to 0 in steps of 2, and then adds 1 to that count `y` times.
const LOOPS: &str = "func.func @f(%x: i64, %y: i64) -> i64 {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %w:2 = scf.while (%left = %x, %trips = %0) : (i64, i64) -> (i64, i64) {
    %again = arith.cmpi ne, %left, %0 : i64
    scf.condition(%again) %left, %trips : i64, i64
  } do {
  ^bb0(%left: i64, %trips: i64):
    %less = arith.subi %left, %2 : i64
    %more = arith.addi %trips, %1 : i64
    scf.yield %less, %more : i64, i64
  }
  %r = scf.for %i = %0 to %y step %1 iter_args(%sum = %w#1) -> i64 : i64 {
    %next = arith.addi %sum, %1 : i64
    scf.yield %next : i64
  }
  return %r : i64
}";

fn stoppable(uniform_slot: Option<usize>) -> Function {
    let module = estrin_mlir::parse(LOOPS).unwrap();
    let mut function = inline::extract(&module, module.functions().next().unwrap()).unwrap();
    function.signature.is_stoppable = true;
    uniform_slot
        .into_iter()
        .for_each(|slot| function.signature.set_access(slot, SlotAccess::Uniform));
    poll_in_loops(&mut function);
    simplify::simplify(&mut function, Default::default());
    function
}

/// With `x` and `y` in every element: the results of each entry point, and of the interpreter.
fn results(x: i64, y: i64, is_stopped: bool) -> Vec<Vec<u8>> {
    let (inputs, mut all) = ([x, y].map(|it| it.to_le_bytes().repeat(COUNT)), Vec::new());
    for (uniform_slot, bits) in
        [None, Some(0), Some(1)].into_iter().flat_map(|it| [(it, 0), (it, 256)])
    {
        let (mut function, mut output) = (stoppable(uniform_slot), vec![0; 8 * COUNT]);
        let stop = AtomicBool::new(is_stopped);
        Interpreter::new(&function).unwrap().map_until(
            &[&inputs[0], &inputs[1]],
            &mut [&mut output],
            COUNT,
            &stop,
        );

        let (features, mut simulator) = (features(bits, 16, Type::I64), Simulator::new(bits));
        legalize::legalize(&mut function, &features);
        let slots = [&inputs[0][..], &inputs[1], &[0; 8 * COUNT], &[is_stopped.into()]]
            .map(|it| simulator.allocate(it));
        let args = simulator.allocate(&slots.map(u64::to_le_bytes).concat());
        simulator.call(&map_entry(&function, &features), &[args, COUNT as u64]);
        all.extend([output, simulator.bytes(slots[2], 8 * COUNT).to_vec()]);
    }
    all
}

const COUNT: usize = 21;

#[test]
fn a_flag_of_zero_changes_nothing() {
    for output in results(6, 4, false) {
        assert_eq!(output, 7_i64.to_le_bytes().repeat(COUNT));
    }
}

#[test]
fn endless_loops_end_at_once_when_the_flag_is_set() {
    for output in results(7, i64::MAX, true) {
        assert_eq!(output, [0; 8 * COUNT]);
    }
}
