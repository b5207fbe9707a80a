// The flame graph, and the search in it.

/**
 * A box's children are made when they are first needed.
 *
 * @typedef {object} Box
 * @property {number} fn a function, or NONE in the root
 * @property {number} weight
 * @property {number} depth
 * @property {Box|null} parent
 * @property {Box[]|null} children
 * @property {number[]} nodes upright: the nodes below it; inverted: where each stack has got to
 * @property {number[]} nodeWeights
 */

const BOX_HEIGHT = 18;
const MOST_MATCHES = 1000;

/** @type {RowCanvas} */
const flame = new RowCanvas('flame', BOX_HEIGHT, drawGraph, (event) => describeBox(boxAt(event)));

/** @type {{root: Box, zoomed: Box, selected: Box, rows: {box: Box, x: number, width: number}[][]}} */
let graph;
/** `isMatch` is by function. The boxes are found when they are first asked for. */
const matches = { isMatch: new Uint8Array(0), boxes: /** @type {Box[]|null} */ (null), weight: 0 };

/**
 * @param {number} fn
 * @param {Box|null} parent
 * @returns {Box}
 */
function newBox(fn, parent) {
  return { fn, weight: 0, depth: parent ? parent.depth + 1 : 0, parent, children: null, nodes: [], nodeWeights: [] };
}

/**
 * @param {Box} box
 * @param {number} node
 * @param {number} weight
 */
function addNode(box, node, weight) {
  if (!weight) return;
  box.nodes.push(node);
  box.nodeWeights.push(weight);
}

/**
 * @param {Box} box
 * @param {number} above
 */
function addNodesBelow(box, above) {
  for (let node = firstChild[above]; node !== NONE; node = nextSibling[node]) addNode(box, node, weights.drawn[node]);
}

/** @param {Box} box */
function childrenOf(box) {
  if (box.children) return box.children;
  /** @type {Map<number, Box>} */
  const byFunction = new Map();
  box.nodes.forEach((node, index) => {
    const child = byFunction.get(functionOf[node]) ?? newBox(functionOf[node], box);
    byFunction.set(child.fn, child);
    child.weight += box.nodeWeights[index];
    if (!view.isInverted) addNodesBelow(child, node);
    else if (parentOf[node] !== NONE) addNode(child, parentOf[node], box.nodeWeights[index]);
  });
  box.children = [...byFunction.values()].sort((a, b) => b.weight - a.weight);
  return box.children;
}

function plantGraph() {
  const root = { ...newBox(NONE, null), weight: weights.shown };
  if (view.isInverted) weights.leaves.forEach((weight, node) => addNode(root, node, weight));
  else addNodesBelow(root, parentOf.length);
  graph = { root, zoomed: root, selected: root, rows: [] };
}

/**
 * From the root to the box.
 * @param {Box} box
 */
function lineOf(box) {
  const line = [box];
  while (box.parent) line.push((box = box.parent));
  return line.reverse();
}

/** @param {Box} box */
function pathOf(box) {
  return lineOf(box).slice(1).map(({ fn }) => fn);
}

/**
 * As far as the graph has that path.
 * @param {number[]} path
 */
function boxOf(path) {
  let box = graph.root;
  for (const fn of path) {
    const child = childrenOf(box).find((other) => other.fn === fn);
    if (!child) break;
    box = child;
  }
  return box;
}

/** @param {number} width */
function layOutGraph(width) {
  const NARROWEST = 0.7;
  const { zoomed } = graph;
  graph.rows = lineOf(zoomed).map((box) => [{ box, x: 0, width }]);
  for (;;) {
    const below = [];
    for (let { box, x } of graph.rows[graph.rows.length - 1]) {
      for (const child of childrenOf(box)) {
        const childWidth = (width * child.weight) / zoomed.weight;
        if (childWidth < NARROWEST) break;
        below.push({ box: child, x, width: childWidth });
        x += childWidth;
      }
    }
    if (!below.length) break;
    graph.rows.push(below);
  }
  flame.resize(zoomed.weight ? graph.rows.length : 0);
}

