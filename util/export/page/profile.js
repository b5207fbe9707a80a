// The page's data, and the figures that follow from it. Names are only ever used as text.
'use strict';

/**
 * The stacks form a tree of nodes, each after its parent. A node is at a site: a function and, with
 * --source, a line. A trace is a node in one task, table and state. A cell is a trace's weight in
 * each of a run of slots of time.
 *
 * Of the heap's tables, `live` and `peak` have what was held at one moment. `growth` is no view: its
 * cells, which may be negative, add up to what was held at any other.
 *
 * @typedef {object} Profile
 * @property {string} title
 * @property {string[]} trust
 * @property {boolean} isRelative as --percentage says
 * @property {number|null} firstTable if one was asked for
 * @property {{name: string, isTime: boolean, isClock: boolean, isSize: boolean, heapView: string, samples: number}[]} tables
 * @property {{comm: string, pid: number, tid: number, lastSeen: number}[]} tasks a thread under one name
 * @property {string[]} states
 * @property {string[]} objects
 * @property {string[]} functionName
 * @property {string[]} functionSimpleName without template arguments; empty if that is the name
 * @property {number[]} functionObject
 * @property {string[]} functionKind
 * @property {number[]} functionIsWanted by --symbols and --dsos
 * @property {number[]} siteFunction
 * @property {number[]} nodeParentDistance how far back the parent is; a root's is before node 0
 * @property {number[]} nodeSite
 * @property {number[]} traceNode NONE for the samples that only count toward 100%
 * @property {number[]} traceOwnerDistance how far above that the node is whose Self the trace is
 * @property {number[]} traceTask
 * @property {number[]} traceTable
 * @property {number[]} traceState
 * @property {string} startNs
 * @property {number} slotCount
 * @property {number} slotNs
 * @property {number[]} cellTrace
 * @property {number[]} cellSlot
 * @property {number[]} cellLength
 * @property {number[]} cellWeight
 * @property {Code} [code]
 */

const NONE = -1;

/** @type {Profile} */
const profile = JSON.parse(document.getElementById('data')?.textContent ?? '');

// ---- What no selection changes

const parentOf = Int32Array.from(profile.nodeParentDistance, (distance, node) => node - distance);
const functionOf = Int32Array.from(profile.nodeSite, (site) => profile.siteFunction[site]);
const ownerOf = Int32Array.from(profile.traceNode, (node, trace) => {
  for (let steps = profile.traceOwnerDistance[trace]; steps; steps--) node = parentOf[node];
  return node;
});

/** The nodes below each node, as linked lists. The roots hang under a node past the last. */
const firstChild = new Int32Array(parentOf.length + 1).fill(NONE);
const nextSibling = new Int32Array(parentOf.length);
parentOf.forEach((parent, node) => {
  const above = parent === NONE ? parentOf.length : parent;
  nextSibling[node] = firstChild[above];
  firstChild[above] = node;
});

/** @typedef {{tid: number, label: string, formerNames: string[], cells: number[]}} Thread */

/** By task. A thread goes by the last of its names. */
function mergeTasks() {
  /** @type {Map<number, Thread>} */
  const byTid = new Map();
  for (const { comm, tid } of [...profile.tasks].sort((a, b) => b.lastSeen - a.lastSeen)) {
    const known = byTid.get(tid);
    if (!known) byTid.set(tid, { tid, label: `${comm} ${tid}`, formerNames: [], cells: [] });
    else if (known.label !== `${comm} ${tid}` && !known.formerNames.includes(comm)) known.formerNames.push(comm);
  }
  return profile.tasks.flatMap(({ tid }) => byTid.get(tid) ?? []);
}

/**
 * Whether the trace passed the command line's filters.
 * @param {number} trace
 */
function isWanted(trace) {
  return ownerOf[trace] !== NONE && profile.functionIsWanted[functionOf[ownerOf[trace]]] === 1;
}

const threadOfTask = mergeTasks();
profile.cellTrace.forEach((trace, cell) => isWanted(trace) && threadOfTask[profile.traceTask[trace]].cells.push(cell));
const threads = [...new Set(threadOfTask)].filter((thread) => thread.cells.length);

