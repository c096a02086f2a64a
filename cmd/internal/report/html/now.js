// The top of the page: what is under way, and what it waits on.

const mostWaiting = 5;

/** @param {Rotation} rotation */
function rotationPanel(rotation) {
  const share = (/** @type {string} */ tone, /** @type {number} */ count) => {
    const piece = el('i', tone);
    piece.style.flexGrow = String(count);
    return piece;
  };
  const traces = rotation.traces.filter(trace => data.byTrace.has(trace));
  return el('div', 'panel rotation',
    el('div', 'head', el('p', '', el('strong', '', rotation.title), ' ', el('span', 'progress', rotation.progress)),
      traces.length && button('Show its nodes', () => showGroup(rotation.id))),
    el('div', 'meter', share('fine', rotation.done), share('drain', rotation.underWay), share('quiet', rotation.toGo)),
    fields(rotation.fields));
}

/**
 * @param {string} className
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function waitingPanel(className, title, rows) {
  return el('div', `panel some ${className}`, el('h2', '', title), foldAfter(rows, mostWaiting), showRest(rows.length - mostWaiting));
}

/**
 * @param {string} tone
 * @param {Node} name
 * @param {string} state
 * @param {string} [next]
 */
function waitingRow(tone, name, state, next) {
  return el('div', 'waiting', el('span', 'label', el('i', 'dot ' + tone), name), el('div', '', el('p', '', sentence(state)), nextStep(next)));
}

function openPanel() {
  const isBlocked = (/** @type {Card} */ card) => Number(card.open?.blocked ?? false);
  const toneOf = (/** @type {Card} */ card) => card.standing === 'page' ? 'page' : isBlocked(card) ? 'warning' : 'drain';
  const open = data.cards.filter(card => card.open).sort((a, b) => isBlocked(b) - isBlocked(a));
  const rows = open.slice(0, perPage).map(card => waitingRow(toneOf(card), linkTo(card.trace, 'name', card.name),
    (data.summary.team ? '' : `${causeOf(card)}: waiting `) + card.open?.waiting, card.open?.next));
  if (open.length > rows.length) rows.push(el('p', 'soft', `The other ${open.length - rows.length} are among the obituaries below.`));
  return open.length && waitingPanel('open', `${isLive ? 'Open now' : 'Open at the end of the evidence'}: ${open.length}`, rows);
}

/** @param {Births} births */
function birthsPanel({headline, nodes}) {
  if (!nodes.length) return el('p', 'soft joined', headline + '.');
  const rows = nodes.slice(0, perPage).map(node => waitingRow(node.severity ?? 'drain', el('span', 'name', node.name), node.status, node.next));
  if (nodes.length > rows.length) rows.push(el('p', 'soft', `There are ${nodes.length - rows.length} more.`));
  return waitingPanel('births', headline, rows);
}

/** @param {Forecast} forecast */
function forecastPanel({headline, findings, notes = []}) {
  return el('details', 'panel forecast', el('summary', '', el('strong', '', 'The next disruption'), ' ', el('span', 'soft', headline)),
    findings.map(finding), notes.map(note => el('p', 'soft', sentence(note))));
}

/** Each has a place of its own, so that what the reader unfolded in one does not pass to another. */
function nowPanels() {
  const {rotations = [], births, forecast} = data.summary;
  return [rotations.map(rotationPanel), openPanel(), births && birthsPanel(births), forecast && forecastPanel(forecast)]
    .map(panel => el('div', '', panel));
}
