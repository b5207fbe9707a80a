// Uses the pages in the current folder as a reader would, and writes what it sees into seen/.
'use strict';
const fs = require('node:fs');
const { Chromium } = require('./chromium.js');

fs.mkdirSync('seen', { recursive: true });
const browser = new Chromium('browser');
let nrOpened = 0;

const note = (label, value) => fs.writeFileSync(`seen/${label}`, `${[value].flat().join('\n')}\n`);
const open = (name, fragment = '') => browser.open(`file://${process.cwd()}/${name}.html?${++nrOpened}${fragment}`);
const text = (selector) => browser.run((wanted) => document.querySelector(wanted).innerText, selector);
const rows = (table) => browser.run((wanted) =>
  [...document.querySelectorAll(`${wanted} tbody tr`)].map((row) => [...row.cells].map((cell) => cell.textContent).join('|')), table);

/** Chooses from a menu by the start of an entry's text. */
const choose = (menu, start) => browser.run((selector, wanted) => {
  const element = document.querySelector(selector);
  [...element.options].find((option) => option.text.startsWith(wanted)).selected = true;
  element.dispatchEvent(new Event('change'));
}, menu, start);

/** The table of functions, and the command that the page says gives the same. */
async function noteFigures(label) {
  note(label, await rows('#functions'));
  note(`${label}.command`, await text('#options'));
}

async function tour(...visits) {
  await browser.start();
  try {
    for (const visit of visits) await visit();
  } finally {
    note('errors', browser.errors);
    await browser.end();
  }
}

module.exports = { browser, note, open, text, rows, choose, noteFigures, tour };
