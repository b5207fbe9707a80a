// Ordinary JavaScript work, with deep and varied stacks: mixed.js SECONDS.
'use strict';

let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;

function grow(depth) {
  if (depth === 0) return { value: random(1000), name: `leaf${random(500)}` };
  return { children: Array.from({ length: 1 + random(3) }, () => grow(depth - 1)) };
}

function sum(node) {
  return node.children ? node.children.reduce((total, child) => total + sum(child), 0) : node.value;
}

function names(node) {
  return node.children ? node.children.flatMap(names) : [node.name.replace(/\d+/, (n) => n * 2)];
}

const end = Date.now() + 1000 * Number(process.argv[2]);
while (Date.now() < end) {
  const tree = JSON.parse(JSON.stringify(grow(4 + random(6))));
  sum(tree);
  new Map(names(tree).sort((a, b) => a.localeCompare(b)).map((name) => [name, name.length]));
}
