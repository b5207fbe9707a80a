// Drives a headless Chromium over its DevTools pipe, with real keys and a real mouse.
'use strict';
const { spawn } = require('node:child_process');
const { once, EventEmitter } = require('node:events');

const KEY_CODES = { Backspace: 8, Tab: 9, Enter: 13, Escape: 27, End: 35, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };
const SHIFT = 8;

class Chromium {
  constructor(folder) {
    const options = ['--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--remote-debugging-pipe'];
    this.child = spawn('chromium', [...options, `--user-data-dir=${folder}`], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
    this.messages = new EventEmitter();
    this.lastId = 0;
    /** What the pages have thrown. */
    this.errors = [];
    this.messages.on('Runtime.exceptionThrown', ({ params }) => this.errors.push(params.exceptionDetails.exception?.description));
    let rest = '';
    this.child.stdio[4].setEncoding('utf8').on('data', (chunk) => {
      const texts = (rest + chunk).split('\0');
      rest = texts.pop();
      for (const message of texts.map((text) => JSON.parse(text))) this.messages.emit(message.method ?? String(message.id), message);
    });
  }

  /** Opens the tab that all else happens in. */
  async start() {
    const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });
    ({ sessionId: this.sessionId } = await this.send('Target.attachToTarget', { targetId, flatten: true }));
    await Promise.all([this.send('Page.enable'), this.send('Runtime.enable')]);
    await this.emulate(1200, 900, 'light');
  }

  async send(method, params = {}) {
    const id = ++this.lastId;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
    const [{ result, error }] = await once(this.messages, String(id));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Chromium ends when its pipe is closed. */
  async end() {
    this.child.stdio[3].end();
    await once(this.child, 'exit');
  }

  /** Calls a function in the page. */
  async run(fn, ...values) {
    const { result, exceptionDetails } = await this.send('Runtime.evaluate', {
      expression: `(${fn})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async emulate(width, height, theme) {
    await this.send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor: 1, mobile: false });
    await this.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value: theme }] });
  }

  /** The URL must differ from the present one in more than its fragment. */
  open(url) {
    return Promise.all([once(this.messages, 'Page.loadEventFired'), this.send('Page.navigate', { url })]);
  }

  reload() {
    return Promise.all([once(this.messages, 'Page.loadEventFired'), this.send('Page.reload')]);
  }

  /** Back or Forward, within one page. */
  go(steps) {
    return this.run((delta) => new Promise((resolve) => {
      addEventListener('popstate', () => resolve(), { once: true });
      history.go(delta);
    }), steps);
  }

  /** Keys by their names, such as "a", "Enter" and "Shift+Enter". */
  async press(...names) {
    for (const name of names) {
      const key = name.replace('Shift+', '');
      const params = { key, text: key in KEY_CODES ? undefined : key, windowsVirtualKeyCode: KEY_CODES[key], modifiers: key === name ? 0 : SHIFT };
      await Promise.all(['keyDown', 'keyUp'].map((type) => this.send('Input.dispatchKeyEvent', { ...params, type })));
    }
  }

  /** A point in an element: a fraction of its width across, and so many pixels down. */
  pointIn(selector, across = 0.5, down = 8) {
    return this.run((wanted, fraction, pixels) => {
      const element = document.querySelector(wanted);
      element.scrollIntoView({ block: 'nearest' });
      const { left, top, width } = element.getBoundingClientRect();
      return { x: left + fraction * width, y: top + pixels };
    }, selector, across, down);
  }

  hover(point) {
    return this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point });
  }

  async drag(from, to) {
    await this.send('Input.dispatchMouseEvent', { type: 'mousePressed', button: 'left', clickCount: 1, ...from });
    await this.send('Input.dispatchMouseEvent', { type: 'mouseReleased', button: 'left', clickCount: 1, ...to });
  }

  async click(...where) {
    const point = await this.pointIn(...where);
    await this.drag(point, point);
  }
}

module.exports = { Chromium };
