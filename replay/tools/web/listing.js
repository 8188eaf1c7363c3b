// What the long lists share: their heading, their filters, their order, and showing them a page at a time.

const ROWS_AT_ONCE = 100;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} name
 * @property {(item: T) => Child | Child[]} cell
 * @property {string} [key] In the address, for a column of numbers.
 * @property {(item: T) => number | null} [rank] The highest comes first, and null last in either order.
 * @property {boolean} [rises] Whether the numbers that it shows then rise.
 */

/** @type {(query: URLSearchParams, name: string) => string[]} */
const chosen = (query, name) => (query.get(name) ?? '').split(',').filter(Boolean);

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

/** @type {(query: URLSearchParams, names: string[]) => HTMLElement[]} A button that lifts each of these limits. */
const scopeChips = (query, names) =>
  names.flatMap((name) => query.getAll(name).map((it) => toggle(query, name, it, `${it} ✕`)));

/** @type {(query: URLSearchParams, items: {state: State}[], label: (state: State) => HTMLElement) => Child[]} */
const stateChips = (query, items, label) =>
  STATE_KEYS.map((state) => {
    const number = items.filter((it) => it.state === state).length;
    return (
      (number > 0 || chosen(query, 'state').includes(state)) &&
      toggle(query, 'state', state, label(state), h('span', 'muted', ` ${figure(number)}`))
    );
  });

/**
 * @template {{state: State}} T
 * @param {URLSearchParams} query
 * @param {T[]} items
 */
function inChosenStates(query, items) {
  const states = chosen(query, 'state');
  return states.length ? items.filter((it) => states.includes(it.state)) : items;
}

/** @type {(title: string, shown: number, all: number) => HTMLElement} */
const listHeading = (title, shown, all) =>
  h(
    'div',
    'row',
    h('h1', '', title),
    h('span', { class: 'muted', role: 'status' }, shown < all && `${figure(shown)} of `, figure(all)),
  );

/**
 * Fills `body` with the first rows, and returns the button that adds more.
 * @template T
 * @param {HTMLElement} body
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} row
 */
function paged(body, items, row, atOnce = ROWS_AT_ONCE) {
  const more = h('button', { type: 'button', class: 'more' });
  const extend = () => {
    const rows = items.slice(body.childElementCount, body.childElementCount + atOnce).map(row);
    body.append(...rows);
    more.dataset.pages = String(Math.ceil(body.childElementCount / atOnce));
    more.textContent = `Show more (${figure(items.length - body.childElementCount)} left)`;
    more.hidden = body.childElementCount === items.length;
    return rows.at(0);
  };
  extend();
  more.addEventListener('click', () => extend()?.querySelector('a')?.focus({ preventScroll: true }));
  return more;
}

/**
 * @template T
 * @param {string} sort The key of a column, after a `-` for the other way round.
 * @param {Column<T>} column
 */
function columnHead(sort, { name, key, rises }) {
  if (!key) return h('th', '', name);
  const way = [key, `-${key}`].includes(sort) && ((sort === key) === Boolean(rises) ? 'ascending' : 'descending');
  const button = h('button', { type: 'button', id: `sort-${key}` }, name, way && (way === 'ascending' ? ' ↑' : ' ↓'));
  button.addEventListener('click', () => refine({ sort: sort === key ? `-${key}` : key }));
  return h('th', { class: 'number', 'aria-sort': way }, button);
}

/**
 * A table whose rows are the results that the arrow keys go through.
 * @template T
 * @param {URLSearchParams} query
 * @param {Column<T>[]} columns
 * @param {T[]} items
 */
function listing(query, columns, items) {
  const sort = query.get('sort') ?? '';
  const [rank, sign] = [columns.find((it) => it.key === sort.replace(/^-/, ''))?.rank, sort.startsWith('-') ? -1 : 1];
  const ranked = items.map((item) => ({ item, rank: rank?.(item) ?? null }));
  ranked.sort((one, other) =>
    one.rank === null || other.rank === null
      ? Number(one.rank === null) - Number(other.rank === null)
      : sign * (other.rank - one.rank),
  );
  const body = h('tbody', { id: 'results' });
  const more = paged(body, ranked, ({ item }) =>
    h(
      'tr',
      '',
      columns.map(({ name, key, cell }) => h('td', key ? { class: 'number', 'data-label': name } : '', cell(item))),
    ),
  );
  const heads = columns.map((it) => columnHead(sort, it));
  return [h('table', 'listing', h('thead', '', h('tr', '', heads)), body), more];
}
