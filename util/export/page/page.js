// The script of the flame graph page. Names from the profile are only ever used as text.
'use strict';

/**
 * The stacks form a tree of nodes, each after its parent. A trace is a node in one thread and
 * event; a cell is a trace's weight within one slot of time.
 *
 * @typedef {{text: string, isSource: boolean, shares: number[]}} CodeLine
 * @typedef {object} Profile
 * @property {string} title
 * @property {string[]} trust
 * @property {number|null} firstEvent if one was asked for
 * @property {{name: string, isTime: boolean, isOffCpu: boolean, samples: number}[]} events
 * @property {{name: string, pid: number, tid: number}[]} threads
 * @property {string[]} objects
 * @property {string[]} functionName
 * @property {string[]} functionSimpleName without template arguments; empty if that is the name
 * @property {number[]} functionObject
 * @property {string[]} functionKind
 * @property {number[]} nodeParentDistance how far back the parent is; a root's is before node 0
 * @property {number[]} nodeFunction
 * @property {number[]} traceNode
 * @property {number[]} traceThread
 * @property {number[]} traceEvent
 * @property {number} slotCount
 * @property {number} slotNs
 * @property {number[]} cellSlot
 * @property {number[]} cellTrace
 * @property {number[]} cellWeight
 * @property {Object<string, CodeLine[]>|null} code by function
 */

/**
 * A box of the flame graph. Its children are made when it is first drawn.
 *
 * @typedef {object} Box
 * @property {number} fn a function, or NONE in the root
 * @property {number} weight
 * @property {number} depth
 * @property {Box|null} parent
 * @property {Box[]|null} children
 * @property {number[]} nodes upright: the nodes below it; inverted: where each stack has got to
 * @property {number[]} weights of those nodes
 */

const NONE = -1;
const ROW_HEIGHT = 18;
const TRACK_HEIGHT = 20;
const LABEL_WIDTH = 170;
const MOST_TRACKS = 8;
const MOST_ROWS = 300;
const MOST_NEIGHBOURS = 10;
const WIDEST_IN_TABLE = 36; // a longer name loses its template arguments
const DEEPEST_DRAWN = 900; // browsers limit a canvas's height

/**
 * @template {HTMLElement} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`no ${selector}`);
  return element;
}

/** @type {Profile} */
const profile = JSON.parse(find('#data', HTMLElement).textContent ?? '');
const parentOf = Int32Array.from(profile.nodeParentDistance, (distance, node) => node - distance);
const functionOf = profile.nodeFunction;
const eventMenu = find('#event', HTMLSelectElement);
const threadMenu = find('#thread', HTMLSelectElement);
const invertedBox = find('#inverted', HTMLInputElement);
const searchBox = find('#search', HTMLInputElement);
const timeline = find('#timeline', HTMLCanvasElement);
const flame = find('#flame', HTMLCanvasElement);

// ---- Facts about the tree that no filter changes

/** The nodes below each node, as linked lists. The roots hang under a node past the last. */
const firstChild = new Int32Array(parentOf.length + 1).fill(NONE);
const nextSibling = new Int32Array(parentOf.length);
/** Whether a node's function does not occur again above it, so that recursion counts once. */
const isOutermost = new Uint8Array(parentOf.length);
/** Where a node's self time goes: as in prof report, to the innermost function that is not inlined. */
const ownerOf = new Int32Array(parentOf.length);

