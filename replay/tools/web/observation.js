// One observation: its call, how today's code fails it, where it was made, and its values.

/** @param {Observation} observation The calls that a driver made, in order. */
function stepsOf({ steps, step_count: all }) {
  const items = steps.map(([call, outcome]) => h('li', '', h('code', '', call), ' ', h('span', 'muted', outcome)));
  return all > 0 && [h('ol', 'steps', items), all > steps.length && `And ${figure(all - steps.length)} more.`];
}

/** @param {Observation} observation */
function valuesOf(observation) {
  const { id, fields, is_derived: isDerived, is_sealed: isSealed } = observation;
  /** @type {[string, Child][]} */
  const values = fields.map(([name, text, isCut]) => [
    name,
    h('pre', '', text, isCut && h('span', 'muted', ' … (cut)')),
  ]);
  return terms([
    ['steps', stepsOf(observation)],
    ...values,
    ['values', isSealed && ['Sealed. With the key, see them with ', asis('unseal', id)]],
    ['id', `${id}, ${isDerived ? 'derived from' : 'as in'} the traffic`],
  ]);
}

/** @param {Observation} observation A link to the outer one that holds it, if the suite has that. */
function outerLink({ within: id, outer_function: name }) {
  if (id === null || name === null) return null;
  const [request, fn] = [requestsById.get(id), lockedByName.get(name)];
  if (request) return requestLink(request);
  const call = fn && detailOf(fn).observations.find((it) => it.id === id)?.call;
  return call ? h('a', { href: addressOf(fn, { id }) }, h('code', '', call)) : null;
}

/** @param {Observation} observation Whether a caller can see its change, and which outer observation says so. */
function standing(observation) {
  const { id, within } = observation;
  const [kind, outer] = [changesById.get(id)?.visibility, outerLink(observation)];
  const verdict = kind && (within !== null && changesById.has(within) ? ', which changed too' : ', which holds');
  const parts = [kind && kind !== 'unknown' && [visibilityTag(kind), ' '], outer && ['within ', outer, verdict]];
  return parts.some(Boolean) && h('p', 'muted small', ...parts);
}

/** @type {(fn: Fn, observation: Observation) => HTMLElement} */
const observationRow = (fn, observation) => {
  const { id, call, outcome, failure, lines } = observation;
  const conflicts = rulesOf(fn).flatMap((rule) => rule.conflicts);
  const label = [
    h('code', '', call),
    h('div', 'muted small', failure && 'recorded: ', outcome),
    conflicts.some((it) => it.locked_by === id) && h('div', 'bad small', '✗ Locks a known bug'),
  ];
  const details = folded('', label, () => h('div', 'values', valuesOf(observation), !failure && standing(observation)));
  details.setAttribute('name', 'observation');
  details.addEventListener('toggle', () => {
    if (details.open) spotlight(lines.length ? lines : null);
    else if (!document.querySelector('.observation details[open]')) spotlight(null);
  });
  return h(
    'div',
    { class: 'observation', 'data-id': id },
    details,
    failure && [failureView(failure), standing(observation)],
  );
};
