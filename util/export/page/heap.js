// The heap over time: what is held, with a band for each of the functions that held the most.

const HEAP_HEIGHT = 120;
const NR_BANDS = 5;

const heapChart = new RowCanvas('heap', HEAP_HEIGHT, drawHeap, describeHeap);
const hasHeap = events.some(({ heapView }) => heapView);

/** The bands are from the bottom up, and the last is all others'. A level is at the end of its slot. */
const heap = {
  unit: { isTime: false, isSize: true },
  bands: /** @type {{fn: number, levels: Float64Array}[]} */ ([]),
  peak: { slot: 0, weight: 0 },
  highest: 0,
};

/**
 * The cells of a view that pass the filters, in time order.
 * @param {string} name
 */
function heapCells(name) {
  const [table] = heapTables(name, heap.unit.isSize);
  return [...profile.cellTrace.keys()].filter((cell) => {
    const trace = profile.cellTrace[cell];
    return profile.traceTable[trace] === table && isWanted(trace) && (!view.thread || threadOfTask[profile.traceTask[trace]] === view.thread);
  });
}

/** @param {number} cell */
function holderOf(cell) {
  return functionOf[ownerOf[profile.cellTrace[cell]]];
}

/**
 * The functions that held the most at any time.
 * @param {number[]} growth cells
 */
function largestHolders(growth) {
  const [held, most] = [0, 0].map(() => new Float64Array(profile.functionName.length));
  for (const cell of growth) {
    const fn = holderOf(cell);
    most[fn] = Math.max(most[fn], (held[fn] += profile.cellWeight[cell]));
  }
  return [...most.keys()].filter((fn) => most[fn]).sort((a, b) => most[b] - most[a]).slice(0, NR_BANDS);
}

function stackHeap() {
  if (!hasHeap) return;
  heap.unit.isSize = view.event.isSize || !view.event.heapView;
  const [growth, atPeak] = ['growth', 'peak'].map(heapCells);
  const holders = largestHolders(growth);
  heap.bands = [...holders, NONE].map((fn) => ({ fn, levels: new Float64Array(profile.slotCount) }));
  for (const cell of growth) {
    const band = holders.indexOf(holderOf(cell));
    heap.bands[band < 0 ? holders.length : band].levels[profile.cellSlot[cell]] += profile.cellWeight[cell];
  }
  for (const { levels } of heap.bands) levels.forEach((_, slot) => (levels[slot] += levels[slot - 1] ?? 0));
  heap.peak = { slot: profile.cellSlot[atPeak[0]] ?? 0, weight: sum(atPeak.map((cell) => profile.cellWeight[cell])) };
  heap.highest = Math.max(1, heap.peak.weight, ...heap.bands[0].levels.map((_, slot) => heldAt(slot)));
}

/** @param {number} slot */
function heldAt(slot) {
  return sum(heap.bands.map(({ levels }) => levels[slot]));
}

/** @param {number} fn */
function nameOfBand(fn, room = Infinity) {
  return fn === NONE ? 'others' : nameOf(fn, room);
}

/** @param {number} index */
function colourOfBand(index) {
  return themeColour(heap.bands[index].fn === NONE ? 'idle' : `band${index}`);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} room in characters
 */
function drawLegend(context, room) {
  const [LINE, SWATCH] = [16, 9];
  context.fillStyle = themeColour('text');
  context.fillText(`peak ${formatAmount(heap.peak.weight, heap.unit)}`, 2, LINE / 2);
  heap.bands.forEach(({ fn, levels }, index) => {
    if (!levels.some(Boolean)) return;
    const y = HEAP_HEIGHT - (index + 0.75) * LINE;
    context.fillStyle = colourOfBand(index);
    context.fillRect(2, y - SWATCH / 2, SWATCH, SWATCH);
    context.fillStyle = themeColour('text');
    context.fillText(cut(nameOfBand(fn, room), room), SWATCH + 6, y);
  });
}

function drawHeap() {
  if (!hasHeap) return;
  const { context, characterWidth } = heapChart.begin();
  const bottom = HEAP_HEIGHT - 4;
  const scale = bottom / heap.highest;
  const filled = new Float64Array(profile.slotCount);
  context.fillStyle = themeColour('stripe');
  context.fillRect(xOf(0), 0, timeline.width - xOf(0), bottom);
  heap.bands.forEach(({ levels }, index) => {
    context.fillStyle = colourOfBand(index);
    levels.forEach((level, slot) => {
      const [left, right] = [slot, slot + 1].map((edge) => Math.round(xOf(edge)));
      filled[slot] += level * scale;
      context.fillRect(left, bottom - filled[slot], right - left, level * scale);
    });
  });
  // The peak may be over within its slot.
  context.fillStyle = themeColour('hot');
  context.fillRect(Math.min(Math.round(xOf(heap.peak.slot)), timeline.width - 1), bottom - heap.peak.weight * scale, 1, heap.peak.weight * scale);
  drawLegend(context, Math.floor((labelWidth() - 20) / characterWidth));
  drawRange(context, bottom);
}

/** @param {MouseEvent} event */
function heapSlotAt(event) {
  return clamp(Math.floor(slotAt(event)), 0, profile.slotCount - 1);
}

/**
 * @param {MouseEvent} event
 * @returns {string[]}
 */
function describeHeap(event) {
  const WIDEST_NAME = 60;
  if (tracks.dragged) return [];
  const isOnLegend = slotAt(event) < 0;
  const slot = heapSlotAt(event);
  const bands = heap.bands.filter(({ levels }) => (isOnLegend ? levels.some(Boolean) : levels[slot])).reverse();
  if (isOnLegend) return bands.map(({ fn }) => nameOfBand(fn));
  return [
    `${formatAmount(heldAt(slot), heap.unit)} live at ${formatTime((slot + 1) * profile.slotNs)}`,
    ...bands.map(({ fn, levels }) => `${formatAmount(levels[slot], heap.unit).padStart(10)}  ${nameOfBand(fn, WIDEST_NAME)}`),
  ];
}

function bindHeap() {
  heapChart.box.hidden = !hasHeap;
  heapChart.resize(1);
  heapChart.canvas.onpointerdown = (event) => {
    if (event.button || slotAt(event) < 0) return;
    dragRange(event, isHeld(view.event) ? [heapSlotAt(event), heapSlotAt(event) + 1] : WHOLE_RANGE);
  };
}
