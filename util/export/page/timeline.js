// The timeline: a track for each thread, coloured by what the thread was doing.

const TRACK_HEIGHT = 20;
/** From the bottom of a track up. Each is also the name of a colour. */
const KNOWN_STATES = ['running', 'runnable', 'blocked', 'idle'];

const timeline = new RowCanvas('timeline', TRACK_HEIGHT, drawTimeline, describeTrack);

/** `tables` are those that the tracks show. `dragged` is a range that is not yet chosen. */
const tracks = { threads, tables: [0], dragged: /** @type {number[]|null} */ (null) };

/** @param {number} state */
function colourNameOf(state) {
  return KNOWN_STATES.includes(profile.states[state]) ? profile.states[state] : 'blocked';
}

const stackedStates = [...profile.states.keys()]
  .filter((state) => profile.states[state])
  .sort((a, b) => KNOWN_STATES.indexOf(colourNameOf(a)) - KNOWN_STATES.indexOf(colourNameOf(b)));

function labelWidth() {
  return Math.min(170, Math.round(timeline.width / 3));
}

/** A bar is a few pixels wide, and long enough for two samples of a clock. */
function slotsPerBar() {
  const clock = events.find(({ tables }) => tables.length === 1 && tables[0] === clockTables[0]);
  const periodNs = clock ? clock.weight / profile.tables[clockTables[0]].samples : 0;
  const wanted = Math.max((3 * profile.slotCount) / (timeline.width - labelWidth()), (2 * periodNs) / profile.slotNs);
  return [2, 4, 5, 8, 10].find((slots) => slots >= wanted) ?? 20;
}

/**
 * A thread's weights in a range, by state and then by bar.
 * @param {Thread} thread
 * @param {number[]} range
 * @param {number} barSlots
 */
function barsOf(thread, [from, to], barSlots, tables = tracks.tables) {
  const count = Math.ceil((to - from) / barSlots);
  const bars = profile.states.map(() => new Float64Array(count));
  for (const cell of thread.cells) {
    const trace = profile.cellTrace[cell];
    if (!tables.includes(profile.traceTable[trace])) continue;
    const offset = profile.cellSlot[cell] - from;
    for (let bar = Math.max(0, Math.floor(offset / barSlots)); bar < count && bar * barSlots < offset + profile.cellLength[cell]; bar++) {
      bars[profile.traceState[trace]][bar] += weightWithin(cell, from + bar * barSlots, from + (bar + 1) * barSlots);
    }
  }
  return bars;
}

/** @param {ShownEvent} event */
function isHeld({ heapView }) {
  return heapView === 'live' || heapView === 'peak';
}

/**
 * Beside any part of wall time, the tracks show the other parts too, and beside what is held, when
 * the threads allocate. The busiest thread is first.
 */
function listTracks() {
  const { event } = view;
  const wall = [...clockTables, ...waitTables];
  const isPartOfWall = event.tables.every((table) => wall.includes(table));
  const busyStates = stackedStates.filter((state) => profile.states[state] !== 'idle');
  tracks.tables = isPartOfWall ? wall : isHeld(event) ? heapTables('allocated', event.isSize) : event.tables;
  tracks.threads = threads
    .map((thread) => {
      const [all, chosen] = [tracks.tables, event.tables].map((tables) => barsOf(thread, WHOLE_RANGE, profile.slotCount, tables).map(sum));
      return { thread, all: sum(all), chosen: sum(chosen), busy: sum(busyStates.map((state) => chosen[state])), running: all[profile.states.indexOf('running')] ?? 0 };
    })
    .filter(({ all }) => all > 0)
    .sort((a, b) => (event.name === 'wall-clock' ? b.running - a.running : 0) || b.busy - a.busy || b.chosen - a.chosen)
    .map(({ thread }) => thread);
  timeline.resize(tracks.threads.length);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Float64Array[]} bars
 * @param {number} bottom
 * @param {number} full the weight that fills a bar's height
 */
function drawTrack(context, bars, bottom, full) {
  const left = labelWidth();
  const edge = (/** @type {number} */ bar) => Math.round(left + (bar * (timeline.width - left)) / bars[0].length);
  const scales = bars[0].map((_, bar) => (TRACK_HEIGHT - 3) / Math.max(full, sum(bars.map((ofState) => ofState[bar]))));
  const filled = bars[0].map(() => 0);
  for (const state of stackedStates) {
    context.fillStyle = themeColour(colourNameOf(state));
    bars[state].forEach((weight, bar) => {
      if (!weight) return;
      const height = Math.max(weight * scales[bar], 1);
      filled[bar] += height;
      context.fillRect(edge(bar), bottom - filled[bar], edge(bar + 1) - edge(bar), height);
    });
  }
}