/** @param {(table: Profile['tables'][0]) => boolean} test */
function tablesWhere(test) {
  return profile.tables.flatMap((table, index) => (test(table) ? [index] : []));
}

const waitTables = tablesWhere(({ name }) => name.startsWith('offcpu-'));
const idleTables = tablesWhere(({ name }) => name === 'offcpu-idle');
const clockTables = tablesWhere(({ isClock }) => isClock).slice(0, 1);

/**
 * @param {string} name of a view
 * @param {boolean} inBytes
 */
function heapTables(name, inBytes) {
  return tablesWhere(({ heapView, isSize }) => heapView === name && isSize === inBytes);
}

/**
 * A table of `prof report`, or some of them added up as --wall and --off-cpu do.
 * @typedef {{name: string, isTime: boolean, isSize: boolean, heapView: string, tables: number[], weight: number}} ShownEvent
 */

/** @returns {ShownEvent[]} */
function listEvents() {
  const weights = profile.tables.map(() => 0);
  profile.cellTrace.forEach((trace, cell) => (weights[profile.traceTable[trace]] += profile.cellLength[cell] * profile.cellWeight[cell]));
  const listed = profile.tables.map(({ name, isTime, isSize, heapView }, index) => ({ name, isTime, isSize, heapView, tables: [index] }));
  const ofTime = { isTime: true, isSize: false, heapView: '' };
  const stalls = waitTables.filter((table) => !idleTables.includes(table));
  if (stalls.length) listed.unshift({ name: 'off-cpu', ...ofTime, tables: stalls });
  if (stalls.length && clockTables.length) listed.unshift({ name: 'wall-clock', ...ofTime, tables: [...clockTables, ...waitTables] });
  return listed
    .map((event) => ({ ...event, weight: sum(event.tables.map((table) => weights[table])) }))
    .filter(({ heapView, weight }) => (heapView ? heapView !== 'growth' : weight > 0));
}

const events = listEvents();

/** Wall time says little when most of it is that of idle threads. */
function firstEvent() {
  const ofTable = (/** @type {number|null} */ table) => events.find(({ tables }) => tables.length === 1 && tables[0] === table);
  const isMostlyIdle = 2 * (ofTable(idleTables[0])?.weight ?? 0) > events[0].weight;
  return ofTable(profile.firstTable) ?? (isMostlyIdle ? ofTable(clockTables[0]) : undefined) ?? events[0];
}

// ---- Weights

/** @param {Iterable<number>} numbers */
function sum(numbers) {
  let result = 0;
  for (const number of numbers) result += number;
  return result;
}

/**
 * A cell's weight in the slots up to, but without, `to`.
 * @param {number} cell
 * @param {number} from
 * @param {number} to
 */
function weightWithin(cell, from, to) {
  const slot = profile.cellSlot[cell];
  return profile.cellWeight[cell] * Math.max(0, Math.min(to, slot + profile.cellLength[cell]) - Math.max(from, slot));
}

/**
 * Adds each node's weight to all that lie above it.
 * @param {Float64Array} weights
 */
function addUpward(weights) {
  for (let node = parentOf.length - 1; node >= 0; node--) {
    if (parentOf[node] !== NONE) weights[parentOf[node]] += weights[node];
  }
  return weights;
}

/**
 * The tables and the slots whose cells add up to an event's figures in a range.
 * @param {ShownEvent} event
 * @param {number[]} range
 */
function cellsOf({ heapView, isSize, tables }, [from, to]) {
  if (heapView !== 'live') return { tables, from, to };
  return { tables: to < profile.slotCount ? heapTables('growth', isSize) : tables, from: 0, to };
}

/**
 * The weights, by node, of what a view selects.
 * @param {View} view
 */