function linkNodes() {
  parentOf.forEach((parent, node) => {
    ownerOf[node] = parent !== NONE && profile.functionKind[functionOf[node]] === 'inlined' ? ownerOf[parent] : functionOf[node];
    const above = parent === NONE ? parentOf.length : parent;
    nextSibling[node] = firstChild[above];
    firstChild[above] = node;
  });
  const onStack = new Uint32Array(profile.functionName.length);
  for (let node = firstChild[parentOf.length]; node !== NONE;) {
    isOutermost[node] = Number(onStack[functionOf[node]]++ === 0);
    let next = firstChild[node];
    for (; next === NONE && node !== NONE; node = parentOf[node]) {
      onStack[functionOf[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
}

/** The choices of the event menu: each event, and time added up where that means something. */
function listViews() {
  const views = profile.events.map(({ name, isTime }, index) => ({ name, isTime, events: [index] }));
  const waits = profile.events.flatMap((event, index) => (event.isOffCpu ? [index] : []));
  const clock = profile.events.findIndex((event) => event.isTime && !event.isOffCpu);
  const sampled = views.filter((view) => profile.events[view.events[0]].samples > 0);
  if (waits.length > 1) sampled.push({ name: 'off-CPU', isTime: true, events: waits });
  if (waits.length && clock !== NONE) sampled.unshift({ name: 'wall-clock', isTime: true, events: [clock, ...waits] });
  return sampled;
}

const views = listViews();

// ---- What is selected, and the weights that follow from it

const state = {
  /** @type {[number, number]|null} slots, the second excluded */
  range: null,
  self: new Float64Array(0),
  total: new Float64Array(0),
  whole: 0,
  matches: new Uint8Array(profile.functionName.length),
  sortKey: 'self',
  fn: NONE,
};

function currentView() {
  return views[eventMenu.selectedIndex];
}

function weigh() {
  const [from, to] = state.range ?? [0, profile.slotCount];
  const events = currentView().events;
  const thread = Number(threadMenu.value);
  state.self = new Float64Array(parentOf.length);
  state.whole = 0;
  profile.cellTrace.forEach((trace, cell) => {
    const slot = profile.cellSlot[cell];
    if (slot < from || slot >= to || !events.includes(profile.traceEvent[trace])) return;
    if (thread !== NONE && profile.traceThread[trace] !== thread) return;
    state.self[profile.traceNode[trace]] += profile.cellWeight[cell];
    state.whole += profile.cellWeight[cell];
  });
  state.total = state.self.slice();
  for (let node = parentOf.length - 1; node >= 0; node--) {
    if (parentOf[node] !== NONE) state.total[parentOf[node]] += state.total[node];
  }
}

/** @param {number} weight */
function share(weight) {
  return state.whole ? (100 * weight) / state.whole : 0;
}

/** @param {number} ns */
function formatTime(ns) {
  return ns >= 1e9 ? `${(ns / 1e9).toFixed(2)} s` : `${(ns / 1e6).toFixed(ns >= 1e7 ? 0 : 2)} ms`;
}

/** @param {number} weight */
function formatWeight(weight) {
  return `${share(weight).toFixed(2)}%  ${currentView().isTime ? formatTime(weight) : weight.toLocaleString()}`;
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

/**
 * A name for a box: it gives up its scopes before its end.
 * @param {number} fn
 * @param {number} room in characters
 */
function labelOf(fn, room) {
  let label = plainNameOf(fn, room);
  while (label.length > room && /::[^<]/.test(label)) label = label.replace(/^.*?::(?!<)/, '');
  return label.length > room ? `${label.slice(0, room - 1)}…` : label;
}

/** @param {number} fn */
function objectOf(fn) {
  return fn === NONE ? '' : profile.objects[profile.functionObject[fn]];
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function startDrawing(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext('2d');
  if (!context) throw new Error('no canvas');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '11px monospace';
  context.textBaseline = 'middle';
  return context;
}

// ---- The flame graph

/** @type {{root: Box, zoomed: Box, selected: Box, drawn: {box: Box, x: number, width: number}[][]}} */
let graph;

/** @param {Box} box */
function childrenOf(box) {
  if (box.children) return box.children;
  /** @type {Map<number, Box>} */
  const byFunction = new Map();
  box.nodes.forEach((node, index) => {
    const fn = functionOf[node];
    const child = byFunction.get(fn) ?? { fn, weight: 0, depth: box.depth + 1, parent: box, children: null, nodes: [], weights: [] };
    byFunction.set(fn, child);
    child.weight += box.weights[index];
    if (!invertedBox.checked) addNodesBelow(child, node);
    else if (parentOf[node] !== NONE) addNode(child, parentOf[node], box.weights[index]);
  });
  box.nodes = box.weights = [];
  box.children = [...byFunction.values()].sort((a, b) => b.weight - a.weight);
  return box.children;
}

/**
 * @param {Box} box
 * @param {number} node
 * @param {number} weight
 */
function addNode(box, node, weight) {
  if (!weight) return;
  box.nodes.push(node);
  box.weights.push(weight);
}

/**
 * @param {Box} box
 * @param {number} above
 */
function addNodesBelow(box, above) {
  for (let node = firstChild[above]; node !== NONE; node = nextSibling[node]) addNode(box, node, state.total[node]);
}

/**
 * The box of a new graph that has the same path as one of the old, as far as there is one.
 * @param {Box} root
 * @param {Box|undefined} old
 * @returns {Box}
 */
function counterpart(root, old) {
  if (!old?.parent) return root;
  const parent = counterpart(root, old.parent);
  return childrenOf(parent).find((child) => child.fn === old.fn && child.depth === old.depth) ?? parent;
}

function plantGraph() {
  /** @type {Box} */
  const root = { fn: NONE, weight: state.whole, depth: 0, parent: null, children: null, nodes: [], weights: [] };
  if (invertedBox.checked) state.self.forEach((weight, node) => addNode(root, node, weight));
  else addNodesBelow(root, parentOf.length);
  graph = { root, zoomed: counterpart(root, graph?.zoomed), selected: counterpart(root, graph?.selected), drawn: [] };
}

function layOutGraph() {
  const width = flame.clientWidth;
  graph.drawn = [];
  for (let box = /** @type {Box|null} */ (graph.zoomed); box; box = box.parent) graph.drawn.unshift([{ box, x: 0, width }]);
  while (graph.drawn.length < DEEPEST_DRAWN) {
    const below = [];
    for (let { box, x } of graph.drawn[graph.drawn.length - 1]) {
      for (const child of childrenOf(box)) {
        const childWidth = (width * child.weight) / graph.zoomed.weight;
        if (childWidth < 0.7) break;
        below.push({ box: child, x, width: childWidth });
        x += childWidth;
      }
    }
    if (!below.length) break;
    graph.drawn.push(below);
  }
}

/** @param {number} fn */
function colourOf(fn) {
  const kind = fn === NONE ? 'mark' : profile.functionKind[fn];
  if (fn !== NONE && state.matches[fn]) return '#e08cf0';
  const fixed = { mark: '#cfd4da', kernel: '#9cc9e8', jit: '#a8d99a', inlined: '#fbe3a6' }[kind];
  return fixed ?? ['#f9c74f', '#f8b057', '#f6a15c', '#fad06a', '#f4935f'][fn % 5];
}

function drawGraph() {
  layOutGraph();
  const context = startDrawing(flame, graph.drawn.length * ROW_HEIGHT);
  const characterWidth = context.measureText('m').width;
  graph.drawn.forEach((row, depth) => {
    for (const { box, x, width } of row) {
      const y = depth * ROW_HEIGHT;
      const room = Math.floor((width - 6) / characterWidth);
      context.globalAlpha = depth < graph.zoomed.depth ? 0.55 : 1;
      context.fillStyle = colourOf(box.fn);
      context.fillRect(x, y, Math.max(width - 0.6, 0.5), ROW_HEIGHT - 1);
      context.fillStyle = '#1c2026';
      if (room > 2) context.fillText(labelOf(box.fn, room), x + 3, y + ROW_HEIGHT / 2);
      if (box !== graph.selected) continue;
      context.lineWidth = 2;
      context.strokeStyle = themeColour('--accent');
      context.strokeRect(x + 1, y + 1, width - 2, ROW_HEIGHT - 3);
    }
  });
  describe(graph.selected);
}

/** @param {Box} box */
function describe(box) {
  find('#details', HTMLElement).textContent = `${formatWeight(box.weight)} · ${nameOf(box.fn)} ${objectOf(box.fn) && `· ${objectOf(box.fn)}`}`;
}

/** @param {MouseEvent} event */
function boxAt(event) {
  return graph.drawn[Math.floor(event.offsetY / ROW_HEIGHT)]?.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width)?.box;
}

/**
 * @param {Box|null|undefined} box
 * @param {boolean} zooms
 */
function selectBox(box, zooms) {
  if (!box) return;
  graph.selected = box;
  if (zooms || box.depth < graph.zoomed.depth) graph.zoomed = box;
  drawGraph();
  if (box.fn !== NONE) selectFunction(box.fn);
}

/** @param {KeyboardEvent} event */
function moveInGraph(event) {
  const { selected } = graph;
  const row = (graph.drawn[selected.depth] ?? []).map(({ box }) => box);
  const target = new Map([
    ['ArrowUp', selected.parent],
    ['ArrowDown', childrenOf(selected)[0]],
    ['ArrowLeft', row[row.indexOf(selected) - 1]],
    ['ArrowRight', row[row.indexOf(selected) + 1]],
    ['Enter', selected],
    ['Escape', graph.root],
  ]);
  if (!target.has(event.key)) return;
  event.preventDefault();
  selectBox(target.get(event.key), event.key === 'Enter');
  const frame = find('#flame-window', HTMLElement);
  const y = graph.selected.depth * ROW_HEIGHT;
  frame.scrollTop = Math.min(Math.max(frame.scrollTop, y + ROW_HEIGHT - frame.clientHeight), y);
}

// ---- The timeline

/** The busiest threads, with their weight in each slot. */
function listTracks() {
  const events = currentView().events;
  /** @type {Map<number, {thread: number, sum: number, slots: Float64Array}>} */
  const tracks = new Map();
  const sums = new Float64Array(profile.threads.length);
  const cells = profile.cellTrace.flatMap((trace, cell) => (events.includes(profile.traceEvent[trace]) ? [cell] : []));
  for (const cell of cells) sums[profile.traceThread[profile.cellTrace[cell]]] += profile.cellWeight[cell];
  const chosen = Number(threadMenu.value);
  const busiest = [...sums.keys()].filter((thread) => (chosen === NONE ? sums[thread] > 0 : thread === chosen)).sort((a, b) => sums[b] - sums[a]);
  for (const thread of busiest.slice(0, MOST_TRACKS)) tracks.set(thread, { thread, sum: sums[thread], slots: new Float64Array(profile.slotCount) });
  for (const cell of cells) {
    const track = tracks.get(profile.traceThread[profile.cellTrace[cell]]);
    if (track) track.slots[profile.cellSlot[cell]] += profile.cellWeight[cell];
  }
  return [...tracks.values()];
}

/** @type {ReturnType<typeof listTracks>} */
let tracks = [];

/** @param {number} thread */
function threadLabel(thread) {
  return `${profile.threads[thread].name} ${profile.threads[thread].tid}`;
}

function drawTimeline() {
  const SLOTS_PER_BAR = 5;
  const context = startDrawing(timeline, Math.max(tracks.length, 1) * TRACK_HEIGHT);
  const slotWidth = (timeline.clientWidth - LABEL_WIDTH) / profile.slotCount;
  const bars = tracks.map(({ slots }) =>
    Array.from({ length: profile.slotCount / SLOTS_PER_BAR }, (_, bar) => slots.subarray(bar * SLOTS_PER_BAR, (bar + 1) * SLOTS_PER_BAR).reduce((a, b) => a + b)));
  const tallest = Math.max(1, ...bars.flat());
  tracks.forEach(({ thread }, row) => {
    const bottom = (row + 1) * TRACK_HEIGHT - 1;
    context.fillStyle = themeColour('--text');
    context.fillText(threadLabel(thread), 0, bottom - TRACK_HEIGHT / 2 + 1, LABEL_WIDTH - 8);
    context.fillStyle = themeColour('--stripe');
    context.fillRect(LABEL_WIDTH, bottom - TRACK_HEIGHT + 2, timeline.clientWidth, TRACK_HEIGHT - 2);
    context.fillStyle = '#f6a15c';
    bars[row].forEach((weight, bar) =>
      context.fillRect(LABEL_WIDTH + bar * SLOTS_PER_BAR * slotWidth, bottom, SLOTS_PER_BAR * slotWidth + 0.5, (-(TRACK_HEIGHT - 2) * weight) / tallest));
  });
  const [from, to] = state.range ?? [0, profile.slotCount];
  context.globalAlpha = state.range ? 0.3 : 0;
  context.fillStyle = themeColour('--accent');
  context.fillRect(LABEL_WIDTH + from * slotWidth, 0, (to - from) * slotWidth, timeline.height);
  find('#range', HTMLElement).textContent =
    `${formatTime(from * profile.slotNs)} to ${formatTime(to * profile.slotNs)} · ${state.range ? 'click the timeline to see all again' : 'drag across the timeline to select a range'}`;
}

/**
 * @param {number} from
 * @param {number} to
 */
function setRange(from, to) {
  const clamp = (/** @type {number} */ slot) => Math.min(Math.max(Math.round(slot), 0), profile.slotCount);
  const [low, high] = [clamp(Math.min(from, to)), clamp(Math.max(from, to))];
  state.range = high - low > 1 && high - low < profile.slotCount ? [low, high] : null;
}

/** @param {PointerEvent} start */
function dragRange(start) {
  const slotAt = (/** @type {PointerEvent} */ event) =>
    ((event.clientX - timeline.getBoundingClientRect().left - LABEL_WIDTH) / (timeline.clientWidth - LABEL_WIDTH)) * profile.slotCount;
  const track = tracks[Math.floor(start.offsetY / TRACK_HEIGHT)];
  if (slotAt(start) < 0 && track) {
    threadMenu.value = String(threadMenu.value === String(track.thread) ? NONE : track.thread);
    refilter();
    return;
  }
  window.onpointermove = (event) => {
    setRange(slotAt(start), slotAt(event));
    drawTimeline();
  };
  window.onpointerup = (event) => {
    window.onpointermove = window.onpointerup = null;
    setRange(slotAt(start), slotAt(event));
    refilter();
  };
}

/** @param {KeyboardEvent} event */
function moveRange(event) {
  const [from, to] = state.range ?? [0, profile.slotCount];
  const step = Math.max((to - from) / 4, 1);
  const moved = new Map([
    ['ArrowLeft', [from - Math.min(step, from), to - Math.min(step, from)]],
    ['ArrowRight', [from + Math.min(step, profile.slotCount - to), to + Math.min(step, profile.slotCount - to)]],
    ['+', [from + step, to - step]],
    ['-', [from - step, to + step]],
    ['Escape', [0, 0]],
  ]).get(event.key);
  if (!moved) return;
  event.preventDefault();
  setRange(moved[0], moved[1]);
  refilter();
}

// ---- The tables

/**
 * @param {HTMLTableRowElement} row
 * @param {string} text
 * @param {string} className
 */
function addCell(row, text, className = '') {
  return Object.assign(row.insertCell(), { textContent: text, title: text, className });
}

/**
 * @param {HTMLTableRowElement} row
 * @param {number} percent
 */
function addShare(row, percent) {
  addCell(row, percent ? `${percent.toFixed(2)}%` : '', 'share').style.setProperty('--share', `${percent}%`);
}

/**
 * @param {string} table
 * @param {{fn: number, weights: number[]}[]} entries
 */
function fillTable(table, entries) {
  const body = find(`${table} tbody`, HTMLTableSectionElement);
  body.replaceChildren();
  for (const { fn, weights } of entries) {
    const row = body.insertRow();
    for (const weight of weights) addShare(row, share(weight));
    addCell(row, nameOf(fn, WIDEST_IN_TABLE)).title = nameOf(fn);
    addCell(row, objectOf(fn), 'object');
    row.tabIndex = 0;
    row.dataset.fn = String(fn);
    row.onclick = () => selectFunction(fn);
    row.onkeydown = (event) => event.key === 'Enter' ? selectFunction(fn) : undefined;
  }
}

function listFunctions() {
  const self = new Float64Array(profile.functionName.length);
  const total = new Float64Array(profile.functionName.length);
  functionOf.forEach((fn, node) => {
    self[ownerOf[node]] += state.self[node];
    total[fn] += isOutermost[node] * state.total[node];
  });
  const text = state.sortKey === 'name' ? nameOf : objectOf;
  const weights = { self, total }[state.sortKey];
  const listed = [...total.keys()]
    .filter((fn) => total[fn] > 0 && (!searchBox.value || state.matches[fn]))
    .sort((a, b) => (weights ? weights[b] - weights[a] : Number(text(a) > text(b)) - Number(text(a) < text(b))) || total[b] - total[a]);
  fillTable('#functions', listed.slice(0, MOST_ROWS).map((fn) => ({ fn, weights: [self[fn], total[fn]] })));
  document.querySelectorAll('th').forEach((heading) => {
    if (heading.dataset.key === state.sortKey) heading.setAttribute('aria-sort', weights ? 'descending' : 'ascending');
    else heading.removeAttribute('aria-sort');
  });
  selectFunction(state.fn !== NONE && total[state.fn] > 0 ? state.fn : listed[0] ?? NONE);
}

/** @param {number} fn */
function showCode(fn) {
  const body = find('#code tbody', HTMLTableSectionElement);
  const lines = profile.code?.[fn];
  const column = currentView().events[0];
  body.replaceChildren();
  if (!lines) addCell(body.insertRow(), profile.code ? 'Only the hottest functions have their code here.' : 'prof flame --source puts code in the page.', 'object');
  /** @type {{share: number, top: HTMLElement}} */
  let hottest = { share: 0, top: body };
  for (const { text, isSource, shares } of lines ?? []) {
    const row = body.insertRow();
    addShare(row, shares[column] ?? 0);
    addCell(row, text);
    row.className = isSource ? 'source' : shares[column] >= 5 ? 'hot' : '';
    if (shares[column] > hottest.share) hottest = { share: shares[column], top: row };
  }
  find('#code-window', HTMLElement).scrollTop = hottest.top.offsetTop - 120;
}

/** @param {number} fn */
function selectFunction(fn) {
  /** @type {Map<number, number>[]} */
  const [callers, callees] = [new Map(), new Map()];
  /** @type {(sums: Map<number, number>, node: number, weight: number) => unknown} */
  const add = (sums, node, weight) => weight && sums.set(functionOf[node], (sums.get(functionOf[node]) ?? 0) + weight);
  functionOf.forEach((own, node) => {
    if (own !== fn || !isOutermost[node]) return;
    if (parentOf[node] !== NONE) add(callers, parentOf[node], state.total[node]);
    for (let child = firstChild[node]; child !== NONE; child = nextSibling[child]) add(callees, child, state.total[child]);
  });
  const heaviest = (/** @type {Map<number, number>} */ sums) =>
    [...sums].sort((a, b) => b[1] - a[1]).slice(0, MOST_NEIGHBOURS).map(([other, weight]) => ({ fn: other, weights: [weight] }));
  state.fn = fn;
  Object.assign(find('#selected', HTMLElement), { textContent: nameOf(fn), title: nameOf(fn) });
  fillTable('#callers', heaviest(callers));
  fillTable('#callees', heaviest(callees));
  showCode(fn);
  for (const row of find('#functions tbody', HTMLTableSectionElement).rows) row.classList.toggle('selected', row.dataset.fn === String(fn));
}

// ---- Putting it together

function search() {
  const wanted = searchBox.value.toLowerCase();
  const isBelowMatch = new Uint8Array(parentOf.length);
  let matched = 0;
  profile.functionName.forEach((name, fn) => (state.matches[fn] = Number(wanted !== '' && name.toLowerCase().includes(wanted))));
  functionOf.forEach((fn, node) => {
    isBelowMatch[node] = state.matches[fn] || (parentOf[node] !== NONE ? isBelowMatch[parentOf[node]] : 0);
    matched += isBelowMatch[node] * state.self[node];
  });
  find('#matched', HTMLElement).textContent = wanted && `${share(matched).toFixed(2)}% match`;
  drawGraph();
  listFunctions();
}

function refilter() {
  weigh();
  tracks = listTracks();
  drawTimeline();
  plantGraph();
  search();
}

function start() {
  linkNodes();
  find('#title', HTMLElement).textContent = profile.title;
  find('#trust', HTMLElement).append(...profile.trust.map((line) => Object.assign(document.createElement('li'), { textContent: line })));
  eventMenu.append(...views.map((view) => new Option(view.name)));
  if (profile.firstEvent !== null) eventMenu.selectedIndex = views.findIndex((view) => view.name === profile.events[profile.firstEvent ?? 0].name);
  threadMenu.append(new Option('all', String(NONE)));
  profile.threads.forEach((_, thread) => threadMenu.append(new Option(threadLabel(thread), String(thread))));

  eventMenu.onchange = threadMenu.onchange = refilter;
  invertedBox.onchange = () => {
    graph.zoomed = graph.selected = graph.root;
    refilter();
  };
  searchBox.oninput = search;
  timeline.onpointerdown = dragRange;
  timeline.onkeydown = moveRange;
  flame.onkeydown = moveInGraph;
  flame.onclick = (event) => selectBox(boxAt(event), true);
  flame.onmousemove = (event) => describe(boxAt(event) ?? graph.selected);
  flame.onmouseleave = () => describe(graph.selected);
  document.querySelectorAll('th').forEach((heading) => {
    heading.onclick = () => {
      state.sortKey = heading.dataset.key ?? 'self';
      listFunctions();
    };
  });
  document.onkeydown = (event) => {
    if (event.key !== '/' || event.target === searchBox) return;
    event.preventDefault();
    searchBox.focus();
  };
  window.onresize = matchMedia('(prefers-color-scheme: dark)').onchange = () => {
    drawTimeline();
    drawGraph();
  };
  refilter();
}

start();
