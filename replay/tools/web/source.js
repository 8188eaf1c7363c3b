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

/** @param {string} text */
function colouredLines(text) {
  const lines = [h('code', '')];
  /** @type {(part: string, kind?: string) => void} */
  const add = (part, kind) =>
    part.split('\n').forEach((piece, at) => {
      if (at > 0) lines.push(h('code', ''));
      filled(lines[lines.length - 1], {}, [kind && piece ? h('span', `token-${kind}`, piece) : piece]);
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
  const code = h('code', '', after.slice(0, start).join(''), change, after.slice(after.length - end).join(''));
  const attributes = { class: 'mutant', 'data-label': 'mutant', title: `No test notices this edit (${id})` };
  return h('div', attributes, code, h('span', 'muted', `  ${operator} ${id}`));
}

/** @type {(excerpt: Excerpt, firstLine: number) => HTMLElement} */
const sourceView = (excerpt, firstLine) => {
  const hasSuite = report.totals.observations > 0;
  const lines = colouredLines(excerpt.text.replace(/\r\n?/g, '\n').replace(/\n$/, '')).flatMap((code, at) => {
    const [number, mark] = [firstLine + at, hasSuite ? excerpt.marks[at] : ' '];
    const [className, sign] =
      mark === '+' ? ['line run', '✓'] : mark === '-' ? ['line missed', '✗'] : ['line', '\u00a0'];
    const line = h('div', { class: className, 'data-line': number, 'data-label': `${number} ${sign}` }, code);
    return [line, ...excerpt.survivors.filter((it) => it.line === number).map(mutantRow)];
  });
  return h('div', { class: 'source', role: 'group', 'aria-label': 'Source', tabindex: 0 }, h('div', '', lines));
};

/** @param {number[] | null} lines Dims all others. Null dims none. */
function spotlight(lines) {
  for (const line of document.querySelectorAll('.line')) {
    line.classList.toggle('aside', lines !== null && !lines.includes(Number(line.getAttribute('data-line'))));
  }
}

/** @param {Fn} fn */
function strength(fn) {
  const file = report.files.find((it) => it.path === fn.file);
  if (!file || !fn.covered) return [];
  if (file.mutation === 'current') {
    if (!fn.survivors) return ['The tests notice every mutant that they reach.'];
    return [
      'The mutants shown are edits that no test notices. Aim new tests at them with ',
      asis('amplify', file.path),
    ];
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
    excerpt ? sourceView(excerpt, fn.line ?? 1) : h('p', 'muted', absent),
    excerpt?.is_cut && h('p', 'muted small', 'The rest is too long to show.'),
    remark.length > 0 && h('p', 'muted small', remark),
  );
};
