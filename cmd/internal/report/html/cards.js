// The list of obituaries. A card is drawn again only when it has changed.

const perPage = 100, mostOpen = 3, mostPrinted = 500;

/** @type {Map<string, {node: HTMLDetailsElement, card: Card, details?: Details, width: number}>} */
let drawnCards = new Map();

/**
 * @param {Card[]} cards
 * @param {(card: Card) => boolean} isOpen
 */
function drawCards(cards, isOpen) {
  const before = drawnCards, list = part('obituaries');
  drawnCards = new Map();
  for (const card of cards) {
    const open = isOpen(card), details = open ? detailsOf(card) : undefined, old = before.get(card.trace), width = trackWidth();
    const isSame = old?.card === card && old.details === details && (!open || old.width === width);
    const fresh = isSame ? old.node : obituary(card, details);
    if (old && !isSame) patchNode(old.node, fresh);
    const node = old?.node ?? fresh;
    node.open = open;
    drawnCards.set(card.trace, {node, card, details, width});
  }
  for (const [trace, {node}] of before) {
    if (!drawnCards.has(trace)) node.remove();
  }
  let next = list.firstElementChild;
  for (const {node} of drawnCards.values()) {
    if (node === next) next = node.nextElementSibling;
    else list.insertBefore(node, next);
  }
}

/**
 * Returns the traces of the cards that are open before the reader opens any.
 * @param {Card[]} listed
 * @param {View} view
 */
function openAtFirst(listed, view) {
  const named = cardNamed(view.node);
  if (named) return new Set([named.trace]);
  return new Set(listed.slice(0, listed.length <= mostOpen ? mostOpen : 1).map(card => card.trace));
}

/**
 * Unfolds every fold for the printer, and returns what folds them again.
 * @returns {() => void}
 */
function unfoldAll() {
  const folded = [...document.querySelectorAll('details')].filter(details => !details.open);
  for (const details of folded) details.open = true;
  return () => {
    for (const details of folded) details.open = false;
  };
}
