// Shows the view that the address names, and handles the history, the search box, the keys and the theme.

/**
 * Each view, and the tab that it lies under.
 * @type {Map<string, [(query: URLSearchParams) => (Child | Child[])[], string]>}
 */
const VIEWS = new Map([
  ['changes', [changesPage, 'changes']],
  ['requests', [requestsPage, 'requests']],
  ['request', [requestPage, 'requests']],
  ['list', [list, 'list']],
  ['function', [functionPage, 'list']],
  ['files', [filesPage, 'files']],
  ['rules', [rulesPage, 'rules']],
]);

const searchBox = /** @type {HTMLInputElement} */ (byId('search'));
const currentQuery = () => new URLSearchParams(location.hash.slice(1));

/**
 * Where the reader left each step of the history. By the time a step is left by Back, it cannot be written to.
 * @type {Map<number, Place>}
 */
const places = new Map();
let step = 0;

/** @returns {void} */
function show() {
  const query = currentQuery();
  if (query.has('view') && document.readyState === 'loading') return addEventListener('DOMContentLoaded', show);
  const [view, tab] = VIEWS.get(query.get('view') ?? '') ?? [overview, 'overview'];
  byId('main').replaceChildren();
  filled(byId('main'), {}, view(query));
  for (const link of byId('tabs').children) link.ariaCurrent = link.id === `to-${tab}` ? 'page' : null;
  searchBox.value = (tab === 'list' && query.get('q')) || '';
  const title = query.has('view') && document.querySelector('h1')?.textContent;
  document.title = visible([title, report.project, 'current behaviour'].filter(Boolean).join(' · '));
}

/** Scrolls to the line, mutant or observation that the address names, or else to the top. */
function point() {
  const [line, id] = ['line', 'id'].map((name) => currentQuery().get(name));
  const spot = inMain('[data-line], [data-id]').find(({ dataset }) => dataset.line === line || dataset.id === id);
  spot?.classList.add('pointed');
  spot?.querySelectorAll('details').forEach(unfold);
  byId('main').focus({ preventScroll: true });
  scrollTo(0, 0);
  if (spot && spot.getBoundingClientRect().bottom > innerHeight) spot.scrollIntoView({ block: 'center' });
}

/** Draws the step of the history that has just been entered, as the reader left it if it is not new. */
function arrive() {
  if (!history.state) history.replaceState({ step: Math.random() }, '');
  step = history.state.step;
  show();
  point();
  const place = places.get(step) ?? history.state.place;
  if (place) restore(place);
}

/** @param {string} to An address. */
function go(to) {
  places.set(step, currentPlace());
  history.replaceState({ step, place: places.get(step) }, '');
  history.pushState(null, '', to);
  arrive();
}

/**
 * Changes the view's parameters, with no step in the history.
 * @param {Record<string, string>} changes
 */
function refine(changes) {
  const focused = document.activeElement?.id;
  history.replaceState({ step }, '', address({ ...Object.fromEntries(currentQuery()), ...changes }));
  show();
  if (focused) (document.getElementById(focused) ?? byId('main')).focus({ preventScroll: true });
}

function onSearch() {
  const q = searchBox.value;
  if (currentQuery().get('view') === 'list') return refine({ q });
  go(address({ view: 'list', q }));
  searchBox.focus();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const [top, isOnMap] = [scrollY, link.closest('.map, [aria-label=Folders]') !== null];
  go(link.hash || '#');
  // Zooming keeps the map where it is.
  if (isOnMap && !currentQuery().has('view')) {
    scrollTo(0, top);
    document.getElementById('map')?.focus({ preventScroll: true });
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const results = [...inMain('#results a'), ...inMain('#others a')];
  const stops = [searchBox, ...results];
  const at = stops.findIndex((it) => it === event.target);
  if (event.key === '/' && at !== 0) searchBox.select();
  else if (event.key === 'Enter' && at === 0) results[0]?.click();
  else if (event.key === 'ArrowDown' && at >= 0) stops[at + 1]?.focus();
  else if (event.key === 'ArrowUp' && at > 0) stops[at - 1].focus();
  else return;
  event.preventDefault();
}

history.scrollRestoration = 'manual';
addEventListener('popstate', () => {
  places.set(step, currentPlace());
  arrive();
});
addEventListener('beforeunload', () => history.replaceState({ step, place: currentPlace() }, ''));
addEventListener('click', onClick);
addEventListener('keydown', onKey);
searchBox.addEventListener('input', onSearch);
byId('theme').addEventListener('click', () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
});

byId('project').textContent = visible(report.project);
byId('footer').textContent =
  `Made by asis report, ${new Date(report.made_at).toLocaleString()}. It shows the project as it was then.`;
byId('to-changes').hidden = !report.changes.length;
byId('to-requests').hidden = !report.requests.length;
byId('to-rules').hidden = !report.rules.length;
// The details of functions and requests come after this script, so that the overview need not wait for them.
if (currentQuery().has('view')) addEventListener('DOMContentLoaded', arrive);
else arrive();
