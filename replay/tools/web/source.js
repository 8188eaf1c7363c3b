// A function's source, with the lines that tests run and the mutants that they miss.

const KEYWORDS = `abstract array as break case catch class const continue default do echo else elseif exit false final
  finally fn for foreach function global if instanceof match new null parent private protected public return self static
  switch throw true try use while yield`.split(/\s+/);

/** Enough of PHP to colour it: each group is a kind of token. */
const TOKENS = new RegExp(
  [
    /(?<comment>\/\*[^]*?\*\/|(?:\/\/|#(?!\[)).*?(?=\?>|$))/.source,
    /(?<string>'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*")/.source,
    /(?<variable>\$\w+)/.source,
    /(?<plain>\?>[^]*?(?:<\?|$(?![^]))|->\w+)/.source,
    `(?<keyword>\\b(?:${KEYWORDS.join('|')})\\b)`,
  ].join('|'),
  'gm',
);

/**
 * For each mark of an excerpt: the line's class, its sign, and what the legend says.
 * @type {Map<string, [string, string, string]>}
 */
const MARKS = new Map([
  ['+', ['run', '✓', 'a passing test runs it']],
  ['!', ['failing', '!', 'only failing tests run it']],
  ['?', ['unsure', '?', 'not known: a failing test stops early']],
  ['-', ['missed', '✗', 'no test runs it']],
]);

/** @type {(text: string) => Child[]} A browser would wrap a line within `->`. */
const unbroken = (text) => text.split(/(->\w)/).map((part, at) => (at % 2 ? h('span', 'arrow', part) : part));

/** @param {string} text */
function colouredLines(text) {
  const lines = [h('code', '')];
  /** @type {(part: string, kind?: string) => void} */
  const add = (part, kind) =>
    part.split('\n').forEach((piece, at) => {
      if (at > 0) lines.push(h('code', ''));
      filled(lines[lines.length - 1], {}, [kind && piece ? h('span', `token-${kind}`, unbroken(piece)) : piece]);
    });
  let done = 0;
  for (const match of text.matchAll(TOKENS)) {
    add(text.slice(done, match.index));
    add(match[0], Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0]);
    done = (match.index ?? 0) + match[0].length;
  }
  add(text.slice(done));
  return lines;
}

/**
 * The mutant's lines, with what differs from the original marked.
 * @param {Survivor} survivor
 */
function mutantRow({ id, operator, diff }) {
  const [before, after] = ['-', '+'].map((sign) => {
    const lines = diff.split('\n').filter((line) => line.startsWith(sign));
    return lines
      .map((line) => line.slice(1))
      .join('\n')
      .split(/(\w+|\s+|[<>=!&|]+)|(?=[^])/u)
      .filter(Boolean);
  });
  let [start, end] = [0, 0];
  const shorter = Math.min(before.length, after.length);
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  /** @type {(tokens: string[]) => string} */
  const middle = (tokens) => tokens.slice(start, tokens.length - end).join('');
  const change = middle(after).trim() ? h('mark', '', middle(after)) : h('del', '', middle(before));
  const [head, tail] = [after.slice(0, start), after.slice(after.length - end)].map((it) => unbroken(it.join('')));
  const code = h('code', '', head, change, tail);
  const attributes = { class: 'mutant', 'data-label': '≠', 'data-id': id, title: 'No test notices this edit' };
  return h('div', attributes, h('div', '', indented(code), h('div', 'muted name', `${operator} ${id}`)));
}

/**
 * Turns a line's leading space into a margin, so that what wraps stays indented.
 * @param {HTMLElement} code
 */
function indented(code) {
  const [space] = /^[ \t]*/.exec(code.textContent ?? '') ?? [''];
  code.style.setProperty('--depth', String(space.replaceAll('\t', '    ').length));
  const first = document.createTreeWalker(code, NodeFilter.SHOW_TEXT).nextNode();
  if (first instanceof Text && space && first.length >= space.length) {
    first.splitText(space.length);
    first.replaceWith(h('span', 'indent', space));
  }
  return code;
}

/** @type {(excerpt: Excerpt) => string} Without a suite, every line would be one that no test runs. */
const marksOf = (excerpt) => (report.totals.observations > 0 ? excerpt.marks : '');

/** @type {(excerpt: Excerpt, firstLine: number) => HTMLElement} */
const sourceView = (excerpt, firstLine) => {
  const lines = colouredLines(excerpt.text.replace(/\r\n?/g, '\n').replace(/\n$/, '')).flatMap((code, at) => {
    const [number, [className, sign]] = [firstLine + at, MARKS.get(marksOf(excerpt)[at]) ?? ['', '\u00a0']];
    const attributes = { class: `line ${className}`, 'data-line': number, 'data-label': `${number} ${sign}` };
    return [
      h('div', attributes, indented(code)),
      ...excerpt.survivors.filter((it) => it.line === number).map(mutantRow),
    ];
  });
  return h('div', { class: 'source', role: 'group', 'aria-label': 'Source' }, lines);
};

/** @param {Excerpt} excerpt It explains the marks that are there. */
function sourceLegend(excerpt) {
  const keys = [...MARKS].filter(([mark]) => marksOf(excerpt).includes(mark)).map(([, key]) => key);
  if (excerpt.survivors.length) keys.push(['survivor', '≠', 'a mutant: an edit that no test notices']);
  const items = keys.map(([className, sign, words]) => h('span', '', h('b', `key ${className}`, sign), words));
  return items.length > 0 && h('div', { class: 'row muted small', role: 'group', 'aria-label': 'Legend' }, items);
}

/** @param {number[] | null} lines Dims all others. Null dims none. */
function spotlight(lines) {
  for (const line of document.querySelectorAll('.line')) {
    line.classList.toggle('aside', lines !== null && !lines.includes(Number(line.getAttribute('data-line'))));
  }
}

/** @param {Fn} fn */
function strength(fn) {
  const file = filesByPath.get(fn.file ?? '');
  if (!file || !fn.covered) return [];
  if (file.mutation === 'current') {
    if (!fn.survivors) return ['The tests notice every mutant that they reach.'];
    return ['Aim new tests at the mutants with ', asis('amplify', file.path)];
  }
  const cause = {
    unmeasured: 'Mutants have not been tried here.',
    'code-changed': 'The file has changed since mutants were tried, so those are not shown.',
    'tests-changed': 'The tests have changed since mutants were tried, so those are not shown.',
  }[file.mutation];
  return [`${cause} Run `, asis('mutate', file.path)];
}

/** @type {(fn: Fn, excerpt: Excerpt | null) => HTMLElement} */
const sourceCard = (fn, excerpt) => {
  const absent =
    fn.kind === 'script'
      ? 'The source of an included script is left out, since files of settings hold passwords.'
      : 'No traced file declares it at the top level or in a named class. It may have been moved or deleted.';
  const remark = strength(fn);
  return card(
    'Source',
    excerpt && sourceLegend(excerpt),
    excerpt ? sourceView(excerpt, fn.line ?? 1) : h('p', 'muted', absent),
    excerpt?.is_cut && h('p', 'muted small', 'The rest is too long to show.'),
    remark.length > 0 && h('p', 'muted small', remark),
  );
};