function drawTimeline() {
  const { context, characterWidth, rows } = timeline.begin();
  const [left, barSlots] = [labelWidth(), slotsPerBar()];
  const room = Math.floor((left - 6) / characterWidth);
  const bars = rows.map((row) => barsOf(tracks.threads[row], WHOLE_RANGE, barSlots));
  const full = view.event.isTime ? barSlots * profile.slotNs : Math.max(1, ...bars.flat().map((ofState) => Math.max(...ofState)));
  rows.forEach((row, index) => {
    const thread = tracks.threads[row];
    const bottom = (row + 1) * TRACK_HEIGHT - 1;
    context.fillStyle = themeColour(thread === view.thread ? 'accent' : view.thread ? 'faint' : 'text');
    context.fillText(cut(thread.label, room), 2, bottom - TRACK_HEIGHT / 2 + 2);
    context.fillStyle = themeColour('stripe');
    context.fillRect(left, bottom - TRACK_HEIGHT + 3, timeline.width, TRACK_HEIGHT - 3);
    context.globalAlpha = view.thread && thread !== view.thread ? 0.35 : 1;
    drawTrack(context, bars[index], bottom, full);
    context.globalAlpha = 1;
  });
  drawRange(context, tracks.threads.length * TRACK_HEIGHT);
}

/** @param {number} slot */
function xOf(slot) {
  return labelWidth() + (slot * (timeline.width - labelWidth())) / profile.slotCount;
}

/** @param {MouseEvent} event */
function slotAt(event) {
  return ((timeline.locate(event).x - labelWidth()) * profile.slotCount) / (timeline.width - labelWidth());
}

/**
 * Of what is live, only the end of the range matters.
 * @param {CanvasRenderingContext2D} context
 * @param {number} height
 */
function drawRange(context, height) {
  const range = tracks.dragged ?? view.range;
  const [left, from, to] = [0, isHeld(view.event) ? 0 : range[0], range[1]].map(xOf);
  if (from === left && range[1] === profile.slotCount) return;
  context.fillStyle = themeColour('veil');
  context.fillRect(left, 0, from - left, height);
  context.fillRect(to, 0, timeline.width - to, height);
  context.fillStyle = themeColour('accent');
  for (const x of [from, to]) context.fillRect(x - 1, 0, 2, height);
}

/**
 * In the recording's seconds, as --time takes them.
 * @param {number} slot
 */
function timeOf(slot) {
  return String(BigInt(profile.startNs) + BigInt(slot) * BigInt(profile.slotNs)).padStart(10, '0').replace(/\d{9}$/, '.$&');
}

/** The options that make `prof report` give the same figures. It has none for hiding a state. */
function reportOptions() {
  if (view.hiddenStates.length) return '';
  return [
    { 'wall-clock': '--wall', 'off-cpu': '--off-cpu' }[view.event.name],
    view.event.heapView && `--heap ${view.event.heapView}${view.event.isSize ? '' : ' --heap-by count'}`,
    view.thread && `--tid ${view.thread.tid}`,
    view.range[1] - view.range[0] < profile.slotCount && `--time ${view.range.map(timeOf)}`,
    view.isRelative && '--percentage relative',
  ].filter(Boolean).join(' ');
}

/** A box for each state of the tracks. Those that the event adds up can be left out of it. */
function listStates() {
  const shownIn = (/** @type {number[]} */ tables) =>
    stackedStates.filter((state) => profile.traceState.some((own, trace) => own === state && tables.includes(profile.traceTable[trace])));
  const [drawn, counted] = [tracks.tables, view.event.tables].map(shownIn);
  byId('states').replaceChildren(...(drawn.length > 1 ? drawn : []).map((state) => {
    const label = document.createElement('label');
    const name = profile.states[state];
    const box = Object.assign(document.createElement('input'), { type: 'checkbox', name, value: String(state) });
    box.onchange = () => navigate({ hiddenStates: box.checked ? view.hiddenStates.filter((other) => other !== name) : [...view.hiddenStates, name] });
    label.style.setProperty('--colour', `var(--${colourNameOf(state)})`);
    label.append(name);
    if (counted.length > 1 && counted.includes(state)) label.append(' ', document.createElement('output'), box);
    return label;
  }));
}

