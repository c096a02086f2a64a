// @ts-nocheck

const mostEvictions = 12, mostCited = 8, mostRelatives = 3;

// obituary has a body only while it is open.
function obituary(d, details) {
  const serious = [...new Set((d.pins ?? []).map(f => f.rule))];
  const title = el('summary', '',
    el('h3', '', d.name),
    el('span', 'badge ' + d.standing, serious.join(', ') || standings[d.standing].toLowerCase()),
    el('span', 'soft', `${causeOf(d)}, ${d.status}`),
    el('time', '', stamp(d.start)),
    d.harm && el('span', 'harm', d.harm));
  title.onclick = event => {
    event.preventDefault();
    setOpen(d.trace, !event.currentTarget.parentNode.open);
  };
  return withProperties(el('details', 'obituary panel', title, details ? body(d, details) : el('p', 'soft', 'Its details have not arrived.')), {id: d.trace});
}

function body(d, details) {
  const {related = [], steps = [], findings = [], impact, notes = [], evidence = []} = details;
  return el('div', 'body',
    el('div', 'head', fields(details.fields, related), button('Copy as Markdown', event => copy(markdown(d, details), event.currentTarget))),
    steps.length && waterfall(d, steps),
    findings.map(finding),
    impact && el('div', 'impact', figures(impact)),
    notes.length && fields(notes),
    evidence.length && evidenceList(evidence));
}

function fields(all, related = []) {
  return el('dl', '', all.map(f => [el('dt', f.name in severities ? 'severe ' + f.name : '', f.name), el('dd', '', f.name === 'related' ? related.map(relatives) : sentence(f.text))]));
}

const severities = {critical: true, warning: true};

function relatives({words, nodes}) {
  const names = nodes.map(l => (data.byTrace.has(l.traceID) ? linkTo(l.traceID, 'relative', l.node) : el('span', 'relative', l.node)));
  return el('div', 'some', words + ' ', foldAfter(names, mostRelatives), showRest(nodes.length - mostRelatives, `and ${nodes.length - mostRelatives} more`));
}

function waterfall(d, steps) {
  const scale = new Scale(d.from, d.to);
  const evictions = steps.filter(s => s.pod).sort((a, b) => !!b.fault - !!a.fault || (b.end - b.start) - (a.end - a.start));
  const quick = new Set(evictions.slice(mostEvictions));
  const rows = steps.map(s => el('div', quick.has(s) ? 'row rest' : 'row',
    el('span', 'label', el('time', '', clock(s.start)), withProperties(el('span', s.pod ? 'name pod' : 'name', s.name, s.pod && ' ' + s.pod), {title: visible(s.pod ?? '')})),
    el('div', 'track', bar(scale, s, s.fault ?? toneOf(s)), scale.place(el('span', 'took', s.took), s.end))));
  const more = showRest(quick.size, `Show ${quick.size} quicker evictions`);
  const inferred = steps.some(s => s.inferred) && el('span', '', '~ and stripes mark an estimated time');
  return el('div', 'waterfall some', scale.chart('', rows), (more || inferred) && el('div', 'legend', more, inferred));
}

function finding(f) {
  const {rule, severity, message, next, evidence = []} = f;
  const cited = table('evidence', null, evidence.map(e => [el('time', '', clock(e.at)), sentence(e.text), e.source && citation(e.source)]));
  foldAfter([...cited.rows], mostCited);
  return el('div', 'finding', el('span', 'badge ' + severity, severity), el('div', 'some',
    el('p', '', el('strong', '', rule), ': ', sentence(message)), cited, showRest(evidence.length - mostCited), nextStep(next)));
}

const nextStep = text => text && el('p', 'next', el('b', '', 'Next'), sentence(text));

// citation leads to the rows of the evidence that came from the same line.
function citation(source) {
  return withProperties(el('a', 'citation', source.split(/[/\\]/).at(-1)), {href: '#', title: visible(source), onclick: event => {
    event.preventDefault();
    const evidence = event.currentTarget.closest('.body').querySelector('.sources');
    evidence.open = true;
    for (const row of evidence.querySelectorAll('tr')) row.classList.toggle('cited', row.lastChild.textContent === visible(source));
    evidence.querySelector('.cited').scrollIntoView({block: 'center'});
  }});
}

function evidenceList(evidence) {
  return el('details', 'sources', el('summary', 'soft', `Evidence${evidence.some(e => e.source) ? ', by file and line' : ''} (${evidence.length})`),
    table('evidence', null, evidence.map(e => [el('time', '', stamp(e.at)), e.text, e.source])));
}
