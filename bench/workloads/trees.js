// A fixed amount of ordinary JavaScript work, with deep calls: trees.js FILE TIMES. It writes its time to FILE.
'use strict';

function fill(words, prefix, depth) {
  const key = prefix.slice(prefix.length / 2);
  words.set(key, (words.get(key) ?? 0) + depth);
  if (depth === 0) return 1;
  return fill(words, `${prefix}a`, depth - 1) + (depth % 4 === 0 ? fill(words, prefix + depth, depth - 1) : 0);
}

const start = performance.now();
for (let i = 0; i < Number(process.argv[3]); i++) fill(new Map(), '', 40);
require('fs').writeFileSync(process.argv[2], String((performance.now() - start) / 1000));
