// Calls both entry points of a kernel on a copy of the arena, which begins at `__heap_base`.
import { readFileSync } from "node:fs";

const arena = readFileSync(0);

function call(file, symbol, count, inputs, mapOutputs, scalarOutputs) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(file)));
  const { memory, __heap_base: { value: base } } = exports;
  const arrays = [...inputs, ...mapOutputs];
  const args = base + 4 * Math.ceil(arena.length / 4);
  memory.grow(Math.ceil((args - base + 4 * arrays.length) / 65536));
  const copy = new Uint8Array(memory.buffer, base, arena.length);
  copy.set(arena);

  new Uint32Array(memory.buffer, args).set(arrays.map(({ start }) => base + start));
  exports[`${symbol}_map`](args, count);

  const element = ({ View, parts, start, step }, index) =>
    new View(memory.buffer, base + start + index * step, parts);
  const returns = scalarOutputs.length === 1 && scalarOutputs[0].parts === 1;
  // A function that reduces has no scalar form.
  const calls = scalarOutputs.length > 0 ? count : 0;
  for (let index = 0; index < calls; index++) {
    const scalars = inputs.flatMap((array) => [...element(array, index)]);
    const results = scalarOutputs.map((array) => element(array, index));
    if (!returns) {
      exports[symbol](...scalars, ...results.map((result) => result.byteOffset));
      continue;
    }
    const result = exports[symbol](...scalars);
    results[0][0] = result;
    if (!Object.is(results[0][0], result)) throw Error(`${symbol} did not extend ${result}`);
  }
  arena.set(copy);
}
