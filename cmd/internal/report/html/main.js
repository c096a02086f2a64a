
const perPage = 100, mostOpen = 3, mostSeries = 3;

const blocks = className => [...document.querySelectorAll('script.' + className)].map(block => JSON.parse(block.textContent));
const [summary] = blocks('summary');
const all = blocks('disruptions').flat().sort((a, b) => a.start - b.start);
const byTrace = new Map(all.map(d => [d.trace, d]));
for (const d of all) {
  for (const list of ['links', 'steps', 'findings', 'notes', 'evidence']) d[list] ??= [];
  for (const f of d.findings) f.evidence ??= [];
}

// What the reader has narrowed the page to, and the disruptions that are left.
const unfiltered = () => ({words: [], standing: null, range: null, traces: null});
let view = unfiltered(), listed = [], drawn = 0;

function searchText(d) {
  return d.text ??= [d.name, d.outcome, d.keywords, ...[...d.fields, ...d.notes].map(f => f.text),
    ...d.findings.flatMap(f => [f.rule, f.severity, f.message])].join('\n').toLowerCase();
}

function matches(d) {
  return (!view.standing || d.standing === view.standing) && (!view.traces || view.traces.has(d.trace)) &&
    (!view.range || d.to >= view.range[0] && d.from <= view.range[1]) && view.words.every(word => searchText(d).includes(word));
}

function narrow(change) {
  view = {...view, ...change};
  const shown = all.filter(matches), rank = d => Object.keys(standings).indexOf(d.standing);
  listed = byID('order').value === 'worst' ? shown.toSorted((a, b) => rank(a) - rank(b)) : shown;
  byID('timeline').replaceChildren(...(shown.length ? timeline(shown, view.range, range => narrow({range})) : [el('p', 'soft', 'Nothing matches.')]));
  byID('count').textContent = shown.length === all.length ? 'Obituaries' : `Obituaries: ${shown.length} of ${all.length}`;
  byID('reset').hidden = !(view.words.length || view.standing || view.range || view.traces);
  for (const chip of byID('standings').children) chip.ariaPressed = chip.className === view.standing;
  byID('obituaries').replaceChildren();
  drawn = 0;
  drawMore();
}

function drawMore() {
  const isOpen = (d, i) => listed.length <= mostOpen || i === 0 && drawn === 0;
  byID('obituaries').append(...listed.slice(drawn, drawn + perPage).map((d, i) => obituary(d, isOpen(d, i))));
  drawn = Math.min(drawn + perPage, listed.length);
  withProperties(byID('more'), {hidden: drawn === listed.length, textContent: `Show more (${listed.length - drawn} left)`});
}

function startOver(change) {
  byID('search').value = '';
  narrow({...unfiltered(), ...change});
}

// The address names an obituary by its trace, so that a link to one can be shared.
function reveal(hash) {
  const trace = hash.slice(1);
  if (!byTrace.has(trace)) return;
  if (!byID(trace)) startOver({traces: new Set([trace])});
  openCard(byID(trace));
  byID(trace).scrollIntoView();
}

function seriesPanel(group) {
  const row = s => el('div', 'series', el('span', 'badge pattern', s.label),
    el('div', '', el('p', '', el('strong', '', s.message)), el('p', 'soft', s.names), nextStep(s.next)),
    button(`Show these ${s.traces.length}`, () => {
      startOver({traces: new Set(s.traces)});
      scrollTo(0, 0);
    }));
  let shown = mostSeries;
  const more = group.length > shown && button(`Show more of the ${group.length}`, () => {
    more.parentNode.before(...group.slice(shown, shown += perPage).map(row));
    if (shown >= group.length) more.parentNode.remove();
  });
  return el('div', 'panel', group.slice(0, shown).map(row), more && el('div', 'legend', more));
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
  const groups = Map.groupBy(all, d => d.standing);
  for (const [standing, text] of Object.entries(standings).filter(([s]) => groups.has(s))) {
    const chip = button([el('i', 'dot'), text + ' ', el('span', 'soft', String(groups.get(standing).length))], () => narrow({standing: view.standing === standing ? null : standing}));
    byID('standings').append(withProperties(chip, {className: standing}));
  }
  byID('search').oninput = event => narrow({words: event.target.value.toLowerCase().split(/\s+/).filter(Boolean)});
  byID('order').onchange = () => narrow({});
  byID('reset').onclick = () => startOver({});
  byID('more').onclick = drawMore;
  addEventListener('hashchange', () => reveal(location.hash));
  // A second click on one link changes no address.
  addEventListener('click', event => reveal(event.target.closest('a')?.hash ?? ''));
}

setUpTheme();
byID('headline').textContent = summary.headline;
byID('footer').textContent = `Written by nodeobit ${summary.version}. All times are UTC.` + (summary.redacted ? ' Names, addresses and IDs are replaced.' : '');
byID('doubt').append(...sentence(summary.doubt ?? ''));
byID('skipped').append(...(summary.skipped ?? []).map(text => el('li', '', el('span', 'badge warning', 'skipped'), ' ', text)));
byID('skipped').hidden = !summary.skipped;
document.querySelector('main').hidden = !all.length;
if (all.length) {
  const [from, to] = extent(all).map(stamp);
  const period = isRelative(extent(all)[0]) ? 'relative times' : `${from.slice(0, 16)} to ${to.slice(from.slice(0, 10) === to.slice(0, 10) ? 11 : 0, 16)} UTC`;
  byID('period').textContent = `nodeobit · ${period}` + (summary.redacted ? ' · redacted' : '');
  document.title = `Node disruptions, ${period}`;
  byID('patterns').append(...[...Map.groupBy(summary.series ?? [], s => s.label).values()].map(seriesPanel), el('div', 'tables', (summary.tables ?? []).map(t => t.rows.length && el('div', 'panel', figures(t)))));
  setUpControls();
  narrow({});
  reveal(location.hash);
}
