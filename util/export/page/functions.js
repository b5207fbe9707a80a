// The table of functions, and the callers and callees of the selected one.

const functionTable = new FunctionTable('functions', 300);
const callerTable = new FunctionTable('callers', 10);
const calleeTable = new FunctionTable('callees', 10);

function listFunctions() {
  const { sort } = view;
  const isSearching = view.search.trim() !== '';
  const text = sort === 'sym' ? nameOf : objectOf;
  const rows = addUpBy((node) => functionOf[node])
    .filter(({ key }) => profile.functionIsWanted[key] && (!isSearching || matches.isMatch[key]))
    .sort((a, b) =>
      (sort === 'self' || sort === 'children' ? b[sort] - a[sort] : Number(text(a.key) > text(b.key)) - Number(text(a.key) < text(b.key))) ||
      b.children - a.children || a.key - b.key);
  functionTable.fill(
    rows.map(({ key, self, children }) => ({ fn: key, figures: [children, self] })),
    isSearching && weights.shown ? 'No function matches the search.' : 'No samples.');
  for (const heading of functionTable.element.querySelectorAll('th')) {
    if (heading.dataset.key !== sort) heading.removeAttribute('aria-sort');
    else heading.setAttribute('aria-sort', heading.classList.contains('share') ? 'descending' : 'ascending');
  }
}

function selectedFunction() {
  return view.fn === NONE ? functionTable.entries[0]?.fn ?? NONE : view.fn;
}

/**
 * Calls at every level of a recursion are listed, each with the samples that pass through it.
 * @param {number} fn
 */
function showNeighbours(fn) {
  const callerOf = (/** @type {number} */ node) => (parentOf[node] === NONE ? NONE : functionOf[parentOf[node]]);
  const heaviestFirst = (/** @type {(node: number) => number} */ keyOf) =>
    (fn === NONE ? [] : addUpBy(keyOf)).sort((a, b) => b.children - a.children).map(({ key, children }) => ({ fn: key, figures: [children] }));
  byId('selected').textContent = fn === NONE ? '' : nameOf(fn);
  callerTable.fill(heaviestFirst((node) => (functionOf[node] === fn ? callerOf(node) : NONE)), 'None.');
  calleeTable.fill(heaviestFirst((node) => (callerOf(node) === fn ? functionOf[node] : NONE)), 'None.');
}

function bindFunctions() {
  const headings = [...functionTable.element.querySelectorAll('th')];
  const keys = headings.map((heading) => heading.dataset.key);
  const sortBeside = (/** @type {number} */ step) => () => navigate({ sort: keys.at((keys.indexOf(view.sort) + step) % keys.length) }, 'sort');
  for (const heading of headings) heading.onclick = () => navigate({ sort: heading.dataset.key });
  bindKeys(functionTable.element, { ArrowLeft: sortBeside(-1), ArrowRight: sortBeside(1) });
}
