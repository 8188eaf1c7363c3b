// The curve of new behaviours over traffic, with a line for each recording.

const MOST_CURVES = 12;
/** If the second half of the traffic brought a smaller share of the behaviours, the curve is flat. */
const FLAT_PERCENT = 5;
const SHORT_NUMBERS = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => Element} */
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {number} most Round numbers from 0 to at least this. */
function ticks(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most / 5, 1)));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor * 5 >= most) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, at) => at * step);
}

/** @type {(session: Session) => [number, number]} */
const reachedBy = (session) => session.growth[session.growth.length - 1];

/** @param {Session[]} sessions The latest, unless a far longer one would make its curve a speck. */
function featured(sessions) {
  const most = Math.max(...sessions.map((it) => reachedBy(it)[0]));
  return sessions.filter((it) => reachedBy(it)[0] * 4 >= most).slice(-1)[0];
}

/** @param {Session} session */
function verdict(session) {
  const [calls, behaviours] = reachedBy(session);
  const when = new Date(session.started_at * 1000).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  const said = `The recording of ${when} met ${count(behaviours, 'behaviour')} in ${count(calls, 'call')}.`;
  const halfway = session.growth.filter(([at]) => at >= calls / 3 && at <= calls / 2).pop();
  if (!halfway || !behaviours) return `${said} It was too short to tell whether more traffic would bring more.`;
  const late = Math.round((100 * (behaviours - halfway[1])) / behaviours);
  const advice =
    late < FLAT_PERCENT ? 'only other kinds of traffic will add much' : 'recording for longer may add more';
  return `${said} ${late}% of them came after the first ${count(halfway[0], 'call')}, so ${advice}.`;
}

/** @param {Session[]} sessions */
function chart(sessions) {
  const [xs, ys] = [0, 1].map((axis) => ticks(Math.max(...sessions.map((it) => reachedBy(it)[axis]))));
  /** @type {(scale: number[], value: number) => number} */
  const share = (scale, value) => (100 * value) / scale[scale.length - 1];
  /** @type {(points: number[][]) => string} */
  const path = (points) => [[0, 0], ...points].map(([x, y]) => `${share(xs, x)},${100 - share(ys, y)}`).join(' ');
  const latest = featured(sessions);
  const lines = sessions.map((session) => {
    const title = svg('title', {}, `Recorded ${new Date(session.started_at * 1000).toLocaleString()}`);
    return svg('polyline', { points: path(session.growth), class: session === latest && 'latest' }, title);
  });
  const grid = ys.map((y) => svg('line', { x1: 0, x2: 100, y1: 100 - share(ys, y), y2: 100 - share(ys, y) }));
  const fill = svg('polygon', { points: path([...latest.growth, [reachedBy(latest)[0], 0]]) });
  return h(
    'div',
    { class: 'curve', role: 'img', 'aria-label': 'Behaviours met, by the number of calls' },
    svg('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' }, ...grid, fill, ...lines),
    ys.map((y) => styled(h('span', 'y', SHORT_NUMBERS.format(y)), { bottom: `${share(ys, y)}%` })),
    xs.map((x) => styled(h('span', 'x', SHORT_NUMBERS.format(x)), { left: `${share(xs, x)}%` })),
    h('span', 'axis', 'calls'),
  );
}

function curveCard() {
  const title = 'New behaviours over traffic';
  const sessions = report.sessions.filter((it) => it.growth.length && reachedBy(it)[0]).slice(-MOST_CURVES);
  if (!sessions.length) {
    const cause = report.sessions.length ? 'These recordings do not tell how they grew.' : 'There is no recording.';
    return card(
      title,
      h('p', 'muted', `${cause} Make one with `, command('asis record'), ' or ', command('asis attach'), '.'),
    );
  }
  return card(
    title,
    chart(sessions),
    h('p', '', verdict(featured(sessions))),
    h(
      'p',
      'muted small',
      'A behaviour is a function with one shape of input, way out and set of callees.',
      sessions.length > 1 && ' Grey lines are other recordings, each counted on its own.',
    ),
  );
}
