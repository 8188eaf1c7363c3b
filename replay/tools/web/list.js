// The list of functions, with its filters and columns.

/**
 * Each filter's name, its test, and whether it is offered when it is not on.
 * @type {Map<string, [string, (fn: Fn) => boolean, boolean]>}
 */
const FILTERS = new Map([
  ['functions', ['Without scripts', (fn) => fn.kind === 'function', false]],
  ['seen', ['Seen', (fn) => fn.kind === 'function' && fn.public !== null, false]],
  ['visible', [VISIBILITIES.visible, (fn) => visibilityOf(fn) === 'visible', true]],
  ['unknown', ['Changed, no outer test', (fn) => visibilityOf(fn) === 'unknown', false]],
  ['internal', [VISIBILITIES.internal, (fn) => visibilityOf(fn) === 'internal', true]],
  ['uncovered', ['Not fully covered', (fn) => fn.covered < fn.statements, true]],
  ['survivors', ['Surviving mutants', (fn) => fn.survivors > 0, true]],
  ['conflicts', ['Conflicts with rules', (fn) => conflictsOf(fn) > 0, true]],
  ['requests', ['Entry scripts', (fn) => fn.kind === 'request', true]],
]);

/** @type {(fn: Fn) => number | null} */
const survivorsOf = (fn) => (filesByPath.get(fn.file ?? '')?.mutation === 'current' ? fn.survivors : null);

/** @param {Fn} fn */
function whatAndWhere(fn) {
  const kinds = { function: `${fn.file}:${fn.line}`, request: 'entry script', script: 'script' };
  return fn.file === null ? 'declaration not found' : kinds[fn.kind];
}

/** @param {Hit} hit */
function nameCell({ fn, spot, why }) {
  const conflicts = conflictsOf(fn);
  return [
    functionLink(fn, spot),
    conflicts > 0 && h('span', 'bad small', ` ✗\u00a0${count(conflicts, 'conflict').replace(' ', '\u00a0')}`),
    h('div', 'muted small', whatAndWhere(fn), why && ` · ${why}`),
  ];
}

/** @param {Fn} fn */
function functionState(fn) {
  const kind = visibilityOf(fn);
  return kind === 'visible' || kind === 'internal'
    ? h('span', `state changed ${kind}`, VISIBILITIES[kind])
    : stateLabel(fn.state);
}

/**
 * A column of numbers, of which null is one that has not been measured.
 * @type {(key: string, name: string, of: (fn: Fn) => number | null) => Column<Hit>}
 */
const counted = (key, name, of) => ({
  key,
  name,
  rank: ({ fn }) => of(fn),
  cell: ({ fn }) => {
    const number = of(fn);
    return number === null ? unmeasured() : h('span', number ? '' : 'muted', figure(number));
  },
});

/** @type {Column<Hit>[]} */
const FUNCTION_COLUMNS = [
  { name: 'Function', cell: nameCell },
  { name: 'State', cell: ({ fn }) => functionState(fn) },
  ...(report.sessions.length ? [counted('calls', 'Calls', (fn) => fn.calls)] : []),
  counted('tests', 'Tests', (fn) => fn.tests),
  ...(report.totals.mutated_files ? [counted('survivors', 'Survivors', survivorsOf)] : []),
  {
    key: 'uncovered',
    name: 'Covered',
    rises: true,
    rank: ({ fn }) => (fn.statements ? fn.statements - fn.covered : null),
    cell: ({ fn }) =>
      fn.statements
        ? [`${fn.covered}/${fn.statements}`, meter((100 * fn.covered) / fn.statements)]
        : unmeasured('empty'),
  },
];

/** @param {URLSearchParams} query */
function list(query) {
  const [path, reason, filters] = [query.get('in') ?? '', query.get('reason'), chosen(query, 'only')];
  const hits = functionHits(query).map((hit) => ({ ...hit, state: hit.fn.state }));
  const passing = hits.filter(
    ({ fn }) =>
      liesIn(fn, path) &&
      (!reason || fn.skipped[0]?.reason === reason) &&
      filters.every((name) => FILTERS.get(name)?.[1](fn) ?? true),
  );
  const found = inChosenStates(query, passing);
  const offered = [...FILTERS].filter(
    ([key, [, passes, isOffered]]) => filters.includes(key) || (isOffered && report.functions.some(passes)),
  );
  const unfiltered = address({ view: 'list', q: query.get('q') ?? '', deep: query.get('deep') ?? '' });
  const hidden = sought(query) ? hits.length - found.length : 0;
  return [
    listHeading('Functions and scripts', found.length, report.functions.length),
    h('div', 'row chips', stateChips(query, passing, stateLabel)),
    h(
      'div',
      'row chips',
      scopeChips(query, ['in', 'reason']),
      offered.map(([key, [name]]) => toggle(query, 'only', key, name)),
      toggle(query, 'deep', 'yes', 'Search source and observations too'),
    ),
    otherHits(query),
    h(
      'section',
      'card',
      found.length ? listing(query, FUNCTION_COLUMNS, found) : h('p', 'muted', 'No function matches.'),
      hidden > 0 && h('p', '', h('a', { href: unfiltered, id: 'unfiltered' }, `The filters hide ${figure(hidden)}.`)),
    ),
  ];
}
