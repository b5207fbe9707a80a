// Puts the parts of the page together.

const eventMenu = findElement('#event', HTMLSelectElement);
const threadMenu = findElement('#thread', HTMLSelectElement);
const percentageMenu = findElement('#percentage', HTMLSelectElement);
const codeMenu = findElement('#code-kind', HTMLSelectElement);
const invertedBox = findElement('#inverted', HTMLInputElement);
const searchBox = findElement('#search', HTMLInputElement);

const hasChanged = {
  event: watch('event'),
  samples: watch('event', 'tid', 'range', 'hide', 'percentage'),
  heap: watch('event', 'tid'),
  direction: watch('inverted'),
  search: watch('search'),
  sort: watch('sort'),
  selected: watch('sym', 'code'),
};

function showControls() {
  eventMenu.selectedIndex = events.indexOf(view.event);
  threadMenu.selectedIndex = view.thread ? 1 + threads.indexOf(view.thread) : 0;
  percentageMenu.selectedIndex = Number(view.isRelative);
  byId('percentage-label').hidden = weights.shown === weights.all && !view.isRelative;
  codeMenu.selectedIndex = Number(view.showsInstructions);
  invertedBox.checked = view.isInverted;
  if (searchBox.value !== view.search) searchBox.value = view.search;
}

/** Brings the page into step with the view. Only what depends on a change is worked out again. */
function render() {
  const [event, samples, heap, direction, search, sort, selected] = Object.values(hasChanged).map((test) => test());
  byId('tip').hidden = true;
  if (samples) weights = weigh(view);
  if (event) {
    listTracks();
    listStates();
  }
  if (heap) stackHeap();
  if (samples || direction) plantGraph();
  if (samples || search) matchFunctions();
  if (samples || direction || search) matches.boxes = null;
  if (samples || search || sort) listFunctions();
  if (samples || search || sort || selected) {
    functionTable.mark(selectedFunction());
    showNeighbours(selectedFunction());
    showCode(selectedFunction());
  }
  showControls();
  showTimeline();
  drawHeap();
  showGraph();
  describeMatches();
}

function bindControls() {
  eventMenu.onchange = () => {
    const event = events[eventMenu.selectedIndex];
    navigate({ event, hiddenStates: [], range: event.heapView === 'peak' ? WHOLE_RANGE : view.range });
  };
  threadMenu.onchange = () => navigate({ thread: threads[threadMenu.selectedIndex - 1] });
  percentageMenu.onchange = () => navigate({ isRelative: percentageMenu.selectedIndex === 1 });
  codeMenu.onchange = () => navigate({ showsInstructions: codeMenu.selectedIndex === 1 });
  invertedBox.onchange = () => navigate({ isInverted: invertedBox.checked, zoom: [], box: [] });
  searchBox.oninput = () => navigate({ search: searchBox.value }, 'search');
  byId('show-all').onclick = () => navigate({ thread: undefined, range: WHOLE_RANGE, hiddenStates: [] });
  document.onkeydown = (event) => {
    if (event.key !== '/' || event.target === searchBox) return;
    event.preventDefault();
    searchBox.select();
  };
  window.onpopstate = followLocation;
  window.onresize = matchMedia('(prefers-color-scheme: dark)').onchange = render;
}

function start() {
  byId('title').textContent = profile.title;
  byId('trust').append(...profile.trust.map((line) => Object.assign(document.createElement('li'), { textContent: line })));
  byId(profile.code ? 'no-code' : 'code-pane').hidden = true;
  for (const event of events) eventMenu.add(new Option(`${event.name} · ${formatAmount(event.weight, event)}`, event.name));
  for (const { label, tid } of threads) threadMenu.add(new Option(label, String(tid)));
  bindControls();
  bindTimeline();
  bindHeap();
  bindGraph();
  bindFunctions();
  render();
}

start();
