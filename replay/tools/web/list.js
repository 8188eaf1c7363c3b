// The list of functions, with its search, filters and orders.

const ROWS_AT_ONCE = 100;

/** @type {Map<string, [string, (fn: Fn) => boolean]>} */
const FILTERS = new Map([
  ['seen', ['Seen', (fn) => fn.public !== null]],
  ['uncovered', ['Not fully covered', (fn) => fn.covered < fn.statements]],
  ['survivors', ['Surviving mutants', (fn) => fn.survivors > 0]],
  ['conflicts', ['Conflicts with rules', (fn) => conflictsOf(fn) > 0]],
  ['requests', ['Entry scripts', (fn) => fn.kind === 'request']],
]);

/**
 * The columns of numbers, each of which can put its largest first.
 * @type {Map<string, [string, (fn: Fn) => number]>}
 */
const COLUMNS = new Map([
  ['calls', ['Calls', (fn) => fn.calls]],
  ['tests', ['Tests', (fn) => fn.tests]],
  ['survivors', ['Survivors', (fn) => fn.survivors]],
  ['uncovered', ['Covered', (fn) => fn.statements - fn.covered]],
]);

/** @type {Map<Fn, string>} */
const contents = new Map();

/** @param {Fn} fn Its source and observations in lower case. */
function contentOf(fn) {
  if (!contents.has(fn)) {
    const { source, observations } = detailOf(fn);
    const parts = observations.flatMap((it) => [it.id, it.call, it.outcome, ...it.fields.map((field) => field[1])]);
    contents.set(fn, [source?.text, ...parts].join('\n').toLowerCase());
  }
  return contents.get(fn) ?? '';
}

/** @type {(query: URLSearchParams, name: string) => string[]} */
const chosen = (query, name) => (query.get(name) ?? '').split(',').filter(Boolean);

/**
 * The functions that pass all but the filter of states, in order.
 * @param {URLSearchParams} query
 */
function matches(query) {
  const text = (query.get('q') ?? '')
    .toLowerCase()
    .replaceAll('->', '::')
    .replace(/^\s*\\|\(\)\s*$/g, '')
    .trim();
  const [words, phrase] = [text.split(/\s+/), (query.get('q') ?? '').toLowerCase()];
  const [path, reason, filters] = [query.get('in') ?? '', query.get('reason'), chosen(query, 'only')];
  const found = report.functions.filter((fn) => {
    const label = `${fn.name} ${fn.file ?? ''}`.toLowerCase();
    return (
      liesIn(fn, path) &&
      (!reason || fn.skipped[0]?.reason === reason) &&
      filters.every((name) => FILTERS.get(name)?.[1](fn) ?? true) &&
      (words.every((word) => label.includes(word)) || (query.has('deep') && contentOf(fn).includes(phrase)))
    );
  });
  /** @type {(fn: Fn) => number} */
  const likeness = (fn) => {
    const name = fn.name.toLowerCase();
    const ends = [name === text, name.endsWith(`::${text}`) || name.endsWith(`\\${text}`), name.includes(text)];
    return text ? ends.filter(Boolean).length + Number(name === text) : Number(fn.public !== null);
  };
  const rank = COLUMNS.get(query.get('sort') ?? '')?.[1] ?? likeness;
  const ranks = new Map(found.map((fn) => [fn, rank(fn)]));
  return found.sort((one, other) => (ranks.get(other) ?? 0) - (ranks.get(one) ?? 0));
}

/**
 * A button that adds a value to a parameter of the address, or takes it out.
 * @param {URLSearchParams} query
 * @param {string} name
 * @param {string} value
 * @param {Child[]} label
 */
function toggle(query, name, value, ...label) {
  const isSingle = !['state', 'only'].includes(name);
  const values = isSingle ? query.getAll(name) : chosen(query, name);
  const others = isSingle ? [] : values.filter((it) => it !== value);
  const isOn = values.includes(value);
  const button = h('button', { type: 'button', id: `${name}-${value}`, 'aria-pressed': String(isOn) }, label);
  button.addEventListener('click', () => refine({ [name]: (isOn ? others : [...others, value]).join() }));
  return button;
}

/** @param {Fn} fn */
function listRow(fn) {
  /** @type {(number: number) => string} */
  const some = (number) => (number ? figure(number) : '–');
  const conflicts = conflictsOf(fn);
  return h(
    'tr',
    '',
    h(
      'td',
      '',
      h('a', { href: addressOf(fn) }, h('code', '', fn.name)),
      conflicts > 0 && h('span', 'bad small', ` ✗ ${count(conflicts, 'conflict')}`),
      h('div', 'muted small', whatAndWhere(fn)),
    ),
    h('td', '', stateLabel(fn.state)),
    [fn.calls, fn.tests, fn.survivors].map((number) => h('td', 'number wide', some(number))),
    h(
      'td',
      'number wide',
      fn.statements ? [`${fn.covered}/${fn.statements}`, meter((100 * fn.covered) / fn.statements)] : '–',
    ),
  );
}

/** @param {Fn} fn */
function whatAndWhere(fn) {
  const kinds = { function: `${fn.file}:${fn.line}`, request: 'entry script', script: 'script' };
  return fn.file === null ? 'declaration not found' : kinds[fn.kind];
}

/** @type {(query: URLSearchParams, found: Fn[]) => Child[]} */
const listing = (query, found) => {
  const heads = [...COLUMNS].map(([key, [name]]) => {
    const isOn = query.get('sort') === key;
    return h(
      'th',
      { class: 'number wide', 'aria-sort': isOn && 'descending' },
      toggle(query, 'sort', key, name, isOn && ' ↓'),
    );
  });
  const body = h('tbody', { id: 'results' });
  const more = h('button', { type: 'button', id: 'more' });
  const extend = () => {
    const rows = found.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(listRow);
    body.append(...rows);
    more.textContent = `Show more (${figure(found.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === found.length;
    return rows[0];
  };
  extend();
  more.addEventListener('click', () => extend().querySelector('a')?.focus());
  return [
    h('table', 'listing', h('thead', '', h('tr', '', h('th', '', 'Function'), h('th', '', 'State'), heads)), body),
    more,
  ];
};

/** @param {URLSearchParams} query */
function list(query) {
  const [all, states] = [matches(query), chosen(query, 'state')];
  const found = states.length ? all.filter((fn) => states.includes(fn.state)) : all;
  const stateChips = STATE_KEYS.map((state) => {
    const number = all.filter((fn) => fn.state === state).length;
    return (
      (number > 0 || states.includes(state)) &&
      toggle(query, 'state', state, stateLabel(state), h('span', 'muted', ` ${figure(number)}`))
    );
  });
  const filterChips = [...FILTERS].filter(
    ([key, [, passes]]) => chosen(query, 'only').includes(key) || report.functions.some(passes),
  );
  const scopes = ['in', 'reason'].flatMap((name) => query.getAll(name).map((it) => toggle(query, name, it, `${it} ✕`)));
  return [
    h(
      'div',
      'row',
      h('h1', '', 'Functions and scripts'),
      h('span', { class: 'muted', role: 'status' }, `${figure(found.length)} of ${figure(report.functions.length)}`),
    ),
    h('div', 'row chips', stateChips),
    h(
      'div',
      'row chips',
      scopes,
      filterChips.map(([key, [name]]) => toggle(query, 'only', key, name)),
      toggle(query, 'deep', 'yes', 'Search source and observations too'),
    ),
    h(
      'section',
      'card',
      found.length ? listing(query, found) : h('p', 'muted', 'Nothing matches. Try fewer words or filters.'),
    ),
  ];
}
