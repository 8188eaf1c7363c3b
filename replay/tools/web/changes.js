// All that today's code does otherwise than recorded, with what callers can see apart from what they cannot.

/**
 * Each kind's title, and what it means.
 * @type {Record<Visibility, [string, string]>}
 */
const CHANGE_WORDS = {
  visible: ['Visible to callers', 'A request or a caller no longer gets what was recorded.'],
  unknown: ['Changed, with no outer test', 'No test of a request or a caller says whether this shows outside.'],
  internal: ['Internal', 'The request or caller that made the call still gets what was recorded.'],
};

/**
 * @param {Change[]} changes
 * @returns {[string, HTMLElement]} What to do about them first, and the command for that.
 */
function changeRemedy(changes) {
  if (changes.some((it) => it.kind === 'load')) return ['First make the code load again, then run ', asis('check')];
  if (changes.every((it) => it.visibility === 'internal')) return ['Update the tests with ', asis('refresh')];
  if (changes.some((it) => it.kind === 'missing')) return ['If code was renamed or moved, run ', asis('rename')];
  return ['Mend the code, or accept the change with ', asis('review')];
}

/** @type {(change: Change) => Observation | null} */
const observationOf = ({ function: name, id }) => {
  const [request, fn] = [requestsById.get(id), lockedByName.get(name)];
  if (request) return requestDetail(request).observation;
  return (fn && detailOf(fn).observations.find((it) => it.id === id)) ?? null;
};

/** @param {Change} change */
function changeRow(change) {
  const { function: name, id, call } = change;
  const [request, fn, observation] = [requestsById.get(id), lockedByName.get(name), observationOf(change)];
  const outer = observation && outerLink(observation);
  const link = request ? requestLink(request) : fn && h('a', { href: addressOf(fn, { id }) }, h('code', '', call));
  const where = request ? `${request.script} · ${id}` : fn && whatAndWhere(fn);
  return h(
    'div',
    'change',
    h('div', 'row', link, h('span', 'muted small', where, outer && [' · within ', outer])),
    observation?.failure && failureView(observation.failure),
  );
}

/** @param {Visibility} kind */
function changesCard(kind) {
  const [title, meaning] = CHANGE_WORDS[kind];
  const changes = report.changes.filter((it) => it.visibility === kind);
  changes.sort((one, other) => Number(requestsById.has(other.id)) - Number(requestsById.has(one.id)));
  const body = h('div', 'rows');
  // Few at a time, so that the other kinds stay near.
  const more = paged(body, changes, changeRow, 20);
  return (
    changes.length > 0 &&
    h(
      'section',
      { class: `card marked changed ${kind}`, 'aria-label': title },
      h('div', 'row', h('h2', '', title), h('span', 'muted', count(changes.length, 'test'))),
      h('p', 'muted', `${meaning} `, changeRemedy(changes)),
      body,
      more,
    )
  );
}

/** @param {URLSearchParams} query */
function changesPage(query) {
  const kinds = VISIBILITY_KEYS.filter((kind) => !query.has('kind') || query.get('kind') === kind);
  const chips = VISIBILITY_KEYS.map((kind) => {
    const number = report.changes.filter((it) => it.visibility === kind).length;
    const label = h('span', `state changed ${kind}`, VISIBILITIES[kind]);
    return number > 0 && toggle(query, 'kind', kind, label, h('span', 'muted', ` ${figure(number)}`));
  });
  const shown = report.changes.filter((it) => kinds.includes(it.visibility));
  return [
    listHeading('Changes', shown.length, report.changes.length),
    report.changes.length ? h('div', 'row chips', chips) : h('p', 'muted', "Today's code passes every test."),
    kinds.map(changesCard),
  ];
}
