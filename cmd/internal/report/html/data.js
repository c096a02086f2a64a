// What the page shows: from its own blocks of JSON, or from the server of `nodeobit ui`.

/** @param {string} className */
const blocks = className => [...document.querySelectorAll('script.' + className)];

/** A page with no data of its own is a live one. */
const isLive = blocks('summary').length === 0;

const data = {
  /** @type {Summary} */
  summary: {headline: 'Node disruptions', version: ''},
  /** @type {Map<string, Card>} */
  byTrace: new Map(),
  /** @type {Card[]} oldest first */
  cards: [],
  /** @type {Map<string, {card: Card, details: Details}>} with the state of the card that they were read for */
  details: new Map(),
  /** @type {Map<string, Element>} */
  detailsBlock: new Map(),
  /** False while a live page may still get more cards from the past. */
  isComplete: !isLive,
};

/**
 * @param {Card[]} changed
 * @param {string[] | null} all  every trace, if some have gone
 */
function takeCards(changed, all) {
  for (const card of changed) data.byTrace.set(card.trace, card);
  const kept = new Set(all);
  for (const trace of all ? [...data.byTrace.keys()] : []) {
    if (kept.has(trace)) continue;
    data.byTrace.delete(trace);
    data.details.delete(trace);
  }
  if (changed.length || all) data.cards = [...data.byTrace.values()].sort((a, b) => a.start - b.start || a.trace.localeCompare(b.trace));
}

function readBlocks() {
  data.summary = JSON.parse(blocks('summary')[0].textContent);
  const details = blocks('details');
  takeCards(blocks('cards').flatMap((block, i) => {
    /** @type {Card[]} */
    const cards = JSON.parse(block.textContent);
    for (const card of cards) data.detailsBlock.set(card.trace, details[i]);
    return cards;
  }), null);
}

/**
 * @param {Details[]} all
 * @param {Map<string, Card>} cards  as they were when the details were asked for
 */
function takeDetails(all, cards) {
  for (const details of all) {
    const card = cards.get(details.trace);
    if (card) data.details.set(details.trace, {card, details});
  }
}

/**
 * On a live page they can be missing or a moment old, until fetchDetails has brought them.
 * @param {Card} card
 */
function detailsOf(card) {
  const block = data.detailsBlock.get(card.trace);
  if (block && !data.details.has(card.trace)) takeDetails(JSON.parse(block.textContent), data.byTrace);
  return data.details.get(card.trace)?.details;
}
