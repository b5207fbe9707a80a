// What the parts of the page are built from.

/**
 * @template {HTMLElement} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function findElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`no ${selector}`);
  return element;
}

/** @param {string} id */
function byId(id) {
  return findElement(`#${id}`, HTMLElement);
}

/** @param {string} name */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

/**
 * @param {string} text
 * @param {number} room in characters
 */
function cut(text, room) {
  return text.length > room ? `${text.slice(0, room - 1)}…` : text;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions by key
 */
function bindKeys(element, actions) {
  element.addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/**
 * Scrolls as little as shows a part of a box's contents. Unlike scrollIntoView(), it leaves the page.
 * @param {HTMLElement} box
 * @param {number} top
 * @param {number} bottom
 */
function reveal(box, top, bottom) {
  box.scrollTop = Math.min(Math.max(box.scrollTop, bottom - box.clientHeight), top);
}

/**
 * Shows lines of text beside the pointer, or with none, nothing.
 * @param {MouseEvent} event
 * @param {string[]} lines
 */
function showTip(event, lines) {
  const GAP = 14;
  const tip = byId('tip');
  const { clientWidth, clientHeight } = document.documentElement;
  tip.hidden = !lines.length;
  tip.textContent = lines.join('\n');
  tip.style.left = '0';
  tip.style.left = `${clamp(event.clientX + GAP, 0, clientWidth - tip.offsetWidth - 1)}px`;
  const fitsBelow = event.clientY + GAP + tip.offsetHeight <= clientHeight;
  tip.style.top = `${fitsBelow ? event.clientY + GAP : Math.max(0, event.clientY - GAP - tip.offsetHeight)}px`;
}

/** Any number of rows in a box that scrolls. Its canvas is only as tall as the box. */
class RowCanvas {
  /**
   * @param {string} id of the box
   * @param {number} rowHeight
   * @param {() => void} draw
   * @param {(event: MouseEvent) => string[]} tipAt
   */
  constructor(id, rowHeight, draw, tipAt) {
    this.box = byId(id);
    this.canvas = findElement(`#${id} canvas`, HTMLCanvasElement);
    this.spacer = findElement(`#${id} div`, HTMLElement);
    this.rowHeight = rowHeight;
    this.count = 0;
    this.box.onscroll = draw;
    this.canvas.onpointermove = (event) => showTip(event, event.pointerType === 'touch' ? [] : tipAt(event));
    this.canvas.onpointerleave = (event) => showTip(event, []);
  }

  get width() {
    return this.box.clientWidth;
  }

  /** @param {number} count */
  resize(count) {
    this.count = count;
    this.canvas.style.height = '0'; // or it could keep a scroll bar there
    this.spacer.style.height = `${count * this.rowHeight}px`;
  }

  /** Clears the canvas. Returns a context in which row 0 starts at 0, and the rows that are in sight. */
  begin() {
    const { box, canvas, rowHeight } = this;
    this.resize(this.count);
    canvas.style.height = `${box.clientHeight}px`;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = box.clientHeight * devicePixelRatio;
    const context = canvas.getContext('2d');
    if (!context) throw new Error('no canvas');
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -box.scrollTop);
    context.font = '11px monospace';
    context.textBaseline = 'middle';
    const first = Math.floor(box.scrollTop / rowHeight);
    const end = Math.min(this.count, Math.ceil((box.scrollTop + box.clientHeight) / rowHeight));
    return { context, characterWidth: context.measureText('m').width, rows: Array.from({ length: end - first }, (_, index) => first + index) };
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const { left, top } = this.spacer.getBoundingClientRect();
    return { x: event.clientX - left, row: Math.floor((event.clientY - top) / this.rowHeight) };
  }

  /** @param {number} row */
  reveal(row, rowsBelow = 0) {
    reveal(this.box, Math.max(row - 1, 0) * this.rowHeight, (row + 1 + rowsBelow) * this.rowHeight);
  }
}

/**
 * @param {HTMLTableRowElement} row
 * @param {string} text
 */
function addCell(row, text, className = '') {
  return Object.assign(row.insertCell(), { textContent: text, className });
}

/**
 * @param {HTMLTableRowElement} row
 * @param {number} percent
 */
function addShare(row, percent) {
  addCell(row, percent ? formatPercent(percent) : '', 'share').style.setProperty('--share', `${percent}%`);
}

/**
 * A row that says something in place of figures.
 * @param {HTMLTableSectionElement} body
 * @param {string} text
 */
function addNote(body, text) {
  const row = body.insertRow();
  addCell(row, text, 'note').colSpan = body.parentElement?.querySelectorAll('col').length ?? 1;
  return row;
}

/** A table of functions. It is one Tab stop: arrows move within it, and Enter selects. */
class FunctionTable {
  /**
   * @param {string} id
   * @param {number} firstRows how many it shows until it is asked for more
   */
  constructor(id, firstRows) {
    this.element = findElement(`#${id}`, HTMLTableElement);
    this.body = this.element.tBodies[0];
    this.firstRows = this.limit = firstRows;
    /** @type {{fn: number, figures: number[]}[]} */
    this.entries = [];
    this.emptyNote = '';
    this.cursor = 0;
    const moveBy = (/** @type {number} */ rows) => () => this.moveTo(this.cursor + rows);
    bindKeys(this.element, {
      ArrowUp: moveBy(-1),
      ArrowDown: moveBy(1),
      PageUp: moveBy(-15),
      PageDown: moveBy(15),
      Home: moveBy(-Infinity),
      End: moveBy(Infinity),
      Enter: () => this.choose(this.cursor),
    });
  }

  /**
   * @param {FunctionTable['entries']} entries
   * @param {string} emptyNote
   */
  fill(entries, emptyNote) {
    Object.assign(this, { entries, emptyNote, limit: this.firstRows });
    this.draw();
    this.moveTo(0);
  }

  draw() {
    const WIDEST_NAME = 36; // a longer one loses its template arguments
    const { body, entries, limit } = this;
    body.replaceChildren();
    for (const { fn, figures } of entries.slice(0, limit)) {
      const row = body.insertRow();
      for (const weight of figures) addShare(row, share(weight));
      const amounts = view.event.heapView ? [figures.map((weight) => formatAmount(weight, view.event)).join(', of its own ')] : [];
      addCell(row, nameOf(fn, WIDEST_NAME));
      addCell(row, objectOf(fn), 'object');
      row.onpointermove = (event) => showTip(event, event.pointerType === 'touch' ? [] : [nameOf(fn), objectOf(fn), ...amounts]);
      row.onpointerleave = (event) => showTip(event, []);
    }
    if (entries.length > limit) addNote(body, `${limit.toLocaleString('en')} of ${entries.length.toLocaleString('en')} are shown. Show more`).className = 'more';
    if (!entries.length) addNote(body, this.emptyNote);
    [...body.rows].forEach((row, index) => {
      row.id = `${this.element.id}-${index}`;
      row.onclick = () => this.choose(index);
    });
  }

  /** @param {number} index */
  moveTo(index) {
    const { rows } = this.body;
    rows[this.cursor]?.classList.remove('cursor');
    this.cursor = clamp(index, 0, rows.length - 1);
    const row = rows[this.cursor];
    row.classList.add('cursor');
    this.element.setAttribute('aria-activedescendant', row.id);
    const headHeight = this.element.tHead?.offsetHeight ?? 0;
    reveal(this.element.parentElement ?? this.element, row.offsetTop - headHeight, row.offsetTop + row.offsetHeight);
  }

  /** @param {number} index */
  choose(index) {
    if (index >= this.entries.length) return;
    const asksForMore = index === this.limit;
    if (asksForMore) {
      this.limit *= 4;
      this.draw();
    }
    this.moveTo(index);
    if (!asksForMore) navigate({ fn: this.entries[index].fn });
  }

  /** @param {number} fn */
  mark(fn) {
    const index = this.entries.findIndex((entry) => entry.fn === fn);
    this.body.querySelector('[aria-selected]')?.removeAttribute('aria-selected');
    if (index < 0 || index >= this.limit) return;
    this.body.rows[index].setAttribute('aria-selected', 'true');
    this.moveTo(index);
  }
}
