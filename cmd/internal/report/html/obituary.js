
const mostEvictions = 12, mostCited = 8;
const relations = {'replaces': 'replaces', 'replaced-by': 'replaced by', 'same-command': 'taken with'};

// obituary builds its body when it is first opened.
function obituary(d, open) {
  const serious = [...new Set(d.findings.filter(f => f.severity !== 'info').map(f => f.rule))];
  const card = el('details', 'obituary panel', el('summary', '',
    el('h3', '', d.name),
    el('span', 'badge ' + d.standing, serious.join(', ') || standings[d.standing].toLowerCase()),
    el('span', 'soft', `${d.cause}, ${d.status}`),
    el('time', '', stamp(d.start))));
  card.id = d.trace;
  card.fill = () => card.children.length > 1 || card.append(body(d));
  card.ontoggle = card.fill;
  if (open) openCard(card);
  return card;
}

function openCard(card) {
  card.fill();
  card.open = true;
}

function body(d) {
  const evidence = evidenceList(d);
  const copy = button('Copy as Markdown', () => navigator.clipboard.writeText(markdown(d))
    .then(() => 'Copied', () => 'The browser refused').then(text => { copy.textContent = text; }));
  return el('div', 'body',
    el('div', 'head', fields(d, d.fields), copy),
    d.steps.length && waterfall(d),
    d.findings.map(f => finding(f, evidence)),
    d.impact && el('div', 'impact', figures(d.impact)),
    d.notes.length && fields(d, d.notes),
    evidence);
}

function fields(d, all) {
  const links = d.links.filter(l => byTrace.has(l.traceID));
  const value = f => (f.name === 'related' && links.length && links.length === d.links.length
    ? [...Map.groupBy(links, l => l.relation)].flatMap(([relation, group]) => [relations[relation] + ' ', group.map(l => linkTo(l.traceID, '', l.node))])
    : sentence(f.text));
  return el('dl', '', all.map(f => [el('dt', '', f.name), el('dd', '', value(f))]));
}

function waterfall(d) {
  const scale = new Scale(d.from, d.to);
  const evictions = d.steps.filter(s => s.pod).sort((a, b) => !!b.fault - !!a.fault || (b.end - b.start) - (a.end - a.start));
  const quick = new Set(evictions.slice(mostEvictions));
  const rows = d.steps.map(s => withProperties(el('div', 'row',
    el('span', 'label', el('time', '', clock(s.start)), withProperties(el('span', s.pod ? 'name pod' : 'name', s.name, s.pod && ' ' + s.pod), {title: visible(s.pod ?? '')})),
    el('div', 'track', bar(scale, s, s.fault ?? toneOf(s)), scale.place(el('span', 'took', s.took), s.end))), {hidden: quick.has(s)}));
  const more = quick.size && button(`Show ${quick.size} quicker evictions`, () => {
    for (const row of rows) row.hidden = false;
    more.remove();
  });
  const inferred = d.steps.some(s => s.inferred) && el('span', '', '~ and stripes mark an estimated time');
  return el('div', 'waterfall', scale.chart('', rows), (more || inferred) && el('div', 'legend', more, inferred));
}

function finding(f, evidence) {
  const cited = table('evidence', null, f.evidence.map(e => [el('time', '', clock(e.at)), sentence(e.text), e.source && citation(e.source, evidence)]));
  const rest = [...cited.rows].slice(mostCited);
  for (const row of rest) row.hidden = true;
  const more = rest.length && button(`Show ${rest.length} more`, () => {
    for (const row of rest) row.hidden = false;
    more.remove();
  });
  return el('div', 'finding', el('span', 'badge ' + f.severity, f.severity), el('div', '',
    el('p', '', el('strong', '', f.rule), ': ', sentence(f.message)), cited, more, nextStep(f.next)));
}

const nextStep = text => text && el('p', 'next', el('b', '', 'Next'), sentence(text));

// citation leads to the rows of the evidence that came from the same line.
function citation(source, evidence) {
  return withProperties(el('a', 'citation', source.split(/[/\\]/).at(-1)), {href: '#', title: visible(source), onclick: event => {
    event.preventDefault();
    evidence.open = true;
    for (const row of evidence.querySelectorAll('tr')) row.classList.toggle('cited', row.lastChild.textContent === visible(source));
    evidence.querySelector('.cited').scrollIntoView({block: 'center'});
  }});
}

function evidenceList(d) {
  const listed = new Set(d.evidence.map(e => e.source));
  const all = [...d.evidence, ...d.findings.flatMap(f => f.evidence).filter(e => e.source && !listed.has(e.source))].sort((a, b) => a.at - b.at);
  return el('details', 'sources', el('summary', 'soft', `Evidence, by file and line (${all.length})`),
    table('evidence', null, all.map(e => [el('time', '', stamp(e.at)), e.text, e.source])));
}

function markdown(d) {
  const literal = text => visible(text).replace(/[\\`*_[\]<>|&~@#]/g, '\\$&');
  const text = s => s.split('`').map((part, i, parts) => (i % 2 && i + 1 < parts.length ? '`' + visible(part) + '`' : literal(part))).join('');
  const item = f => `- **${f.name}:** ${text(f.text)}`;
  const lines = [`### ${literal(d.name)}`, '', `${d.status}, from ${stamp(d.start)}${isRelative(d.start) ? '' : ' UTC'}`, '', ...d.fields.map(item), ...d.notes.map(item)];
  if (d.steps.length) {
    lines.push('', '| UTC | Step | Took |', '|---|---|---|', ...d.steps.map(s => `| ${clock(s.start)} | ${literal(`${s.name} ${s.pod ?? ''}`.trim())} | ${literal(s.took)} |`));
  }
  for (const f of d.findings) {
    lines.push('', `**${f.severity}: ${f.rule}.** ${text(f.message)}`, '',
      ...f.evidence.map(e => `- ${clock(e.at)} ${text(e.text)}${e.source ? ` (${literal(e.source)})` : ''}`), `- **Next:** ${text(f.next)}`);
  }
  return lines.join('\n') + '\n';
}
