// The tables and patterns of what is in view. They read as those of `-o table` do.

const mostRanked = 10, mostSeries = 3;

/**
 * Writes a length as people say it: 0.4s, 13s, 2m10s, 3h5m, 4d2h.
 * @param {number} ms
 */
function span(ms) {
  /** @type {(count: number, inLarge: number, large: string, small: string) => string} */
  const twoUnits = (count, inLarge, large, small) => Math.floor(count / inLarge) + large + (count % inLarge ? count % inLarge + small : '');
  const seconds = Math.round(ms / 1000), minutes = Math.round(ms / 60000);
  if (ms < 10000) return Number((ms / 1000).toFixed(1)) + 's';
  if (seconds < 60) return seconds + 's';
  if (seconds < 3600) return twoUnits(seconds, 60, 'm', 's');
  return minutes < 1440 ? twoUnits(minutes, 60, 'h', 'm') : twoUnits(Math.round(ms / 3600000), 24, 'd', 'h');
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} count */
const unlessZero = count => (count ? String(count) : '');

/** @param {number} ms */
const hours = ms => (ms / 3600000).toFixed(2);

/** What some disruptions cost a workload, a namespace or a day. */
class Total {
  static heading = ['DOWN FOR', 'OUTAGES', 'WORK LOST', 'DISRUPTIONS', 'PODS MOVED'];
  disruptions = 0;
  pods = 0;
  outages = 0;
  down = 0;
  unseen = 0;
  workLost = 0;
  /** @type {Card | null} */
  #last = null;

  /** @param {string[]} names  the first cells of its row */
  constructor(names) { this.names = names; }

