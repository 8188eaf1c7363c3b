// What the words in the search box find: functions by name, place, id or rule, and requests and rules.

/** @typedef {{fn: Fn, spot?: {line?: string, id?: string}, why?: string}} Hit */

/** @type {Map<Fn, string>} */
const contents = new Map();

/** @param {Fn} fn Its source and observations in lower case. */
function contentOf(fn) {
  if (!contents.has(fn)) {
    const { source, observations } = detailOf(fn);
    const parts = observations.flatMap((it) => [
      it.id,
      it.call,
      it.outcome,
      ...it.steps.flat(),
      ...it.fields.map((field) => field[1]),
    ]);
    contents.set(fn, [source?.text, ...parts].join('\n').toLowerCase());
  }
  return contents.get(fn) ?? '';
}

/** @type {(query: URLSearchParams) => string} */
const sought = (query) => (query.get('q') ?? '').toLowerCase().trim();

/** @type {(text: string, label: string) => boolean} Whether each word of the text is in the label. */
const hasWords = (text, label) => text.split(/\s+/).every((word) => label.toLowerCase().includes(word));

/** @type {(text: string) => Rule[]} */
const rulesWith = (text) => report.rules.filter((rule) => hasWords(text, `${rule.name} ${rule.source}`));

/** @type {(text: string) => WholeRequest[]} */
const requestsWith = (text) => report.requests.filter((it) => hasWords(text, `${it.title} ${it.id} ${it.outcome}`));

/**
 * For `src/Cart.php:90`, or a place as PHP's messages give it. Between functions, it finds all of the file's.
 * @param {string} text
 * @returns {Hit[]}
 */
function atLine(text) {
  const [, path, line] = /^(\S+?\.\w+)(?::|\(|#l|(?: on)? line )(\d+)[\d:)]*$/.exec(text) ?? [];
  if (!path) return [];
  /** @type {(whole: string, end: string) => boolean} */
  const endsIn = (whole, end) => `/${whole}`.toLowerCase().endsWith(`/${end.toLowerCase()}`);
  const own = report.functions.filter(({ file }) => file !== null && (endsIn(file, path) || endsIn(path, file)));
  const there = own.filter((fn) => spans(fn, Number(line)));
  there.sort((one, other) => Number(one.kind !== 'function') - Number(other.kind !== 'function'));
  return there.length ? there.map((fn) => ({ fn, spot: { line }, why: `line ${line}` })) : own.map((fn) => ({ fn }));
}

/**
 * For the id of a surviving mutant or of an observation, or its start.
 * @param {string} text
 * @returns {Hit[]}
 */
function withId(text) {
  if (!/^[\da-f]{6,12}$/.test(text)) return [];
  // Most details need not be parsed to see that they lack it.
  const likely = report.functions.filter((fn) => (fn.tests || fn.survivors) && detailText(fn).includes(`"${text}`));
  return likely.flatMap((fn) => {
    const { source, observations } = detailOf(fn);
    const mutant = source?.survivors.find((it) => it.id.startsWith(text));
    const id = (mutant ?? observations.find((it) => it.id.startsWith(text)))?.id;
    return id ? [{ fn, spot: { id }, why: `${mutant ? 'mutant' : 'observation'} ${id}` }] : [];
  });
}

/**
 * The likeliest first, and each function once.
 * @param {URLSearchParams} query
 * @returns {Hit[]}
 */
function functionHits(query) {
  const text = sought(query);
  const name = text.replaceAll('->', '::').replace(/^\\|\(\)$/g, '');
  /** @type {(fn: Fn) => number} */
  const likeness = (fn) => {
    const own = fn.name.toLowerCase();
    const ends = [own === name, own.endsWith(`::${name}`) || own.endsWith(`\\${name}`), own.includes(name)];
    const interest = Number(fn.public !== null) + Number(fn.state === 'changed');
    return name ? ends.filter(Boolean).length + Number(own === name) : interest;
  };
  const named = report.functions.filter((fn) => hasWords(name, `${fn.name} ${fn.file ?? ''}`));
  const ranked = named.map((fn) => ({ fn, rank: likeness(fn) })).sort((one, other) => other.rank - one.rank);
  const ruled = (text ? rulesWith(text) : []).flatMap((rule) =>
    report.functions.filter((fn) => isAbout(rule, fn)).map((fn) => ({ fn, why: `rule: ${rule.name}` })),
  );
  const deep = report.functions.filter((fn) => text && query.has('deep') && contentOf(fn).includes(text));
  /** @type {Map<Fn, Hit>} */
  const hits = new Map();
  for (const hit of [...atLine(text), ...withId(text), ...ranked, ...ruled, ...deep.map((fn) => ({ fn }))]) {
    if (!hits.has(hit.fn)) hits.set(hit.fn, hit);
  }
  return [...hits.values()];
}

/** @param {URLSearchParams} query The requests and rules that it finds, beside the functions. */
function otherHits(query) {
  const [text, q] = [sought(query), query.get('q') ?? ''];
  const [requests, rules] = text ? [requestsWith(text), rulesWith(text)] : [[], []];
  /** @type {(links: HTMLElement[], noun: string, view: string) => Child} */
  const line = (links, noun, view) => {
    const all = h('a', { href: address({ view, q }) }, `all ${figure(links.length)}`);
    const few = firstFew(links);
    const shown = few.length < links.length ? [...few, all] : few;
    return links.length > 0 && h('p', '', h('span', 'muted', `${count(links.length, noun)}: `), joined(shown, ' · '));
  };
  const ruleLinks = rules.map(({ name }) => h('a', { href: address({ view: 'rules', q: name }) }, name));
  const lines = [line(requests.map(requestLink), 'request', 'requests'), line(ruleLinks, 'rule', 'rules')];
  return lines.some(Boolean) && h('section', { class: 'card', id: 'others', 'aria-label': 'Also found' }, lines);
}
