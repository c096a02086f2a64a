// @ts-nocheck
'use strict';

// Strings become text nodes. Nothing on this page is ever parsed as markup.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === 'string' ? visible(child) : child);
  }
  return node;
}

// A name must not hide or reorder the text around it.
function visible(text) {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, c => '\\u' + c.codePointAt(0).toString(16).padStart(4, '0'));
}

const withProperties = Object.assign;
const byID = id => document.getElementById(id);
// Evidence that has only ages counts back from lifecycle.Undated. Such a time is never written as a date.
const undated = Date.UTC(1971, 0, 1);
const isRelative = ms => Math.abs(ms - undated) <= 364 * 86400000;
function age(ms) {
  const seconds = Math.max(Math.round((undated - ms) / 1000), 0), two = n => String(Math.floor(n)).padStart(2, '0');
  return `-${Math.floor(seconds / 3600)}:${two(seconds / 60 % 60)}:${two(seconds % 60)}`;
}
const stamp = ms => (isRelative(ms) ? age(ms) : new Date(ms).toISOString().slice(0, 19).replace('T', ' '));
const clock = ms => (isRelative(ms) ? age(ms) : stamp(ms).slice(11));
const button = (text, onclick) => withProperties(el('button', '', text), {type: 'button', onclick});
const linkTo = (trace, className, ...children) => withProperties(el('a', className, ...children), {href: '#' + encodeURIComponent(trace)});

// What stands in backquotes is a command.
const sentence = text => text.split('`').map((part, i) => (i % 2 ? el('code', '', part) : part));

const standings = {page: 'Worth a page', ticket: 'Worth a ticket', unproven: 'Evidence missing', fine: 'No fault'};

// trackWidth is that of the narrowest time axis, in pixels. It follows style.css.
function trackWidth() {
  if (isPrinting) return 280;
  return innerWidth > 760 ? Math.min(innerWidth, 1180) - 550 : (innerWidth - 110) * 0.62 - 14;
}

// Scale places times on an axis from 0 to 100 percent.
class Scale {
  static ticks = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400].map(s => s * 1000);

  constructor(from, to) {
    const day = Scale.ticks.at(-1), oneDay = stamp(from).slice(0, 10) === stamp(to).slice(0, 10);
    const formatFor = tick => (isRelative(from) ? stamp
      : ms => (tick >= day ? stamp(ms).slice(0, 10) : stamp(ms).slice(oneDay || tick < 60000 ? 11 : 5, tick < 60000 ? 19 : 16)));
    // A label has 7.5 pixels for each letter, and some beside it.
    const mostTicks = tick => Math.min(Math.max(trackWidth() / (formatFor(tick)(from).length * 7.5 + 14), 1), 9);
    this.from = from;
    this.length = Math.max(to - from, 1000);
    this.tick = Scale.ticks.find(t => this.length / t <= mostTicks(t)) ?? Math.ceil(this.length / mostTicks(day) / day) * day;
    this.first = Math.ceil(from / this.tick) * this.tick;
    this.format = formatFor(this.tick);
  }

  percent(ms) { return Math.min(Math.max((ms - this.from) / this.length * 100, 0), 100); }

  shows(from, to) { return to >= this.from && from <= this.from + this.length; }

  place(node, from, to) {
    node.style.left = this.percent(from) + '%';
    if (to !== undefined) node.style.width = this.percent(to) - this.percent(from) + '%';
    return node;
  }

  chart(className, rows) {
    const labels = [];
    for (let t = this.first; t <= this.from + this.length; t += this.tick) labels.push(this.place(el('time', '', this.format(t)), t));
    const chart = el('div', 'chart ' + className, el('div', 'row axis', el('span', 'soft', 'UTC'), el('div', 'track', labels)), rows);
    // A background's offset is a share of the room that its tile leaves.
    const tile = this.tick / this.length * 100;
    chart.style.setProperty('--tick', tile + '%');
    chart.style.setProperty('--first', (tile === 100 ? 0 : this.percent(this.first) / (100 - tile) * 100) + '%');
    return chart;
  }
}

function toneOf(step) {
  if (step.name === 'NotReady' || step.name === 'Unknown') return step.expected ? 'quiet' : 'down';
  const word = step.name.split(' ')[0];
  return ['taint', 'drain', 'evict', 'detach', 'terminate', 'outage'].includes(word) ? word : 'quiet';
}

function bar(scale, step, tone) {
  const node = el('i', `bar ${tone}${step.inferred ? ' inferred' : ''}`);
  node.title = visible(`${step.name} ${step.pod ?? ''} ${clock(step.start)} to ${clock(step.end)}, ${step.took}`);
  return scale.place(node, step.start, step.end);
}

// Each cell has its heading too, for a screen that is too narrow for columns.
function table(className, heading, rows) {
  const cell = (content, column) => {
    const node = el('td', content === '-' ? 'empty' : '', content);
    if (heading) node.dataset.heading = heading[column];
    return node;
  };
  return el('table', className, heading && el('tr', '', heading.map(h => el('th', '', h))), rows.map(r => el('tr', '', r.map(cell))));
}

function withoutEmptyColumns({heading, rows}) {
  const used = cells => cells.filter((_, column) => rows.some(row => row[column]));
  return {heading: used(heading), rows: rows.map(row => used(row).map(cell => cell || '-'))};
}

function figures(all) {
  const {heading, rows} = withoutEmptyColumns(all);
  return table('figures', heading, rows);
}

/**
 * Alone, "unknown" would read as the node's status.
 * @param {Card} card
 */
function causeOf(card) {
  return card.cause === 'unknown' ? 'cause unknown' : card.cause;
}
