// Spends 60% of its time in heavy(), 30% in light() and 10% in tiny(), which is small enough to be
// inlined. usage: callers.js SECONDS
'use strict';

function tiny(x) {
  return Math.imul(x, x) % 1000003 + 7;
}

function viaTiny(x) {
  for (let i = 0; i < 10000; i++) x = tiny(x);
  return x;
}

function light(x) {
  for (let i = 0; i < 30000; i++) x = Math.imul(x, x) % 1000003 + 7;
  return x;
}

function heavy(x) {
  for (let i = 0; i < 60000; i++) x = Math.imul(x, x) % 1000003 + 7;
  return x;
}

function main(seconds) {
  let x = 1;
  while (process.cpuUsage().user < seconds * 1e6) {
    x = [heavy, light].reduce((y, run) => run(y), x);
    x = viaTiny(x);
  }
}

main(Number(process.argv[2]));
