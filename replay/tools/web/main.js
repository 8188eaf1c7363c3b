// Shows the view that the address names, and handles the search box, the keys and the theme.

const searchBox = /** @type {HTMLInputElement} */ (byId('search'));
const currentQuery = () => new URLSearchParams(location.hash.slice(1));

/** @returns {void} */
function show() {
  const query = currentQuery();
  const view = query.get('view');
  // The details of functions come after this script, so that the overview need not wait for them.
  if (view && document.readyState === 'loading') return addEventListener('DOMContentLoaded', show);
  const children = view === 'list' ? list(query) : view === 'function' ? functionPage(query) : overview(query);
  byId('main').replaceChildren();
  filled(byId('main'), {}, children);
  byId('to-overview').ariaCurrent = view ? null : 'page';
  byId('to-list').ariaCurrent = view ? 'page' : null;
  searchBox.value = query.get('q') ?? '';
  document.title = visible([query.get('name'), report.project, 'current behaviour'].filter(Boolean).join(' · '));
}

/**
 * Changes the list's parameters, with no step in the history unless the list is new.
 * @param {Record<string, string>} changes
 */
function refine(changes) {
  const [query, focused] = [currentQuery(), document.activeElement?.id];
  if (query.get('view') === 'list')
    history.replaceState(null, '', address({ ...Object.fromEntries(query), ...changes }));
  else history.pushState(null, '', address({ view: 'list', ...changes }));
  show();
  if (focused) (document.getElementById(focused) ?? byId('main')).focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const results = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('#results a')]);
  const stops = [searchBox, ...results];
  const at = stops.findIndex((it) => it === event.target);
  if (event.key === '/' && at !== 0) searchBox.select();
  else if (event.key === 'Enter' && at === 0) results[0]?.click();
  else if (event.key === 'ArrowDown' && at >= 0) stops[at + 1]?.focus();
  else if (event.key === 'ArrowUp' && at > 0) stops[at - 1].focus();
  else return;
  event.preventDefault();
}

addEventListener('hashchange', () => {
  const wasOnOverview = document.getElementById('map') !== null;
  show();
  const map = wasOnOverview ? document.getElementById('map') : null;
  (map ?? byId('main')).focus({ preventScroll: true });
});
// Going back restores the position that a view had, and only a link starts at the top.
addEventListener('click', ({ target }) => {
  const link = target instanceof Element ? target.closest('a') : null;
  if (link?.hash.includes('view=')) addEventListener('hashchange', () => scrollTo(0, 0), { once: true });
});
addEventListener('keydown', onKey);
searchBox.addEventListener('input', () => refine({ q: searchBox.value }));
byId('theme').addEventListener('click', () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
});

byId('project').textContent = visible(report.project);
byId('footer').textContent =
  `Made by asis report, ${new Date(report.made_at).toLocaleString()}. It shows the project as it was then.`;
show();