/** @param {number} fn */
function colourOf(fn) {
  if (matches.isMatch[fn]) return '#e08cf0';
  const fixed = { mark: '#cfd4da', kernel: '#9cc9e8', jit: '#a8d99a', inlined: '#fbe3a6' }[fn === NONE ? 'mark' : profile.functionKind[fn]];
  return fixed ?? ['#f9c74f', '#f8b057', '#f6a15c', '#fad06a', '#f4935f'][fn % 5];
}

/**
 * A name gives up its scopes before its end.
 * @param {number} fn
 * @param {number} room in characters
 */
function labelOf(fn, room) {
  let label = plainNameOf(fn, room);
  while (label.length > room && /::[^<]/.test(label)) label = label.replace(/^.*?::(?!<)/, '');
  return label.length > room ? `${label.slice(0, room - 1)}…` : label;
}

function drawGraph() {
  const { context, characterWidth, rows } = flame.begin();
  const [text, back, line, accent] = ['text', 'back', 'line', 'accent'].map(themeColour);
  for (const depth of rows) {
    for (const { box, x, width } of graph.rows[depth]) {
      const y = depth * BOX_HEIGHT;
      const room = Math.floor((width - 6) / characterWidth);
      const isAboveZoom = depth < graph.zoomed.depth && !matches.isMatch[box.fn];
      const [fill, ink] = box === graph.selected && box.parent ? [accent, back] : isAboveZoom ? [line, text] : [colourOf(box.fn), '#1c2026'];
      context.fillStyle = fill;
      context.fillRect(x, y, Math.max(width - 0.6, 0.5), BOX_HEIGHT - 1);
      context.fillStyle = ink;
      if (room > 2) context.fillText(labelOf(box.fn, room), x + 3, y + BOX_HEIGHT / 2);
    }
  }
}

/** @param {Box|undefined} box */
function describeBox(box) {
  if (!box) return [];
  return [`${formatPercent(share(box.weight))}  ${formatAmount(box.weight, view.event)}`, nameOf(box.fn), objectOf(box.fn)].filter(Boolean);
}

function showGraph() {
  const ROWS_BELOW_ZOOM = 8;
  const old = { ...graph };
  graph.zoomed = boxOf(view.zoom);
  graph.selected = boxOf(view.box);
  const { width } = flame;
  layOutGraph(width);
  if (flame.width !== width) layOutGraph(flame.width); // a scroll bar came or went
  if (graph.zoomed !== old.zoomed) flame.reveal(graph.zoomed.depth, ROWS_BELOW_ZOOM);
  if (graph.selected !== old.selected) flame.reveal(graph.selected.depth);
  drawGraph();
  byId('details').textContent = describeBox(graph.selected).join(' · ');
  byId('empty').hidden = weights.shown > 0;
  for (const id of ['zoom-out', 'zoom-reset']) findElement(`#${id}`, HTMLButtonElement).disabled = graph.zoomed === graph.root;
}

/** @param {MouseEvent} event */
function boxAt(event) {
  const { x, row } = flame.locate(event);
  return graph.rows[row]?.find((item) => x >= item.x && x < item.x + item.width)?.box;
}

/**
 * @param {Box|null|undefined} box
 * @param {Box} zoomed
 */
function selectBox(box, zoomed, gesture = '') {
  if (box) navigate({ box: pathOf(box), zoom: pathOf(box.depth < zoomed.depth ? box : zoomed), fn: box.fn === NONE ? view.fn : box.fn }, gesture);
}

/** To the nearest box that is wider, as any other would look the same. */
function zoomOut() {
  const wider = lineOf(graph.zoomed).reverse().find((box) => box.weight > graph.zoomed.weight);
  navigate({ zoom: wider && wider.weight < graph.root.weight ? pathOf(wider) : [] });
}

// ---- The search