function weigh({ event, thread, range, hiddenStates, isRelative }) {
  const [leaves, self, reached] = [0, 0, 0].map(() => new Float64Array(parentOf.length));
  const ofState = profile.states.map(() => 0);
  const isHidden = profile.states.map((state) => hiddenStates.includes(state));
  const { tables, from, to } = cellsOf(event, range);
  let all = 0;
  let shown = 0;
  profile.cellTrace.forEach((trace, cell) => {
    const weight = tables.includes(profile.traceTable[trace]) ? weightWithin(cell, from, to) : 0;
    const node = profile.traceNode[trace];
    all += weight;
    if (!weight || node === NONE || (thread && threadOfTask[profile.traceTask[trace]] !== thread)) return;
    if (isWanted(trace)) ofState[profile.traceState[trace]] += weight;
    if (isHidden[profile.traceState[trace]]) return;
    // As in report, a wanted function's Children include the samples in functions that are not.
    reached[node] += weight;
    if (!isWanted(trace)) return;
    leaves[node] += weight;
    self[ownerOf[trace]] += weight;
    shown += weight;
  });
  return { leaves, drawn: addUpward(leaves.slice()), self, children: addUpward(reached), ofState, all, shown, whole: isRelative ? shown : all };
}

/** @type {ReturnType<typeof weigh>} */
let weights;

/**
 * Self and Children by some key of the nodes. A stack that has a key several times counts once.
 * @param {(node: number) => number} keyOf NONE leaves the node out
 */
function addUpBy(keyOf) {
  /** @type {Map<number, {key: number, self: number, children: number, onStack: number}>} */
  const rows = new Map();
  const stack = [];
  for (let node = firstChild[parentOf.length]; node !== NONE;) {
    const key = weights.children[node] ? keyOf(node) : NONE;
    if (key !== NONE && !rows.has(key)) rows.set(key, { key, self: 0, children: 0, onStack: 0 });
    const row = rows.get(key);
    stack.push(row);
    if (row) {
      row.self += weights.self[node];
      row.children += row.onStack++ ? 0 : weights.children[node];
    }
    let next = weights.children[node] ? firstChild[node] : NONE;
    for (; next === NONE && node !== NONE; node = parentOf[node]) {
      const left = stack.pop();
      if (left) left.onStack--;
      next = nextSibling[node];
    }
    node = next;
  }
  return [...rows.values()];
}

// ---- Text

/** @param {number} weight */
function share(weight) {
  return weights.whole ? (100 * weight) / weights.whole : 0;
}

/**
 * Rounded as printf does, which takes a tie to the even digit.
 * @param {number} percent
 */
function formatPercent(percent) {
  const isTieAfterEvenDigit = [1, 5].includes((percent * 8) % 8);
  return `${(isTieAfterEvenDigit ? percent - 0.001 : percent).toFixed(2)}%`;
}

/** @param {number} ns */
function formatTime(ns) {
  if (ns >= 1e9) return `${(ns / 1e9).toFixed(2)} s`;
  return ns >= 1e5 || !ns ? `${(ns / 1e6).toFixed(ns >= 1e7 || !ns ? 0 : 2)} ms` : `${(ns / 1e3).toFixed(1)} µs`;
}

/** @param {number} bytes */
function formatSize(bytes) {
  const units = ['KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length);
  return power ? `${(bytes / 1024 ** power).toFixed(power < 3 ? 1 : 2)} ${units[power - 1]}` : `${bytes} B`;
}

/**
 * @param {number} weight
 * @param {{isTime: boolean, isSize: boolean}} event
 */
function formatAmount(weight, event) {
  if (event.isSize) return formatSize(weight);
  return event.isTime ? formatTime(weight) : weight.toLocaleString('en');
}

/**
 * @param {number} fn
 * @param {number} room in characters, beyond which the name is simplified
 */
function plainNameOf(fn, room) {
  if (fn === NONE) return 'all';
  return (profile.functionName[fn].length > room && profile.functionSimpleName[fn]) || profile.functionName[fn];
}

/** @param {number} fn */
function nameOf(fn, room = Infinity) {
  return plainNameOf(fn, room) + (profile.functionKind[fn] === 'inlined' ? ' (inlined)' : '');
}

/** @param {number} fn */
function objectOf(fn) {
  return fn === NONE ? '' : profile.objects[profile.functionObject[fn]];
}
