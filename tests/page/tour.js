// flame.bats makes the pages and judges what is seen here, so that one browser serves all its tests.
'use strict';
const { browser, note, open, text, rows, choose, noteFigures, tour } = require('./reader.js');

const BOX_HEIGHT = 18;

async function search(wanted) {
  await browser.run(() => document.activeElement.blur());
  await browser.press('/');
  await browser.send('Input.insertText', { text: wanted });
  await browser.press('Enter');
}

/** All that there is to see, on one line. */
const snapshot = () => browser.run(() => JSON.stringify([
  [...document.querySelectorAll('select, input')].map((control) => (control.type === 'checkbox' ? control.checked : control.value)),
  [...document.querySelectorAll('canvas')].map((canvas) => canvas.toDataURL()),
  ['#details', '#options', 'main'].map((selector) => document.querySelector(selector).innerText),
]));

/** The colours in a row of a canvas, as [red, green, blue]. */
const coloursIn = (canvas, top, height) => browser.run((selector, y, rowHeight) => {
  const element = document.querySelector(selector);
  const pixels = new Uint32Array(element.getContext('2d').getImageData(0, y, element.width, rowHeight).data.buffer);
  return [...new Set(pixels)].filter((pixel) => pixel >>> 24 === 255).map((pixel) => [0, 8, 16].map((shift) => (pixel >> shift) & 255));
}, canvas, top, height);

