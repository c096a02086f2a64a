// Keeps the page of `nodeobit ui` current.

const pollEvery = 500, patience = 15000;

/** @param {string} path */
const withToken = path => path + (path.includes('?') ? '&' : '?') + location.search.slice(1);

/**
 * @param {string} path
 * @param {RequestInit} [request]
 */
async function ask(path, request) {
  const response = await fetch(withToken(path), request);
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/** @param {Status} status */
function showStatus({state, text}) {
  part('status').hidden = false;
  part('status').className = state;
  patchChildren(part('status'), [el('i', 'dot'), sentence(text)]);
}

/** @param {(isComplete: boolean) => void} changed  is told whether the page has just got the last of the past */
async function followCluster(changed) {
  for (let version = 0; ;) {
    try {
      /** @type {Changes} */
      const changes = await (await ask('changes?since=' + version, {signal: AbortSignal.timeout(patience)})).json();
      const wasComplete = data.isComplete;
      version = changes.version;
      if (version) data.summary = changes.summary;
      data.isComplete ||= changes.status.state === 'live';
      takeCards(changes.cards, changes.all);
      showStatus(changes.status);
      changed(data.isComplete && !wasComplete);
    } catch (error) {
      showStatus({state: 'lost', text: `This page is not current: \`nodeobit ui\` does not answer it. ${String(error)}`});
    }
    await new Promise(resolve => setTimeout(resolve, pollEvery));
  }
}

/** @param {Card[]} cards */
const lackingDetails = cards => new Map(cards.filter(card => isLive && data.details.get(card.trace)?.card !== card).map(card => [card.trace, card]));

let isFetchingDetails = false;

/**
 * @param {Card[]} cards
 * @param {() => void} arrived
 */
async function fetchDetails(cards, arrived) {
  const lacking = lackingDetails(cards);
  if (!lacking.size || isFetchingDetails) return;
  isFetchingDetails = true;
  /** @type {Details[]} */
  const all = await ask('details', {method: 'POST', body: JSON.stringify({traces: [...lacking.keys()]}), signal: AbortSignal.timeout(patience)})
    .then(response => response.json(), () => []); // the status line tells of a server that is away
  isFetchingDetails = false;
  takeDetails(all, lacking);
  if (all.length) arrived();
}

/**
 * The printer does not wait for a promise.
 * @param {Card[]} cards
 */
function fetchDetailsNow(cards) {
  const lacking = lackingDetails(cards), request = new XMLHttpRequest();
  if (!lacking.size) return;
  try {
    request.open('POST', withToken('details'), false);
    request.send(JSON.stringify({traces: [...lacking.keys()]}));
    takeDetails(JSON.parse(request.responseText), lacking);
  } catch {
    // Each card says that its details are missing.
  }
}

/**
 * Saves those cards as a page that needs no server.
 * @param {Card[]} cards
 * @param {boolean} redact
 */
async function saveReport(cards, redact) {
  try {
    const response = await ask('report', {method: 'POST', body: JSON.stringify({traces: cards.map(card => card.trace), redact})});
    const href = URL.createObjectURL(await response.blob());
    withProperties(el('a', ''), {href, download: `nodeobit-${stamp(Date.now()).replace(/\D+/g, '-')}${redact ? '-redacted' : ''}.html`}).click();
    part('saved').textContent = `Saved ${cards.length} of ${data.cards.length}.`;
  } catch (error) {
    part('saved').textContent = `Not saved. ${String(error)}`;
  }
}
