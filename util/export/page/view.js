// All that the reader has chosen, which lives in the URL: reload, Back and links then work alike.

/**
 * @typedef {object} View
 * @property {ShownEvent} event
 * @property {Thread|undefined} thread
 * @property {number[]} range two slots, the second excluded
 * @property {string[]} hiddenStates
 * @property {boolean} isRelative
 * @property {boolean} isInverted
 * @property {string} search
 * @property {string} sort a column of the table of functions
 * @property {number[]} zoom the functions on the way to the box that fills the graph
 * @property {number[]} box likewise, to the selected box
 * @property {number} fn the selected function; NONE is the table's first
 * @property {boolean} showsInstructions
 */

const SORT_KEYS = ['self', 'children', 'sym', 'dso'];
const WHOLE_RANGE = [0, profile.slotCount];

/**
 * Whatever makes no sense for this profile gets its default.
 * @param {string} fragment
 * @returns {View}
 */
function parseView(fragment) {
  const parameters = new URLSearchParams(fragment.replace(/^#/, ''));
  const text = (/** @type {string} */ key) => parameters.get(key) ?? '';
  const numbers = (/** @type {string} */ key) => text(key).match(/\d+/g)?.map(Number) ?? [];
  const [from, to] = numbers('range');
  const [fn] = numbers('sym');
  const event = events.find(({ name }) => name === text('event')) ?? firstEvent();
  return {
    event,
    thread: threads.find(({ tid }) => String(tid) === text('tid')),
    range: from < to && to <= profile.slotCount && event.heapView !== 'peak' ? [from, to] : WHOLE_RANGE,
    hiddenStates: text('hide').split('.').filter((state) => state && profile.states.includes(state)),
    isRelative: text('percentage') ? text('percentage') === 'relative' : profile.isRelative,
    isInverted: text('inverted') === '1',
    search: text('search'),
    sort: SORT_KEYS.includes(text('sort')) ? text('sort') : SORT_KEYS[0],
    zoom: numbers('zoom'),
    box: numbers(parameters.has('box') ? 'box' : 'zoom'),
    fn: fn < profile.functionName.length ? fn : NONE,
    showsInstructions: text('code') === 'instructions',
  };
}

/** @param {View} view */
function parametersOf(view) {
  return {
    event: view.event.name,
    tid: String(view.thread?.tid ?? ''),
    range: view.range.join('-'),
    hide: view.hiddenStates.join('.'),
    percentage: view.isRelative ? 'relative' : 'absolute',
    inverted: String(Number(view.isInverted)),
    search: view.search,
    sort: view.sort,
    zoom: view.zoom.join('.'),
    box: view.box.join('.'),
    sym: String(view.fn),
    code: view.showsInstructions ? 'instructions' : 'source',
  };
}

/** @param {View} view */
function formatView(view) {
  const parameters = parametersOf(view);
  /** @type {Record<string, string>} */
  const usual = { ...parametersOf(parseView('')), box: parameters.zoom };
  return `#${new URLSearchParams(Object.entries(parameters).filter(([key, value]) => value !== usual[key]))}`;
}

let view = parseView(location.hash);
/** What made the newest entry of the history. */
let lastGesture = '';

/**
 * Shows another view. A run of one gesture, such as typing, is one step for Back.
 * @param {Partial<View>} changes
 */
function navigate(changes, gesture = '') {
  const old = formatView(view);
  view = { ...view, ...changes };
  render();
  if (formatView(view) === old) return;
  history[gesture && gesture === lastGesture ? 'replaceState' : 'pushState'](null, '', formatView(view));
  lastGesture = gesture;
}

/**
 * The peak is one moment, so another one is shown as what was live then.
 * @param {number[]} range
 * @returns {Partial<View>}
 */
function inRange(range) {
  const live = events.find(({ heapView, isSize }) => heapView === 'live' && isSize === view.event.isSize);
  return live && view.event.heapView === 'peak' && range[1] - range[0] < profile.slotCount ? { range, event: live } : { range };
}

function followLocation() {
  view = parseView(location.hash);
  lastGesture = '';
  render();
}

/** Returns a test of whether any of some of the view's parameters has changed since its last call. */
function watch(/** @type {(keyof ReturnType<typeof parametersOf>)[]} */ ...keys) {
  let seen = '';
  return () => {
    const parameters = parametersOf(view);
    return seen !== (seen = JSON.stringify(keys.map((key) => parameters[key])));
  };
}
