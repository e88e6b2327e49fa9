// Calls a kernel from JavaScript:
//
//     estrin compile -e 'mish(x: f32) = x*tanh(softplus(x))' --target wasm -o mish.wasm
//     node mish.mjs mish.wasm
import { readFileSync } from "node:fs";

// In a browser: await WebAssembly.instantiateStreaming(fetch("mish.wasm"))
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const { mish, mish_map, memory, __heap_base } = instance.exports;

console.log(`mish(1) = ${mish(1).toFixed(6)}`);

// From __heap_base on, the memory is ours: first the arrays' addresses, then the arrays.
const n = 100_001;
const args = __heap_base.value;
const [input, output] = [args + 16, args + 16 + 4 * n];
// Growing detaches all views of the memory, so it comes first.
memory.grow(Math.ceil((16 + 8 * n) / 65536));
new Uint32Array(memory.buffer, args, 2).set([input, output]);
const x = new Float32Array(memory.buffer, input, n);
const y = new Float32Array(memory.buffer, output, n);

for (let i = 0; i < n; i++) x[i] = -5 + (10 * i) / (n - 1);
mish_map(args, n);
console.log(`its minimum is ${y.reduce((a, b) => Math.min(a, b)).toFixed(6)}`);
