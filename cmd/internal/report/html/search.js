/** @param {View} view */
const wordsOf = view => view.search.toLowerCase().split(/\s+/).filter(Boolean);

/** @param {View} view */
const isNarrowed = view => Boolean(view.search || view.verdict || view.group || view.zoom);

/**
 * Returns the cards that the view keeps, oldest first.
 * @param {View} view
 */
function cardsIn(view) {
  const words = wordsOf(view), {verdict, zoom} = view;
  const members = view.group ? new Set(groupNamed(view.group)?.traces) : null;
  return data.cards.filter(card => (!verdict || card.standing === verdict) && (!members || members.has(card.trace)) &&
    (!zoom || card.to >= zoom[0] && card.from <= zoom[1]) && words.every(word => card.text.includes(word)));
}

/**
 * A node that is named in full comes first: other obituaries name it too, and other names begin with it.
 * @param {Card[]} cards  oldest first
 * @param {View} view
 */
function inOrder(cards, view) {
  const words = wordsOf(view), worstFirst = Object.keys(standings);
  const nameRank = (/** @type {string} */ name) => {
    if (words.includes(name) || words.includes(name.split('.')[0])) return 0;
    return words.some(word => name.includes(word)) ? 1 : 2;
  };
  const ranked = cards.map(card => ({card, name: nameRank(card.name.toLowerCase()), standing: worstFirst.indexOf(card.standing)}));
  // On a live page, today matters more than last week.
  if (isLive && view.order !== 'time') ranked.reverse();
  const isOpen = (/** @type {Card} */ card) => Number(isLive && Boolean(card.open));
  ranked.sort((a, b) => a.name - b.name || (view.order === 'time' ? 0 : isOpen(b.card) - isOpen(a.card) || a.standing - b.standing));
  return ranked.map(({card}) => card);
}
