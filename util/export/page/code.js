// The code pane: the selected function's source lines or instructions, with their costs.

/**
 * @typedef {object} Code
 * @property {number[]} siteFile NONE for a site with no line
 * @property {number[]} siteLine
 * @property {{name: string, isNewer: boolean, lines: Record<number, string>}[]} files
 * @property {Record<number, {text: string, isSource: boolean, shares: number[]}[]>} instructions by function
 */

/** @typedef {{row: HTMLTableRowElement, heat: number}} CodeRow */

/**
 * @param {HTMLTableSectionElement} body
 * @param {number[]} percents
 * @param {string} number
 * @param {string} text
 */
function addCodeRow(body, percents, number, text) {
  const row = body.insertRow();
  for (const percent of percents) addShare(row, percent);
  addCell(row, number, 'number');
  addCell(row, text);
  return row;
}

/**
 * The lines of one file that have a cost, each with those around it.
 * @param {HTMLTableSectionElement} body
 * @param {Code['files'][0]} file
 * @param {Map<number, {self: number, children: number}>} costs by line
 * @returns {CodeRow[]}
 */
function listFile(body, file, costs) {
  const NEAR = [-4, -3, -2, -1, 0, 1, 2, 3, 4];
  const numbers = [...new Set([...costs.keys()].flatMap((line) => NEAR.map((offset) => line + offset)))]
    .filter((line) => costs.has(line) || line in file.lines)
    .sort((a, b) => a - b);
  const remark = !numbers.some((line) => line in file.lines) ? ': its text is not in the page' : file.isNewer ? ': newer than what ran, so the lines may not match' : '';
  const indent = Math.min(...numbers.map((line) => file.lines[line]?.search(/\S/) ?? NONE).filter((column) => column !== NONE));
  addNote(body, file.name + remark);
  return numbers.map((line, index) => {
    const { self, children } = costs.get(line) ?? { self: 0, children: 0 };
    if (index && line > numbers[index - 1] + 1 && line in file.lines) addCodeRow(body, [0, 0], '⋮', '');
    return { row: addCodeRow(body, [share(children), share(self)], String(line), file.lines[line]?.slice(indent) ?? ''), heat: children };
  });
}

/**
 * @param {HTMLTableSectionElement} body
 * @param {Code} code
 * @param {number} fn
 */
function listSource(body, code, fn) {
  const sites = addUpBy((node) => (functionOf[node] === fn ? profile.nodeSite[node] : NONE)).sort((a, b) => b.children - a.children);
  const files = new Set(sites.map(({ key }) => code.siteFile[key]));
  const rows = [...files].filter((file) => file !== NONE).flatMap((file) =>
    listFile(body, code.files[file], new Map(sites.filter(({ key }) => code.siteFile[key] === file).map((site) => [code.siteLine[site.key], site]))));
  const unplaced = sites.find(({ key }) => code.siteFile[key] === NONE);
  if (!rows.length) addNote(body, unplaced ? 'It has no source lines: that takes debug info.' : 'It has no samples in this selection.');
  else if (unplaced) addCodeRow(body, [share(unplaced.children), share(unplaced.self)], '', '(no line)');
  return rows;
}

/**
 * @param {HTMLTableSectionElement} body
 * @param {Code} code
 * @param {number} fn
 * @returns {CodeRow[]}
 */
function listInstructions(body, code, fn) {
  const [table] = view.event.tables;
  const lines = code.instructions[fn] ?? [];
  addNote(body, lines.length
    ? `As in prof annotate: ${profile.tables[table].name}, in all threads and all of the time.`
    : 'Only the 30 hottest functions of machine code have their instructions here.');
  return lines.map(({ text, isSource, shares }) => {
    const row = addCodeRow(body, [0, shares[table] ?? 0], '', text);
    row.classList.toggle('source', isSource);
    return { row, heat: shares[table] ?? 0 };
  });
}

/** @param {number} fn */
function showCode(fn) {
  const { code } = profile;
  const pane = byId('code-window');
  const body = findElement('#code tbody', HTMLTableSectionElement);
  body.replaceChildren();
  byId('code').classList.toggle('instructions', view.showsInstructions);
  if (!code) return;
  const rows = (view.showsInstructions ? listInstructions : listSource)(body, code, fn);
  const hottest = rows.reduce((best, other) => (other.heat > best.heat ? other : best), { row: body.rows[0], heat: 0 });
  hottest.row.classList.toggle('hot', hottest.heat > 0);
  pane.scrollTo(0, hottest.row.offsetTop - pane.clientHeight / 2);
}
