// heap-views.bats makes the pages, of a run that lasts one second, and judges what is seen here.
'use strict';
const { browser, note, open, text, choose, noteFigures, tour } = require('./reader.js');

const LABEL_WIDTH = 170;

/** The point of the chart at a fraction of the run. */
async function pointAt(fraction) {
  const [left, right] = await Promise.all([0, 1].map((across) => browser.pointIn('#heap', across, 60)));
  return { x: left.x + LABEL_WIDTH + fraction * (right.x - left.x - LABEL_WIDTH), y: left.y };
}

/** How much of the chart's height is coloured there, in twelfths. */
async function heightAt(fraction) {
  return browser.run((pageX) => {
    const canvas = document.querySelector('#heap canvas');
    const { data } = canvas.getContext('2d').getImageData(pageX - canvas.getBoundingClientRect().left, 0, 1, canvas.height);
    const pixels = [...new Uint32Array(data.buffer)].filter(Boolean);
    const stripe = getComputedStyle(document.body).getPropertyValue('--stripe');
    const colourOf = (pixel) => `#${[0, 8, 16].map((shift) => ((pixel >> shift) & 255).toString(16).padStart(2, '0')).join('')}`;
    return Math.round((12 * pixels.filter((pixel) => colourOf(pixel) !== stripe).length) / pixels.length);
  }, (await pointAt(fraction)).x);
}

async function visitFirstEvents() {
  const events = [];
  for (const name of ['server', 'both', 'clean']) {
    await open(name);
    events.push(await browser.run(() => document.querySelector('#event').value));
  }
  note('first-events', events);
}

async function visitViews() {
  await open('server');
  const heights = [];
  for (const fraction of [0.05, 0.15, 0.35, 0.45, 0.65, 0.9]) heights.push(await heightAt(fraction));
  note('heights', heights);
  for (const view of ['live', 'allocated', 'temporary', 'allocated-count', 'peak']) {
    await choose('#event', `heap-${view} `);
    await noteFigures(view);
  }
  const inSpike = await pointAt(0.35);
  await browser.hover(inSpike);
  note('tip', await text('#tip'));
  await browser.drag(inSpike, inSpike);
  await noteFigures('moment');
  await choose('#event', 'heap-allocated ');
  await browser.drag(await pointAt(0.45), await pointAt(0.65));
  await noteFigures('range');
}

async function visitBoth() {
  await open('both');
  await browser.drag(await pointAt(0.25), await pointAt(0.55));
  await noteFigures('cpu');
  await choose('#event', 'heap-live ');
  await noteFigures('with-cpu');
}

tour(visitFirstEvents, visitViews, visitBoth);