function showTimeline() {
  const [from, to] = view.range.map((slot) => formatTime(slot * profile.slotNs));
  const isWhole = view.range[1] - view.range[0] === profile.slotCount;
  const count = tracks.threads.length;
  if (view.thread && tracks.threads.includes(view.thread)) timeline.reveal(tracks.threads.indexOf(view.thread));
  drawTimeline();
  const span = isHeld(view.event) && !isWhole ? `live at ${to}` : `${from} to ${to}`;
  const ifWhole = isHeld(view.event) ? 'click the chart to see what was live then' : 'drag to select a range';
  const ifNot = isHeld(view.event) ? 'click a track to see the end again' : 'click to see all again';
  byId('range').textContent = `${count.toLocaleString('en')} thread${count === 1 ? '' : 's'} · ${span} · ${isWhole ? ifWhole : ifNot}`;
  byId('options').textContent = reportOptions() && `prof report ${reportOptions()}`;
  for (const box of byId('states').querySelectorAll('input')) {
    box.checked = !view.hiddenStates.includes(box.name);
    box.previousElementSibling?.replaceChildren(formatTime(weights.ofState[Number(box.value)]));
  }
}

/**
 * @param {MouseEvent} event
 * @returns {string[]}
 */
function describeTrack(event) {
  const thread = tracks.threads[timeline.locate(event).row];
  if (!thread || tracks.dragged) return [];
  const ofState = barsOf(thread, view.range, view.range[1] - view.range[0]).map(sum);
  return [
    thread.label + (thread.formerNames.length ? `, earlier ${thread.formerNames.join(', ')}` : ''),
    ...stackedStates.filter((state) => ofState[state]).map((state) => `${view.event.isTime ? profile.states[state] : profile.tables[tracks.tables[0]].name} ${formatAmount(ofState[state], view.event)}`),
  ];
}

/** @param {number[]} ends */
function rangeBetween(...ends) {
  const [from, to] = ends.map((slot) => clamp(Math.round(slot), 0, profile.slotCount)).sort((a, b) => a - b);
  return from < to ? [from, to] : WHOLE_RANGE;
}

/**
 * A press counts once it is released, since a finger may scroll instead.
 * @param {(event: PointerEvent) => Partial<View>} changes
 */
function onRelease(changes) {
  window.onpointerup = window.onpointercancel = (event) => {
    window.onpointermove = window.onpointerup = window.onpointercancel = tracks.dragged = null;
    navigate(event.type === 'pointerup' ? changes(event) : {});
  };
}

/**
 * @param {PointerEvent} start
 * @param {number[]} ifClicked
 */
function dragRange(start, ifClicked = WHOLE_RANGE) {
  const SHORTEST_DRAG = 3;
  const rangeTo = (/** @type {PointerEvent} */ event) => (Math.abs(event.clientX - start.clientX) < SHORTEST_DRAG ? ifClicked : rangeBetween(slotAt(start), slotAt(event)));
  window.onpointermove = (event) => {
    tracks.dragged = rangeTo(event);
    drawTimeline();
    drawHeap();
  };
  onRelease((event) => inRange(rangeTo(event)));
}

/** @param {PointerEvent} start */
function pressThread(start) {
  const thread = tracks.threads[timeline.locate(start).row];
  onRelease(() => ({ thread: thread === view.thread ? undefined : thread }));
}

function bindTimeline() {
  /** @param {(from: number, to: number, step: number) => number[]} moved */
  const move = (moved) => () => {
    const [from, to] = view.range;
    navigate(inRange(rangeBetween(...moved(from, to, Math.max(Math.floor((to - from) / 4), 1)))), 'range');
  };
  const slide = (/** @type {number} */ sign) => move((from, to, step) => [from, to].map((slot) => slot + clamp(sign * step, -from, profile.slotCount - to)));
  bindKeys(timeline.box, {
    ArrowLeft: slide(-1),
    ArrowRight: slide(1),
    '+': move((from, to, step) => (to - from > 2 ? [from + step, to - step] : [from, to])),
    '-': move((from, to, step) => [from - step, to + step]),
    Escape: () => navigate({ range: WHOLE_RANGE }),
  });
  timeline.canvas.onpointerdown = (event) => {
    if (event.button) return;
    (timeline.locate(event).x < labelWidth() ? pressThread : dragRange)(event);
  };
}
