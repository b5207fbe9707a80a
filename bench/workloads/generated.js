// Makes and runs many small functions: generated.js COUNT.
'use strict';

for (let i = 0; i < Number(process.argv[2]); i++) {
  const body = `let sum = ${i}; for (let n = 0; n < 1500; n++) sum = (sum * 31 + n) % 9973; return sum;`;
  new Function(`return function generated${i}() { ${body} }`)()();
}
