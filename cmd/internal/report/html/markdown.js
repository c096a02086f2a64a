/** @param {string} text */
const literal = text => visible(text).replace(/[\\`*_[\]<>|&~@#]/g, '\\$&');

/**
 * What stands in backquotes stays a command.
 * @param {string} text
 */
const markdownSentence = text => text.split('`')
  .map((piece, i, pieces) => (i % 2 && i + 1 < pieces.length ? '`' + visible(piece) + '`' : literal(piece))).join('');

/** @param {Figures} figures */
function markdownTable({heading, rows}) {
  const line = (/** @type {string[]} */ cells) => '| ' + cells.map(literal).join(' | ') + ' |';
  return ['', line(heading), '|' + '---|'.repeat(heading.length), ...rows.map(line)];
}

/**
 * Has all that the open card has.
 * @param {Card} card
 * @param {Details} details
 */
function markdown(card, {fields: top, related = [], steps = [], impact, findings = [], notes = [], evidence = []}) {
  const allRelated = related.map(group => group.words + ' ' + group.nodes.map(link => link.node).join(', ')).join('; ');
  const item = (/** @type {Field} */ {name, text}) => `- ${name && `**${name}:** `}${markdownSentence(name === 'related' ? allRelated : text)}`;
  const cited = (/** @type {Evidence} */ e) => `- ${clock(e.at)} ${markdownSentence(e.text)}${e.source ? ` (${literal(e.source)})` : ''}`;
  const began = stamp(card.start) + (isRelative(card.start) ? '' : ' UTC');
  const lines = [`### ${literal(card.name)}`, '', `${literal(card.status)}, from ${began}`, '', ...top.map(item), ...notes.map(item)];
  if (steps.length) {
    const rows = steps.map(step => [clock(step.start), `${step.name} ${step.pod ?? ''}`.trim(), step.took]);
    lines.push(...markdownTable({heading: ['UTC', 'Step', 'Took'], rows}));
  }
  for (const f of findings) {
    lines.push('', `**${f.severity}: ${f.rule}.** ${markdownSentence(f.message)}`, '', ...(f.evidence ?? []).map(cited));
    if (f.next) lines.push(`- **Next:** ${markdownSentence(f.next)}`);
  }
  if (impact) lines.push(...markdownTable(withoutEmptyColumns(impact)));
  if (evidence.length) {
    const rows = evidence.map(e => [stamp(e.at), e.text, e.source ?? '']);
    lines.push('', '**Evidence**', ...markdownTable(withoutEmptyColumns({heading: ['UTC', 'What', 'File and line'], rows})));
  }
  return lines.join('\n') + '\n';
}

/**
 * A page that came over plain HTTP has no clipboard, and any browser can refuse. The reader then copies by hand.
 * @param {string} text
 * @param {HTMLElement} pressed
 */
async function copy(text, pressed) {
  try {
    await navigator.clipboard.writeText(text);
    const label = pressed.dataset.label ??= pressed.textContent ?? '';
    pressed.textContent = 'Copied';
    setTimeout(() => { pressed.textContent = label; }, 3000);
  } catch {
    const field = /** @type {HTMLTextAreaElement} */ (part('copy-text'));
    field.value = text;
    /** @type {HTMLDialogElement} */ (part('copy')).showModal();
    field.select();
  }
}
