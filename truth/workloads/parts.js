// parts.js SECONDS PART...: as parts.c, for node. With no part, it runs tsc under V8's own profiler
// instead, which is the one behind --cpu-prof, and prints the functions that that found hottest.
'use strict';
const fs = require('fs');
const inspector = require('inspector');

const TURN_SECONDS = 0.1;
const TYPESCRIPT = '/usr/share/nodejs/typescript/lib';

function leaf_from_left(value) { return Math.imul(value, value) % 1000003 + 7; }
function left_from_calls(value) { return leaf_from_left(leaf_from_left(value)); }
function leaf_from_right(value) { return Math.imul(value, 31) % 1000033 + 3; }
function right_from_calls(value) { return leaf_from_right(leaf_from_right(value)); }

// The stack changes every few nanoseconds, so one that is read late is wrong.
function calls_from_turn() {
  let value = 1;
  for (let i = 0; i < 20000; i++) value = right_from_calls(left_from_calls(value));
  return value;
}

function loop_from_turn() {
  let value = 1;
  for (let i = 0; i < 80000; i++) value = Math.imul(value, value) % 1000003 + 7;
  return value;
}

// Builtins, native code and the collector, with calls back into JavaScript.
function library_from_turn() {
  const rows = Array.from({ length: 300 }, (_, i) => ({ name: `row${(i * 7919) % 1000}`.replace(/\d+/, (n) => n * 2) }));
  return JSON.parse(JSON.stringify(rows)).sort((a, b) => (a.name < b.name ? -1 : 1));
}

// The time of this thread alone, as others compile and collect meanwhile.
function threadSeconds() {
  return parseInt(fs.readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e9;
}

function turn(step) {
  for (const end = process.hrtime.bigint() + BigInt(TURN_SECONDS * 1e9); process.hrtime.bigint() < end;) step();
}

function takeTurns(seconds, steps) {
  const times = new Map(steps.map((step) => [step.name, 0]));
  const start = threadSeconds();
  for (let index = 0, now = start; now < start + seconds; index++) {
    const step = steps[index % steps.length];
    const before = now;
    turn(step);
    now = threadSeconds();
    times.set(step.name, times.get(step.name) + now - before);
  }
  times.forEach((time, name) => console.log(name, time.toFixed(6)));
}

function watched_by_peer(seconds) {
  const ts = require(`${TYPESCRIPT}/typescript.js`);
  for (const end = threadSeconds() + seconds; threadSeconds() < end;) {
    ts.getPreEmitDiagnostics(ts.createProgram([`${TYPESCRIPT}/typescript.d.ts`], { strict: true, types: [], lib: ['lib.es2020.d.ts', 'lib.dom.d.ts'] }));
  }
}

function compareWithPeer(seconds) {
  const session = new inspector.Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.start');
  watched_by_peer(seconds);
  session.post('Profiler.stop', (error, { profile }) => {
    const counts = new Map();
    for (const { callFrame: { functionName, url }, hitCount } of profile.nodes) {
      const name = functionName || '(anonymous)';
      if (url) counts.set(name, (counts.get(name) ?? 0) + hitCount);
    }
    counts.forEach((count, name) => fs.writeSync(1, `peer ${count} ${name}\n`));
  });
}

const [seconds, ...names] = process.argv.slice(2);
const parts = { calls: calls_from_turn, loop: loop_from_turn, library: library_from_turn };
console.log('ready');
fs.readFileSync(0);
if (names.length) takeTurns(Number(seconds), names.map((name) => parts[name]));
else compareWithPeer(Number(seconds));
