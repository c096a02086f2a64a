// The address holds the view, so that it survives a reload, Back, and being sent to someone.

/**
 * @typedef {object} View
 * @property {string} node  the open obituary: a trace ID or a node's name
 * @property {string} search
 * @property {string} verdict
 * @property {string} group  the ID of a series or a rotation
 * @property {string} order  "time", or empty for the worst first
 * @property {[number, number] | null} zoom
 */

/** @type {Readonly<View>} */
const wholeView = {node: '', search: '', verdict: '', group: '', order: '', zoom: null};

/**
 * A bare word is a node, as in "#0af7…" or "#ip-10-0-1-2".
 * @param {string} hash
 * @returns {View}
 */
function viewOf(hash) {
  const text = hash.replace(/^#/, '');
  const parts = new URLSearchParams(text.includes('=') ? text : 'node=' + text);
  const get = (/** @type {string} */ name) => parts.get(name) ?? '';
  const [from, to] = [Date.parse(get('from')), Date.parse(get('to'))];
  return {
    node: get('node'), search: get('search'), verdict: get('verdict'), group: get('group'), order: get('order'),
    zoom: from < to ? [from, to] : null,
  };
}

/** @param {View} view */
function hashOf({zoom, ...words}) {
  const [from, to] = (zoom ?? []).map(ms => new Date(ms).toISOString());
  const parts = Object.entries({...words, from, to}).filter(([, value]) => value);
  if (parts.length === 1 && words.node) return '#' + encodeURIComponent(words.node);
  return parts.length ? '#' + new URLSearchParams(parts) : '';
}

/**
 * @param {View} view
 * @param {boolean} isNewStep  false to make Back pass over the view that this one replaces
 */
function keepInAddress(view, isNewStep) {
  const hash = hashOf(view);
  if (hash === location.hash) return;
  history[isNewStep ? 'pushState' : 'replaceState'](null, '', location.pathname + location.search + hash);
}

/**
 * Of a node's several disruptions, its name stands for the latest.
 * @param {string} node
 */
const cardNamed = node => data.byTrace.get(node) ?? data.cards.findLast(card => card.name === node);

/** @param {string} id */
const groupNamed = id => [...data.summary.series ?? [], ...data.summary.rotations ?? []].find(group => group.id === id);

/**
 * Says what the address names and the page does not have.
 * @param {View} view
 */
function unknownIn(view) {
  if (!data.isComplete) return '';
  const why = isLive ? 'Its record may have been removed.' : 'The link may be for another report.';
  if (view.node && !cardNamed(view.node)) return `This page has no obituary of "${view.node}". ${why}`;
  if (view.group && !groupNamed(view.group)) return `This page has no rotation or pattern "${view.group}". ${why}`;
  if (view.verdict && !Object.hasOwn(standings, view.verdict)) return `There is no verdict "${view.verdict}".`;
  return '';
}
