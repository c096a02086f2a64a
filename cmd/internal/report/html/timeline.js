// @ts-nocheck

// Above this many, the timeline has a band for each pool instead of a row for each node.
const mostRows = 40;
const mostBands = 12, mostLanes = 10, laneHeight = 5, bandColumns = 1000;

function extent(disruptions) {
  return disruptions.reduce(([from, to], d) => [Math.min(from, d.from), Math.max(to, d.to)], [Infinity, -Infinity]);
}

// timeline puts every disruption on one axis. The outages of the workloads go above them, and zoom is given the range that the reader picks.
function timeline(disruptions, workloads, range, zoom) {
  const outages = workloads.flatMap(w => w.outages), byCard = Map.groupBy(outages, o => o.card);
  const scale = new Scale(...(range ?? extent([...disruptions, ...outages.map(o => ({from: o.start, to: o.end}))])));
  const outageKey = outages.length && legend({outage: 'workload down'});
  if (disruptions.length <= mostRows) {
    const key = {taint: 'tainted', drain: 'draining', terminate: 'terminating', quiet: 'down, as expected', down: 'down, not expected'};
    return [
      scale.chart('', [workloadRows(scale, workloads), disruptions.map(d => nodeRow(scale, d, byCard.get(d) ?? []))]),
      el('div', 'legend', data.summary.team ? legend({outage: 'workload down'}) : [legend(key), outageKey, el('span', '', el('i', 'pin warning'), 'finding')]),
    ];
  }
  return [
    scale.chart('dense', [workloadRows(scale, workloads), bands(disruptions).map(([pool, members]) => bandRow(scale, pool, members, zoom))]),
    el('div', 'legend', legend(standings), outageKey, el('span', '', `Click or drag to zoom in. With ${mostRows} or fewer in view, each node gets a row.`)),
  ];
}

const legend = key => Object.entries(key).map(([tone, text]) => el('span', '', el('i', 'dot ' + tone), text));

function nodeRow(scale, d, outages) {
  const steps = (d.bars ?? []).filter(s => scale.shows(s.start, s.end));
  // Symptoms overlap the other steps, and go below them.
  const isSymptom = s => ['quiet', 'down'].includes(toneOf(s));
  const bars = steps.map(s => bar(scale, s, toneOf(s) + (isSymptom(s) ? ' symptom' : '')));
  if (!bars.length) bars.push(scale.place(el('i', 'bar terminate'), d.from, d.to));
  const pins = (d.pins ?? []).filter(f => scale.shows(f.at, f.at)).reverse()
    .map(f => withProperties(scale.place(el('i', 'pin ' + f.severity), f.at), {title: f.rule}));
  const label = el('span', 'label', el('i', 'dot ' + d.standing), el('span', 'name', d.name), el('span', 'soft', d.cause));
  label.title = visible(d.name);
  return linkTo(d.trace, 'row', label, el('div', 'track', bars, outageBars(scale, outages), pins, scale.place(el('span', 'took', d.lasted), d.to)));
}

function bands(disruptions) {
  const pools = [...Map.groupBy(disruptions, d => [d.cluster, d.pool || 'pool not known'].filter(Boolean).join('/'))].sort((a, b) => b[1].length - a[1].length);
  if (pools.length <= mostBands) return pools;
  const rest = pools.splice(mostBands - 1);
  return [...pools, [`${rest.length} other pools`, rest.flatMap(([, members]) => members).sort((a, b) => a.start - b.start)]];
}

function svg(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// bandRow stacks the disruptions that overlap, so that a wave stands out. The worst are drawn last.
function bandRow(scale, pool, members, zoom) {
  const laneEnds = [], marks = Object.fromEntries(Object.keys(standings).reverse().map(s => [s, new Set()]));
  for (const d of members) {
    const x = Math.min(Math.floor(scale.percent(d.from) * bandColumns / 100), bandColumns - 3);
    const width = Math.max(Math.round(scale.percent(d.to) * bandColumns / 100) - x, 3);
    let lane = laneEnds.findIndex(end => end < x);
    if (lane < 0) lane = laneEnds.length < mostLanes ? laneEnds.length : laneEnds.indexOf(Math.min(...laneEnds));
    laneEnds[lane] = Math.max(laneEnds[lane] ?? 0, x + width);
    marks[d.standing].add(`M${x} ${lane * laneHeight}h${width}v${laneHeight - 1}h-${width}z`);
  }
  const height = Math.max(laneEnds.length, 3) * laneHeight;
  const picture = svg('svg', {viewBox: `0 0 ${bandColumns} ${height}`, height, preserveAspectRatio: 'none'});
  picture.append(...Object.entries(marks).map(([standing, shapes]) => svg('path', {class: standing, d: [...shapes].join('')})));
  const track = el('div', 'track', picture);
  track.onpointerdown = event => brush(scale, event.currentTarget, event, zoom);
  return el('div', 'row', el('span', 'label', el('span', 'name', pool), el('span', 'soft', String(members.length))), track);
}

function brush(scale, track, down, zoom) {
  const box = track.getBoundingClientRect(), shade = el('i', 'brush');
  const timeAt = event => scale.from + (event.clientX - box.left) / box.width * scale.length;
  const rangeTo = event => [timeAt(down), timeAt(event)].sort((a, b) => a - b);
  const finish = () => {
    shade.remove();
    track.onpointermove = track.onpointerup = null;
  };
  track.setPointerCapture(down.pointerId);
  track.onpointermove = event => track.append(scale.place(shade, ...rangeTo(event)));
  track.onpointercancel = finish;
  track.onpointerup = event => {
    finish();
    const clicked = Math.abs(event.clientX - down.clientX) < 4, around = scale.length / 20;
    zoom((clicked ? [timeAt(down) - around, timeAt(down) + around] : rangeTo(event)).map(Math.round));
  };
}