  /**
   * The costs of one card must come together.
   * @param {Card} card
   * @param {Cost} [cost]
   */
  add(card, cost) {
    if (card !== this.#last) this.disruptions++;
    this.#last = card;
    this.pods += cost?.pods ?? 0;
    this.outages += cost?.outages?.length ?? 0;
    this.down += cost?.down ?? 0;
    this.unseen += cost?.unseen ?? 0;
    this.workLost += cost?.workLost ?? 0;
  }

  /** Logs show no outage, and a zero would claim that there was none. */
  get downFor() { return this.outages ? span(this.down) + (this.unseen ? ' to ' + span(this.down + this.unseen) : '') : ''; }

  get cells() {
    return [...this.names, this.downFor, unlessZero(this.outages), unlessZero(this.workLost), String(this.disruptions), unlessZero(this.pods)];
  }

  /** @type {(a: Total, b: Total) => number} */
  static worstFirst = (a, b) => (b.down + b.unseen) - (a.down + a.unseen) || b.workLost - a.workLost || b.disruptions - a.disruptions ||
    b.pods - a.pods || (a.names.join() < b.names.join() ? -1 : 1);
}

/** @type {WeakMap<Card, {workload: string, namespace: string}[]>} */
const knownKeys = new WeakMap();

/**
 * Names what each of the card's costs counts towards. A live page adds thousands of cards up each second.
 * @param {Card} card
 */
function keysOf(card) {
  const keys = knownKeys.get(card) ?? (card.costs ?? []).map(cost => {
    const namespace = `${card.cluster ?? ''}/${cost.namespace}`;
    return {namespace, workload: `${namespace}/${cost.name}/${cost.kind}`};
  });
  knownKeys.set(card, keys);
  return keys;
}

/**
 * @param {Map<string, Total>} totals
 * @param {string} key
 * @param {() => string[]} names
 */
function totalOf(totals, key, names) {
  let total = totals.get(key);
  if (!total) totals.set(key, total = new Total(names()));
  return total;
}

/**
 * @param {Card[]} cards  oldest first
 * @param {Set<string> | null} only  the keys of the workloads to count
 */
function addUp(cards, only) {
  /** @type {Record<'workloads' | 'namespaces' | 'days', Map<string, Total>>} */
  const totals = {workloads: new Map(), namespaces: new Map(), days: new Map()};
  for (const card of cards) {
    const date = dateOf(card), day = totalOf(totals.days, date, () => [date]), keys = keysOf(card), cluster = card.cluster ?? '';
    day.add(card);
    card.costs?.forEach((cost, i) => {
      if (only && !only.has(keys[i].workload)) return;
      totalOf(totals.workloads, keys[i].workload, () => [cluster, `${cost.namespace}/${cost.name}`, cost.kind]).add(card, cost);
      totalOf(totals.namespaces, keys[i].namespace, () => [cluster, cost.namespace]).add(card, cost);
      day.add(card, cost);
    });
  }
  return totals;
}

/** @param {Card} card */
const dateOf = card => (isRelative(card.start) ? 'undated' : stamp(card.start).slice(0, 10));

/** @type {(cards: Card[], value: (card: Card) => number | boolean | undefined) => number} */
const sum = (cards, value) => cards.reduce((total, card) => total + Number(value(card) ?? 0), 0);

/** @param {Card[]} cards */
function poolRow(cards) {
  const took = cards.flatMap(card => card.took ?? []).sort((a, b) => a - b);
  const median = (took[Math.floor((took.length - 1) / 2)] + took[Math.floor(took.length / 2)]) / 2;
  const causes = [...Map.groupBy(cards, card => card.cause)].sort((a, b) => b[1].length - a[1].length || (a[0] < b[0] ? -1 : 1));
  return [
    cards[0].cluster ?? '', cards[0].pool || '(not known)', String(cards.length), String(sum(cards, card => card.planned)),
    String(sum(cards, card => card.standing === 'page')), String(sum(cards, card => card.standing === 'ticket')),
    unlessZero(sum(cards, card => card.moved)), median ? span(median) : '', hours(sum(cards, card => card.leaving)),
    causes.map(([cause, those]) => `${those.length} ${cause}`).join(', '),
  ];
}

/**
 * @param {Card[]} cards  oldest first
 * @param {Set<string> | null} only  the workloads that were searched for
 * @returns {Figures[]}
 */
function tablesOf(cards, only) {
  const {workloads, namespaces, days} = addUp(cards, only), leaving = 'NODE-HOURS LEAVING';
  const ranked = (/** @type {Total[]} */ totals) => totals.sort(Total.worstFirst).slice(0, mostRanked).map(total => total.cells);
  const pools = [...Map.groupBy(cards, card => `${card.cluster ?? ''}/${card.pool ?? ''}`)]
    .sort((a, b) => b[1].length - a[1].length || (a[0] < b[0] ? -1 : 1));
  const byDay = Map.groupBy(cards, dateOf);
  const dayRow = (/** @type {Total} */ day) => {
    const spent = sum(byDay.get(day.names[0]) ?? [], card => card.leaving);
    return [...day.cells, data.summary.team ? '' : hours(spent)];
  };
  return [{
    heading: ['CLUSTER', 'POOL', 'TOTAL', 'PLANNED', 'PAGES', 'TICKETS', 'PODS MOVED', 'MEDIAN', leaving, 'CAUSES'],
    rows: data.summary.team ? [] : pools.map(([, those]) => poolRow(those)),
  }, {
    heading: ['CLUSTER', 'WORKLOAD', 'KIND', ...Total.heading],
    rows: ranked([...workloads.values()].filter(total => only || total.outages || total.workLost || total.disruptions > 1)),
  }, {
    heading: ['CLUSTER', 'NAMESPACE', ...Total.heading], rows: namespaces.size > 1 ? ranked([...namespaces.values()]) : [],
  }, {
    heading: ['DAY (UTC)', ...Total.heading, leaving], rows: days.size > 1 ? [...days.values()].slice(-mostRanked).map(dayRow) : [],
  }].filter(figures => figures.rows.length);
}

/**
 * @param {Series} series
 * @param {number} inView  how many of its members are
 */
function seriesRow(series, inView) {
  const partly = inView < series.traces.length && ` ${inView} of them ${inView === 1 ? 'is' : 'are'} in view.`;
  return el('div', 'series', el('span', 'badge pattern', series.label),
    el('div', '', el('p', '', el('strong', '', series.message), partly), el('p', 'soft', series.names), nextStep(series.next)),
    button(`Show these ${series.traces.length}`, () => showGroup(series.id)));
}

/**
 * @param {Card[]} cards  those in view
 * @param {Set<string> | null} only
 */
function patternsOf(cards, only) {
  const traces = new Set(cards.map(card => card.trace));
  const found = (data.summary.series ?? []).map(series => ({series, inView: series.traces.filter(trace => traces.has(trace)).length}));
  const panels = [...Map.groupBy(found.filter(({inView}) => inView), ({series}) => series.label).values()].map(group => {
    const rows = group.slice(0, perPage).map(({series, inView}) => seriesRow(series, inView)), unlisted = group.length - rows.length;
    if (unlisted) rows.push(el('p', 'soft', `There are ${unlisted} more. Narrow the search to see them.`));
    return el('div', 'panel some', foldAfter(rows, mostSeries), showRest(group.length - mostSeries));
  });
  const tables = data.cards.length > 1 && cards.length ? tablesOf(cards, only) : [];
  return [el('div', '', panels), el('div', 'tables', tables.map(each => el('div', 'panel', figures(each))))];
}
