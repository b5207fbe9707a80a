// Stacks that are known by construction. usage: frames.js FUNCTION
'use strict';
const { fork } = require('child_process');
const vm = require('vm');
const { Worker, isMainThread } = require('worker_threads');

const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

function step(x) {
  return Math.imul(x, x) % 1000003 + 7; // the inlined line
}

function burn(ms) {
  let x = 1;
  for (const end = cpuMs() + ms; cpuMs() < end;) {
    for (let i = 0; i < 100000; i++) x = step(x); // the hot loop
  }
  return x;
}

function underGenerator() { burn(80); }
function underAsync() { burn(80); }
function underSort() { burn(80); }
function underJson() { burn(80); }
function* generator() { yield underGenerator(); }
async function resumed() { await null; underAsync(); }
class Größe测试 { constructor() { burn(80); } }
const holder = {};
holder.inferred = function () { burn(80); };

function matching() {
  const text = 'a'.repeat(3000);
  for (const end = cpuMs() + 80; cpuMs() < end;) text.replace(/a*b$|a*c/g, () => '');
}

// The scope of a function with this many captured variables has another layout.
const names = Array.from({ length: 80 }, (_, i) => `v${i}`);
const crowded = vm.runInThisContext(
  `(function crowded(burn) { let ${names}; burn(80); return () => [${names}]; })`, { filename: 'made/' + names[1] + '/up.js' });

function kinds() {
  generator().next();
  [1, 2].sort(underSort);
  JSON.stringify({ toJSON: underJson });
  new Größe测试();
  holder.inferred();
  crowded(burn);
  matching();
  resumed();
}

function dive(depth) { return depth ? dive(depth - 1) + 1 : burn(300); }
function deep() { dive(3000); }

// Functions that are made, run, moved and freed. Each has its own number, file and line.
function fleeting() {
  for (let i = 0; i < 60; i++) {
    const source = `${'\n'.repeat(i)}function inner${i}() { burn(6); } function outer${i}() { inner${i}(); } outer${i}();`;
    vm.compileFunction(source, ['burn'], { filename: `made${i}.js` })(burn);
    if (i % 6 === 0) global.gc();
  }
}

function inWorker() { burn(200); }
function workers() {
  if (!isMainThread || process.send) inWorker();
  else new Worker(__filename, { argv: ['workers'], execArgv: [...process.execArgv] }).on('exit', () => fork(__filename, ['workers']));
}

function forever() {
  console.log('ready');
  for (;;) burn(10);
}

function waiting() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300); }
function busy() { burn(100); }
function busyAndWaiting() { burn(100); waiting(); }

// A profiler takes a moment to recognize a new process.
while (cpuMs() < 200);
({ kinds, deep, fleeting, workers, forever, busy, busyAndWaiting })[process.argv[2]]();
