// @ts-nocheck

// What the reader has narrowed the page to, which cards are open, and how many are drawn.
let view = viewOf(location.hash), opened = new Set(), drawn = perPage, isPrinting = false;
let inView = [], listed = [];

function drawHeader() {
  const {headline, version, redacted, doubt, skipped} = data.summary;
  patchChildren(byID('headline'), headline);
  patchChildren(byID('doubt'), sentence(doubt ?? ''));
  patchChildren(byID('skipped'), (skipped ?? []).map(text => el('li', '', el('span', 'badge warning', 'skipped'), ' ', text)));
  patchChildren(byID('unknown'), unknownIn(view));
  patchChildren(byID('footer'), `${isLive ? 'Served' : 'Written'} by nodeobit ${version}. All times are UTC.` + (redacted ? ' Names, addresses and IDs are replaced.' : ''));
  byID('skipped').hidden = !skipped;
  byID('unknown').hidden = !unknownIn(view);
  if (!data.cards.length) return;
  const [first, last] = extent(data.cards), [from, to] = [first, last].map(stamp);
  const period = isRelative(first) ? 'relative times' : `${from.slice(0, 16)} to ${to.slice(from.slice(0, 10) === to.slice(0, 10) ? 11 : 0, 16)} UTC`;
  patchChildren(byID('period'), `nodeobit · ${period}` + (redacted ? ' · redacted' : ''));
  document.title = isLive ? 'nodeobit' : `Node disruptions, ${period}`;
}

function drawControls() {
  const groups = Map.groupBy(data.cards, d => d.standing);
  patchChildren(byID('standings'), Object.entries(standings).filter(([s]) => groups.has(s)).map(([standing, text]) => withProperties(
    button([el('i', 'dot'), text + ' ', el('span', 'soft', String(groups.get(standing).length))], () => narrow({verdict: view.verdict === standing ? '' : standing})),
    {className: standing, ariaPressed: view.verdict === standing})));
  if (byID('search').value !== view.search) byID('search').value = view.search;
  if (document.activeElement !== byID('order')) byID('order').value = view.order === 'time' ? 'time' : 'worst';
  byID('reset').hidden = !isNarrowed(view);
  patchChildren(byID('count'), inView.length === data.cards.length ? 'Obituaries' : `Obituaries: ${inView.length} of ${data.cards.length}`);
}

function drawList() {
  const cards = listed.slice(0, isPrinting ? mostPrinted : drawn), left = listed.length - cards.length, named = cardNamed(view.node);
  // The address can name one that is further down, or that the search leaves out.
  if (named && !cards.includes(named)) cards.push(named);
  const isOpen = card => isPrinting || opened.has(card.trace);
  if (isPrinting) fetchDetailsNow(cards);
  drawCards(cards, isOpen);
  fetchDetails(cards.filter(isOpen), drawList);
  withProperties(byID('more'), {hidden: !left, textContent: `Show more (${left} left)`});
  withProperties(byID('unprinted'), {hidden: !isPrinting || !left, textContent: `${left} more are not printed. Narrow the search to print them.`});
}

function draw(isNewView) {
  inView = cardsIn(view);
  listed = inOrder(inView, view);
  if (isNewView) [opened, drawn] = [openAtFirst(listed, view), perPage];
  const workloads = searchedWorkloads(inView, wordsOf(view));
  drawHeader();
  patchChildren(byID('now'), nowPanels());
  document.querySelector('main').hidden = !data.cards.length;
  drawControls();
  patchChildren(byID('workloads'), workloadPanels(workloads));
  patchChildren(byID('timeline'), inView.length ? timeline(inView, workloads, view.zoom, zoom => narrow({zoom})) : el('p', 'soft', 'Nothing matches.'));
  patchChildren(byID('patterns'), patternsOf(inView, workloads.length ? new Set(workloads.map(w => w.key)) : null));
  drawList();
}

function narrow(change, isNewStep = true) {
  view = {...view, node: '', ...change};
  keepInAddress(view, isNewStep);
  draw(true);
}

function showGroup(group) {
  narrow({...wholeView, order: view.order, group});
  byID('controls').scrollIntoView();
}

// setOpen leaves the other cards as they are.
function setOpen(trace, isOpen) {
  opened[isOpen ? 'add' : 'delete'](trace);
  if (isOpen || cardNamed(view.node)?.trace === trace) view = {...view, node: isOpen ? trace : ''};
  keepInAddress(view, true);
  drawHeader();
  drawList();
}

const scrollToNode = () => byID(cardNamed(view.node)?.trace)?.scrollIntoView();

function followAddress() {
  view = viewOf(location.hash);
  byID('order').blur();
  draw(true);
  scrollToNode();
}

function setUpTheme() {
  const root = document.documentElement;
  const other = () => ((root.dataset.theme ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light')) === 'dark' ? 'light' : 'dark');
  const name = () => { byID('theme').textContent = other() === 'dark' ? 'Dark' : 'Light'; };
  byID('theme').onclick = () => {
    root.dataset.theme = other();
    name();
  };
  name();
}

function setUpControls() {
  // Back passes over the letters of one search.
  byID('search').oninput = event => narrow({search: event.target.value}, !view.search || Boolean(view.node));
  byID('order').onchange = event => narrow({order: event.target.value === 'time' ? 'time' : ''});
  byID('reset').onclick = () => narrow({...wholeView, order: view.order});
  byID('more').onclick = () => {
    drawn += perPage;
    drawList();
  };
  byID('saving').hidden = !isLive;
  byID('save').onclick = () => saveReport(inView, byID('redact').checked);
  byID('copy-done').onclick = () => byID('copy').close();
  addEventListener('popstate', followAddress);
  addEventListener('resize', () => draw(false));
  // A link to an obituary keeps the rest of the view.
  addEventListener('click', event => {
    const trace = viewOf(event.target.closest('a')?.hash ?? '').node;
    if (!data.byTrace.has(trace) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setOpen(trace, true);
    scrollToNode();
  });
}

function setUpPrinting() {
  let foldAgain;
  addEventListener('beforeprint', () => {
    isPrinting = true;
    draw(false);
    foldAgain = unfoldAll();
  });
  addEventListener('afterprint', () => {
    isPrinting = false;
    foldAgain?.();
    draw(false);
  });
}

setUpTheme();
setUpControls();
setUpPrinting();
if (isLive) {
  followCluster(hasJustCompleted => {
    if (isPrinting) return;
    draw(false);
    if (!hasJustCompleted || opened.size) return;
    draw(true);
    scrollToNode();
  });
} else {
  readBlocks();
  followAddress();
}
