// Spends half of its time in the WebAssembly function "spin", which "outer" calls, and half in one
// that has no name. usage: wasm.js SECONDS
'use strict';

const sized = (bytes) => [bytes.length, ...bytes];
const list = (...items) => [items.length, ...items.flat()];
const section = (id, bytes) => [id, ...sized(bytes)];
const text = (name) => sized([...Buffer.from(name)]);

// loop { if (--n) continue }
const countDown = sized([0, 0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b, 0x0b]);
// tick(n); spin(n); and then the last function
const outer = sized([0, ...[0, 2, 3].flatMap((callee) => [0x20, 0, 0x10, callee]), 0x0b]);
const module_ = new WebAssembly.Module(new Uint8Array([
  ...Buffer.from('\0asm'), 1, 0, 0, 0,
  ...section(1, list([0x60, 1, 0x7f, 0])),
  ...section(2, list([...text('js'), ...text('tick'), 0, 0])),
  ...section(3, list(0, 0, 0)),
  ...section(7, list([...text('run'), 0, 1])),
  ...section(10, list(outer, countDown, countDown)),
  ...section(0, [...text('name'), ...section(1, list([1, ...text('outer')], [2, ...text('spin')]))]),
]));
const { run } = new WebAssembly.Instance(module_, { js: { tick() {} } }).exports;

function main(seconds) {
  while (process.cpuUsage().user < seconds * 1e6) run(5e6);
}

main(Number(process.argv[2]));