/** A name matches as it is, as it is shown when shortened, and with no template arguments at all. */
function matchFunctions() {
  const wanted = view.search.trim().replaceAll('<...>', '<…>').replace(/…$/, '').toLowerCase();
  const spellingsOf = (/** @type {number} */ fn) => [nameOf(fn), nameOf(fn, 0), nameOf(fn, 0).replaceAll('<…>', '')];
  const isBelowMatch = new Uint8Array(parentOf.length);
  matches.isMatch = Uint8Array.from(profile.functionName, (_, fn) =>
    Number(wanted !== '' && spellingsOf(fn).some((name) => name.toLowerCase().includes(wanted))));
  matches.weight = 0;
  functionOf.forEach((fn, node) => {
    isBelowMatch[node] = matches.isMatch[fn] || (parentOf[node] !== NONE ? isBelowMatch[parentOf[node]] : 0);
    matches.weight += isBelowMatch[node] * weights.leaves[node];
  });
  return isBelowMatch;
}

/** The widest first, and one more than MOST_MATCHES at most. A recursion is found where it starts. */
function findMatchingBoxes() {
  const leadsToMatch = view.isInverted ? matchFunctions() : addUpward(Float64Array.from(functionOf, (fn, node) => matches.isMatch[fn] * weights.drawn[node]));
  const found = [];
  const pending = [graph.root];
  for (let box; found.length <= MOST_MATCHES && (box = pending.pop());) {
    const { fn, parent } = box;
    if (parent && matches.isMatch[fn] && !lineOf(parent).some((above) => above.fn === fn)) found.push(box);
    if (!box.nodes.some((node) => leadsToMatch[node])) continue;
    for (const child of [...childrenOf(box)].reverse()) pending.push(child);
  }
  return found.sort((a, b) => b.weight - a.weight);
}

function describeMatches() {
  const { boxes, weight } = matches;
  const position = boxes?.indexOf(graph.selected) ?? NONE;
  const count = boxes && boxes.length > MOST_MATCHES ? `over ${MOST_MATCHES.toLocaleString('en')}` : boxes?.length;
  const where = position === NONE ? '' : `${position + 1} of ${count} · `;
  byId('matched').textContent = !view.search.trim() ? '' : weight ? `${where}${formatPercent(share(weight))} match` : 'no match';
  for (const id of ['previous', 'next']) findElement(`#${id}`, HTMLButtonElement).disabled = !weight;
}

/**
 * Selects another match, and zooms only as far as it takes to read it.
 * @param {number} step
 */
function goToMatch(step) {
  const READABLE_WIDTH = 80;
  const boxes = (matches.boxes ??= findMatchingBoxes());
  const position = boxes.indexOf(graph.selected);
  const box = boxes.at(position === NONE && step < 0 ? -1 : (position + step) % boxes.length);
  if (box) selectBox(box, lineOf(box).find((above) => flame.width * box.weight >= READABLE_WIDTH * above.weight) ?? box, 'match');
}

function bindGraph() {
  const move = (/** @type {(box: Box) => Box|null|undefined} */ target) => () => selectBox(target(graph.selected), graph.zoomed, 'box');
  const sideways = (/** @type {number} */ step) => move((selected) => {
    const row = (graph.rows[selected.depth] ?? []).map(({ box }) => box);
    return row[row.indexOf(selected) + step];
  });
  const resetZoom = () => navigate({ zoom: [] });
  bindKeys(flame.box, {
    ArrowUp: move((box) => box.parent),
    ArrowDown: move((box) => childrenOf(box)[0]),
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    Enter: () => selectBox(graph.selected, graph.selected),
    Backspace: zoomOut,
    Escape: resetZoom,
  });
  flame.canvas.onclick = (event) => selectBox(boxAt(event), boxAt(event) ?? graph.zoomed);
  byId('zoom-out').onclick = zoomOut;
  byId('zoom-reset').onclick = resetZoom;
  byId('previous').onclick = () => goToMatch(-1);
  byId('next').onclick = () => goToMatch(1);
  byId('search').onkeydown = (event) => event.key === 'Enter' ? goToMatch(event.shiftKey ? -1 : 1) : undefined;
}
