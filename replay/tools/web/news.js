// The bad news at the top of the overview. Each line leads to exactly what it counts.

/**
 * @param {string} className
 * @param {HTMLElement[]} links One for each thing.
 * @param {[string, string, string]} words The noun, and what is said of one and of several.
 * @param {Record<string, string>} view
 * @param {HTMLElement} remedy
 */
function newsRow(className, links, [noun, ofOne, ofSeveral], view, remedy) {
  const headline = `${count(links.length, noun)} ${links.length === 1 ? ofOne : ofSeveral}`;
  const few = firstFew(links);
  const named = few.length < links.length ? [...few, '…'] : few;
  return (
    links.length > 0 &&
    h(
      'div',
      `news ${className}`,
      h('a', { class: 'state headline', href: address(view) }, headline),
      h('span', 'named muted small', joined(named, ' · ')),
      remedy,
    )
  );
}

/** The cause is in the details, which come later in the file. */
function unloadedLine() {
  const unloaded = report.changes.filter((it) => it.kind === 'load');
  if (!unloaded.length) return null;
  const line = h('p', 'bad', `The code cannot be loaded, which fails ${count(unloaded.length, 'test')}`);
  const tell = () => filled(line, {}, [`: ${observationOf(unloaded[0])?.failure?.message}`]);
  if (document.readyState === 'loading') addEventListener('DOMContentLoaded', tell);
  else tell();
  return line;
}

function newsCard() {
  const broken = report.rules.filter((rule) => rule.conflicts.length);
  const ruleLinks = broken.map(({ name }) => h('a', { href: address({ view: 'rules', q: name }) }, name));
  const [changed, unheld] = ['changed', 'skipped'].map((state) => report.requests.filter((it) => it.state === state));
  /** @type {(kind: Visibility, said: string) => Child} */
  const functions = (kind, said) =>
    newsRow(
      `changed ${kind}`,
      report.functions.filter((fn) => visibilityOf(fn) === kind).map((fn) => functionLink(fn)),
      ['function', said, said],
      { view: 'list', only: kind },
      changeRemedy(report.changes.filter((it) => it.visibility === kind))[1],
    );
  const rows = [
    newsRow(
      'changed',
      ruleLinks,
      ['rule', 'is broken', 'are broken'],
      { view: 'rules', only: 'broken' },
      asis('rules'),
    ),
    newsRow(
      'changed',
      changed.map(requestLink),
      ['request', 'changed', 'changed'],
      { view: 'requests', state: 'changed' },
      changeRemedy(report.changes.filter((it) => requestsById.has(it.id)))[1],
    ),
    functions('visible', 'changed visibly'),
    functions('unknown', 'changed, perhaps visibly'),
    newsRow(
      'skipped',
      unheld.map(requestLink),
      ['request', 'does not replay', 'do not replay'],
      { view: 'requests', state: 'skipped' },
      command(`asis explain ${shellWord(unheld[0]?.id ?? '')}`),
    ),
    functions('internal', 'changed only internally'),
  ].filter(Boolean);
  const isBad = broken.length > 0 || report.changes.some((it) => it.visibility !== 'internal');
  const values = report.changes.length > 0 && h('a', { href: address({ view: 'changes' }) }, 'Old and new values');
  return (
    rows.length > 0 &&
    h(
      'section',
      { class: `card marked ${isBad ? 'changed' : 'skipped'}`, 'aria-label': 'Needs attention' },
      h('div', 'row spread', h('h2', '', 'Needs attention'), values),
      unloadedLine(),
      rows,
    )
  );
}
