// Times wasm kernels beside loops over JavaScript's Math: node wasm.mjs ESTRIN [TYPE] [TIER]
import { execFileSync } from "node:child_process";

const [estrin, type = "f32", tier = "precise"] = process.argv.slice(2);
const View = { f32: Float32Array, f64: Float64Array }[type];
const RANGES = { exp: [-20, 20], log: [0.001, 1000], tanh: [-5, 5], sin: [-10, 10] };
const ELEMENTS = 16384;
const ROUNDS = 300;

/** The kernel, and the arrays that it reads and writes. */
function load(name) {
  const options = ["--target", "wasm", "--type", type, "--accuracy", tier, "-o", "-"];
  const module = execFileSync(estrin, ["compile", "-e", `${name}(x)`, ...options]);
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(module));
  const [args, bytes] = [exports.__heap_base.value, ELEMENTS * View.BYTES_PER_ELEMENT];
  exports.memory.grow(Math.ceil((64 + 2 * bytes) / 65536));
  const starts = [args + 64, args + 64 + bytes];
  new Uint32Array(exports.memory.buffer, args).set(starts);
  const [x, y] = starts.map((start) => new View(exports.memory.buffer, start, ELEMENTS));
  return { kernel: () => exports.f_map(args, ELEMENTS), x, y };
}

/** The least time of each, in ns per element. They take turns, and the engine has time to optimize. */
function race(...runs) {
  const best = runs.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++) {
    runs.forEach((run, index) => {
      const start = performance.now();
      run();
      best[index] = Math.min(best[index], ((performance.now() - start) * 1e6) / ELEMENTS);
    });
  }
  return best;
}

const print = (...cells) => console.log(cells.map((cell) => cell.padStart(12)).join(""));
console.log(`node ${process.version}, ${type}, ${tier}; ns per element`);
print("function", "estrin", "Math", "ratio");
for (const [name, [low, high]] of Object.entries(RANGES)) {
  const { kernel, x, y } = load(name);
  // Multiples of the golden ratio cover the range evenly, out of order.
  x.forEach((_, i) => (x[i] = low + (high - low) * ((i * 0.6180339887) % 1)));
  const expected = new View(ELEMENTS);
  // Each loop is a function of its own, so that the engine sees one callee in it.
  const loop = Function("x", "y", `for (let i = 0; i < x.length; i++) y[i] = Math.${name}(x[i]);`);
  const [ours, theirs] = race(kernel, () => loop(x, expected));
  if (!y.every((value, i) => Math.abs(value - expected[i]) <= 1e-6 * Math.abs(expected[i]))) {
    throw Error(`the results of ${name} differ`);
  }
  print(name, ...[ours, theirs, theirs / ours].map((figure) => figure.toFixed(2)));
}
