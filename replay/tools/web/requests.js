// Whole requests and runs of scripts: their list, and the page of one.

/** @type {(state: State) => HTMLElement} */
const requestState = (state) => stateLabel(state, state === 'skipped' ? 'Does not replay' : undefined);

/**
 * @template {{state: State}} T
 * @param {T[]} items
 */
function badFirst(items) {
  const rank = (/** @type {T} */ it) => ['skipped', 'changed'].indexOf(it.state);
  return [...items].sort((one, other) => rank(other) - rank(one));
}

/** @type {Column<WholeRequest>[]} */
const REQUEST_COLUMNS = [
  { name: 'Request', cell: (it) => [requestLink(it), h('div', 'muted small', `${it.script} · ${it.id}`)] },
  { name: 'State', cell: (it) => requestState(it.state) },
  { name: 'Outcome', cell: (it) => h('span', 'muted', it.outcome) },
];

/** @param {URLSearchParams} query */
function requestsPage(query) {
  const passing = requestsWith(sought(query));
  const found = badFirst(inChosenStates(query, passing));
  return [
    listHeading('Requests and runs of scripts', found.length, report.requests.length),
    h('div', 'row chips', scopeChips(query, ['q']), stateChips(query, passing, requestState)),
    h(
      'section',
      'card',
      found.length ? listing(query, REQUEST_COLUMNS, found) : h('p', 'muted', 'No request matches.'),
    ),
  ];
}

/** @param {Spot} spot A link, if the report has that line. */
function spotLink(spot) {
  if (!spot) return null;
  const [text, line] = [`${spot.file}:${spot.line}`, String(spot.line)];
  const hit = atLine(text.toLowerCase()).find((it) => it.spot && it.fn.file === spot.file);
  return hit ? h('a', { href: addressOf(hit.fn, { line }) }, text) : text;
}

/** @type {(id: string, unheld: Unheld) => HTMLElement} */
const unheldTerms = (id, { meaning, detail, at, after, before, php, remedy }) => {
  const incidents = before.map((it) => h('p', '', it.kind, it.at && [' at ', spotLink(it.at)], `: ${it.detail}`));
  return terms([
    ['No test', `When asis generate last tried it, replay found that it ${meaning}.`],
    ['Detail', detail && h('code', '', detail)],
    ['Departs at', spotLink(at)],
    ['Departs after', spotLink(after)],
    ['Before that', incidents.length > 0 && incidents],
    ['PHP differs', php.join('; ')],
    ['What to do', [`${sentence(remedy)} To try it again: `, command(`asis explain ${shellWord(id)}`)]],
  ]);
};

/** @type {(request: WholeRequest, detail: RequestDetail) => Child} */
const innerCard = ({ id }, { inner }) => {
  const calls = inner.flatMap((at) => {
    const fn = report.functions[at];
    return detailOf(fn).observations.flatMap((it) => (it.within === id ? [{ fn, ...it }] : []));
  });
  calls.sort((one, other) => Number(!one.failure) - Number(!other.failure));
  const body = h('div', 'rows');
  const more = paged(body, calls, ({ fn, id: own, call, outcome, failure }) => {
    const kind = changesById.get(own)?.visibility;
    const link = h('a', { href: addressOf(fn, { id: own }) }, h('code', '', call));
    const head = h('div', 'row', link, kind && visibilityTag(kind));
    return h('div', 'change', head, failure ? failureView(failure) : h('p', 'muted small', outcome));
  });
  return calls.length > 0 && card('Locked calls within it', body, more);
};

/** @param {RequestDetail} detail */
function runsCard({ runs }) {
  const functions = badFirst(runs.map((at) => report.functions[at]).filter((fn) => fn.kind !== 'request'));
  const body = h('div', 'rows');
  const more = paged(body, functions, (fn) => h('div', 'entry', functionLink(fn), functionState(fn)));
  return functions.length > 0 && card('Code that it runs', body, more);
}

/** @param {URLSearchParams} query */
function requestPage(query) {
  const request = requestsById.get(query.get('id') ?? '');
  if (!request) {
    return [
      h('h1', '', 'No such request'),
      h('p', '', h('a', { href: address({ view: 'requests' }) }, 'List them all')),
    ];
  }
  const detail = requestDetail(request);
  const { observation, unheld } = detail;
  const script = report.functions.find((fn) => fn.kind === 'request' && fn.name === request.script);
  const facts = [
    requestState(request.state),
    script ? h('a', { href: addressOf(script) }, script.name) : h('span', '', request.script),
    observation && h('span', 'muted', observation.failure && 'recorded: ', request.outcome),
  ];
  const marked = { class: `card marked ${request.state}`, 'aria-label': 'What to do' };
  const changes = report.changes.filter((it) => it.id === request.id);
  const parts = [innerCard(request, detail), runsCard(detail)].filter(Boolean);
  return [
    h('div', '', h('h1', '', h('code', '', request.title)), h('div', 'row', facts)),
    unheld && h('section', marked, unheldTerms(request.id, unheld)),
    observation?.failure && h('section', marked, failureView(observation.failure), h('p', '', changeRemedy(changes))),
    observation && card('As recorded', h('div', 'values', valuesOf(observation))),
    parts.length > 0 && h('div', parts.length > 1 ? 'pair top' : '', parts),
  ];
}
