// A search for a workload shows its outages: in total, one by one, and on the time axis.

const mostWorkloads = 5, mostOutagesShown = 5, mostOutagesListed = 200;

/**
 * @typedef {object} Searched
 * @property {string} key
 * @property {string} name
 * @property {Total} total
 * @property {{start: number, end: number, card: Card}[]} outages
 */

/**
 * Returns the workloads that the search names, the worst hurt first. A full name keeps out those that only begin with it.
 * @param {Card[]} cards
 * @param {string[]} words
 * @returns {Searched[]}
 */
function searchedWorkloads(cards, words) {
  /** @type {Map<string, Searched & {isExact: boolean}>} */
  const found = new Map();
  for (const card of words.length ? cards : []) {
    card.costs?.forEach((cost, i) => {
      const key = keysOf(card)[i].workload, name = `${cost.namespace}/${cost.name}`;
      if (!words.some(word => name.includes(word))) return;
      const isExact = words.includes(name) || words.includes(cost.name);
      const workload = found.get(key) ?? {key, name, isExact, total: new Total([card.cluster ?? '', name, cost.kind]), outages: []};
      found.set(key, workload);
      workload.total.add(card, cost);
      for (const [start, end] of cost.outages ?? []) workload.outages.push({start, end, card});
    });
  }
  const all = [...found.values()].sort((a, b) => Total.worstFirst(a.total, b.total));
  return all.some(workload => workload.isExact) ? all.filter(workload => workload.isExact) : all;
}

/** @param {Searched} workload */
function workloadPanel({name, total, outages}) {
  const [cluster, , kind] = total.names;
  const harms = [
    total.outages && `was down ${counted(total.outages, 'time')}, for ${total.downFor} in all`,
    total.workLost && `lost work ${counted(total.workLost, 'time')}`,
  ].filter(Boolean);
  const listed = outages.toSorted((a, b) => b.start - a.start).slice(0, mostOutagesListed);
  const list = table('figures', ['BEGAN (UTC)', 'DOWN FOR', 'NODE', 'CAUSE'],
    listed.map(({start, end, card}) => [stamp(start), span(end - start), linkTo(card.trace, '', card.name), card.cause]));
  foldAfter([...list.rows].slice(1), mostOutagesShown);
  return el('div', 'panel some',
    el('p', '', el('strong', '', `${kind} ${name}`, cluster && ` of ${cluster}`), ' ', harms.join(', and ') || 'had no outage that was seen', '. ',
      total.pods && `It lost ${counted(total.pods, 'pod')} in ${counted(total.disruptions, 'disruption')}.`),
    listed.length && list, showRest(listed.length - mostOutagesShown),
    outages.length > listed.length && el('p', 'soft', `These are the last ${listed.length}. Zoom in for earlier ones.`));
}

/** @param {Searched[]} workloads */
function workloadPanels(workloads) {
  const unlisted = workloads.length - mostWorkloads;
  return [
    workloads.slice(0, mostWorkloads).map(workloadPanel),
    unlisted > 0 && el('p', 'soft', `The search names ${counted(unlisted, 'more workload')}.`),
  ];
}

/**
 * @param {Scale} scale
 * @param {Searched['outages']} outages
 */
function outageBars(scale, outages) {
  return outages.filter(({start, end}) => scale.shows(start, end)).slice(-mostOutagesListed)
    .map(({start, end, card}) => bar(scale, {name: 'down', pod: 'with ' + card.name, start, end, took: span(end - start)}, 'outage'));
}

/**
 * @param {Scale} scale
 * @param {Searched[]} workloads
 */
function workloadRows(scale, workloads) {
  return workloads.filter(workload => workload.outages.length).slice(0, mostWorkloads).map(({name, total, outages}) =>
    el('div', 'row workload', el('span', 'label', el('strong', 'name', name), el('span', 'soft', 'down ' + total.downFor)),
      el('div', 'track', outageBars(scale, outages))));
}