/** Between the lightest and the darkest, as WCAG defines it. */
function contrastOf(colours) {
  const linear = (value) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const luminances = colours.map(([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05);
  return Math.max(...luminances) / Math.min(...luminances);
}

async function visitCpuProfile() {
  await open('split');
  await noteFigures('split');
  note('trust', await text('#trust'));
  await browser.drag(await browser.pointIn('#timeline', 0.4), await browser.pointIn('#timeline', 0.8));
  await noteFigures('range');
  await browser.click('#timeline');
  for (const name of ['recurse', 'spin']) {
    await search(name);
    for (const table of ['callers', 'callees']) note(`${name}.${table}`, await rows(`#${table}`));
    note(`${name}.line`, await text('#code .hot'));
  }
  await search('burn');
  await choose('#code-kind', 'instructions');
  note('burn.instructions', await rows('#code'));

  const stops = [];
  await browser.click('#functions tbody tr');
  for (let count = 0; count < 3; count++) {
    await browser.press('Tab');
    stops.push(await browser.run(() => document.activeElement.id));
  }
  note('stops', stops);
  await browser.press('Shift+Tab', 'Shift+Tab', 'ArrowDown', 'Enter');
  note('second-caller', await text('#selected'));
}

async function visitGraph() {
  await open('split');
  const found = [];
  await search('burn');
  for (const keys of [[], ['Enter'], ['Shift+Enter']]) {
    await browser.press(...keys);
    found.push(`${await text('#matched')} · ${await text('#details')}`);
  }
  note('found', found);
  await search('nowhere');
  note('not-found', await text('#matched'));

  await search('light');
  await browser.run(() => document.querySelector('#flame').focus());
  await browser.press('ArrowLeft', 'Enter');
  note('sibling', await text('#details'));
  const contrasts = [];
  for (const theme of ['dark', 'light']) {
    await browser.emulate(1200, 900, theme);
    await browser.press('Enter');
    contrasts.push(contrastOf(await coloursIn('#flame canvas', BOX_HEIGHT, BOX_HEIGHT)));
  }
  note('contrasts', contrasts);
  const zoomDepth = () => browser.run(() => new URLSearchParams(location.hash.slice(1)).get('zoom')?.split('.').length ?? 0);
  const depths = [await zoomDepth()];
  await browser.click('#zoom-out');
  depths.push(await zoomDepth());
  await browser.go(-1);
  await browser.click('#zoom-reset');
  note('zoom', [...depths, await zoomDepth()]);

  await browser.click('#inverted');
  await browser.hover(await browser.pointIn('#flame', 0.3, 1.5 * BOX_HEIGHT));
  note('inverted', await text('#tip'));
}

async function visitWaits() {
  await open('states');
  note('first-event', await browser.run(() => document.querySelector('#event').value));
  note('threads', await text('#thread'));
  note('tracks', await text('#range'));
  const colours = (await coloursIn('#timeline canvas', 0, 100)).map((colour) => `#${Buffer.from(colour).toString('hex')}`);
  note('colours', await browser.run((seen) => ['running', 'runnable', 'blocked', 'idle']
    .filter((state) => seen.includes(getComputedStyle(document.body).getPropertyValue(`--${state}`))), colours));
  for (const event of ['offcpu-idle', 'off-cpu', 'wall-clock']) {
    await choose('#event', event);
    await noteFigures(event);
  }
  await choose('#thread', 'after');
  await noteFigures('thread');
  await choose('#percentage', 'relative');
  await noteFigures('relative-thread');
  for (const state of await browser.run(() => [...document.querySelectorAll('#states [name]')].map(({ name }) => name))) {
    await browser.click(`#states [name="${state}"]`);
  }
  note('empty', await text('#empty:not([hidden])'));

  for (const name of ['wall', 'focus', 'relative', 'symbols']) {
    await open(name);
    await noteFigures(name);
  }
}

async function visitHistory() {
  const steps = [
    () => choose('#event', 'wall-clock'),
    () => browser.click('#states [name=idle]'),
    () => browser.click('#inverted'),
    () => browser.click('#timeline', 0.02),
    async () => browser.drag(await browser.pointIn('#timeline', 0.2), await browser.pointIn('#timeline', 0.95)),
    () => browser.click('#flame', 0.01, 1.5 * BOX_HEIGHT),
    () => browser.click('th[data-key=sym]'),
    () => browser.press('/', ...'comp'),
  ];
  await open('states');
  const seen = [await snapshot()];
  for (const step of steps) {
    await step();
    seen.push(await snapshot());
  }
  const again = [];
  await browser.reload();
  for (let index = steps.length; index >= 0; index--) {
    again.unshift(await snapshot());
    if (index) await browser.go(-1);
  }
  note('history', [`${new Set(seen).size} views`, `${seen.filter((one, index) => one === again[index]).length} restored`]);
  await open('states', '#event=x&tid=x&range=9-99999&zoom=99999.1&sym=99999&sort=constructor&hide=x');
  note('nonsense', await rows('#functions'));
  await open('states');
  await noteFigures('no-nonsense');
}

async function visitNames() {
  await open('kinds');
  await choose('#event', 'page-faults');
  await noteFigures('faults');
  await choose('#event', 'cpu-clock');
  await search('Basket<…>::light');
  note('shortened', await rows('#functions'));
  await search('Basket::light');
  await browser.hover(await browser.pointIn('#functions tbody tr'));
  note('long-name', [...await rows('#functions'), await text('#tip')]);
  await browser.emulate(375, 700, 'light');
  await browser.reload();
  await browser.hover(await browser.pointIn('#functions tbody tr'));
  note('overflow', await browser.run(() => [...document.querySelectorAll('body *')]
    .filter((element) => element.getBoundingClientRect().right > document.documentElement.clientWidth).length));
  await browser.emulate(1200, 900, 'light');

  await open('script');
  await search('total');
  note('script.line', await text('#code .hot'));
  await search('lines');
  note('script.in-sight', await browser.run(() => {
    const [row, pane] = ['#code .hot', '#code-window'].map((selector) => document.querySelector(selector));
    return pane.scrollTop > 0 && row.offsetTop > pane.scrollTop && row.offsetTop < pane.scrollTop + pane.clientHeight;
  }));
  await search('total');
  note('cut', await rows('#callers'));
  await browser.run(() => document.querySelector('#callers').focus());
  await browser.press('End', 'Enter');
  note('uncut', await rows('#callers'));

  await open('hostile');
  await search('<img');
  note('hostile', [await text('#selected'), await browser.run(() => `${document.title} ${document.querySelectorAll('img, b').length}`)]);
  await search('operator');
  note('hostile-light', await text('#selected'));
}

tour(visitCpuProfile, visitGraph, visitWaits, visitHistory, visitNames);
