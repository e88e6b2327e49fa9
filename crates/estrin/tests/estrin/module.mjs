// Calls the functions of `wasm.rs`, in the ES module that estrin makes of them.
import assert from "node:assert/strict";
import * as kernels from "./kernels.mjs";

const { scale, centre, turn, odd, bits, twice, load } = kernels;
const { deepEqual, equal, throws } = assert;
const f32 = (...values) => new Float32Array(values);

deepEqual(Object.keys(kernels), ["bits", "centre", "function", "load", "odd", "scale", "turn", "twice"]);
equal(kernels.function(1), 2);
equal(load(), 42n);
equal(scale(9, 2), 6);
deepEqual(scale(f32(1, 4), 2), f32(2, 4));
deepEqual(scale(4, [1, 3]), f32(2, 6));
deepEqual(scale(f32(), 2), f32());
deepEqual(centre(f32(1, 5, 3), 2), [f32(-4, 4, 0), 1n]);
deepEqual(centre(f32(), 2), [f32(), -1n]);
deepEqual(turn(new Float64Array([1, 2, 3, 4]), { re: 0, im: 1 }), new Float64Array([-2, 1, -4, 3]));
deepEqual(turn({ re: 1, im: 2 }, 2), { re: 2, im: 4 });
deepEqual(odd(new Uint8ClampedArray([255, 2])), [new Uint8Array([1, 0]), new Uint8Array([0, 3])]);
deepEqual(odd(199), [true, 200]);
equal(bits(2n ** 64n - 1n), 2n ** 63n - 1n);
deepEqual(twice(new Uint16Array([0x3c00])), new Uint16Array([0x4000]));

// Many blocks and a part of one; a reduction for which the memory must grow; and results in place.
const n = 100_003;
const squares = () => Float32Array.from({ length: n }, (_, index) => (index % 1000) ** 2);
const roots = Float32Array.from({ length: n }, (_, index) => index % 1000);
deepEqual(scale(squares(), 1), roots);
equal(centre(roots, 1)[1], 999n);
const same = squares();
equal(scale(same, 1, same), same);
deepEqual(same, roots);
const shifted = squares();
deepEqual(scale(shifted.subarray(0, n - 5), 1, shifted.subarray(5)), roots.subarray(0, n - 5));

throws(() => scale(f32(1)), /scale\(x, k\) was given 1 arguments/);
throws(() => scale(f32(1), f32(1, 2)), /differ in length/);
throws(() => scale(f32(1), 1, f32(1, 2)), /differ in length/);
throws(() => scale(new Float64Array(1), 1), /`x` of scale takes Float32Array, not Float64Array/);
throws(() => scale(new DataView(new ArrayBuffer(4)), 1), /not DataView/);
throws(() => scale("1", 1), /not string/);
throws(() => scale(f32(1), 1, 0), /takes Float32Array, not number/);
throws(() => centre(f32(1, 2), f32(1, 2)), /`k` of centre is uniform/);
throws(() => turn(new Float64Array(3), 1), /pairs/);
throws(() => turn({ re: 1 }, 1), /not undefined/);
for (const value of [256, -1, 0.5, NaN]) throws(() => odd(value), /is u8, which cannot hold/);
throws(() => twice(1), /bits/);
