// A recorded value beside today's, with the words that differ marked.

/** Longer texts are not aligned, as that takes the product of their lengths. */
const MOST_TOKENS = 600;

/** @type {(text: string) => string[]} An escape, a number, a word (or its stars), a comparison, a gap or a sign. */
const tokensOf = (text) => text.match(/\\[a-z]|\d+(?:[.,]\d+)*(?![\w*])|[\p{L}\p{N}_*]+|[<>!=]=+|\s+|[^]/gu) ?? [];

/**
 * For each side, whether each token is outside the longest sequence that both have.
 * @param {string[]} one
 * @param {string[]} other
 */
function unmatched(one, other) {
  const differs = [one.map(() => true), other.map(() => true)];
  if (Math.max(one.length, other.length) > MOST_TOKENS) return differs;
  const common = Array.from({ length: one.length + 1 }, () => new Uint16Array(other.length + 1));
  for (let i = one.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      common[i][j] = one[i] === other[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < one.length && j < other.length;) {
    if (one[i] === other[j]) differs[0][i++] = differs[1][j++] = false;
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return differs;
}

/**
 * Replay cuts a long text after so many bytes, which is at another word once an earlier one has changed
 * its length. What only one side has room for is no change.
 * @param {string[]} texts
 * @returns {Child[][]}
 */
function contrasted(texts) {
  const ends = texts.map((text) => /"?(?:\.\.\.)?$/.exec(text)?.[0] ?? '');
  const isCut = ends.some((end) => end.endsWith('...'));
  const tokens = texts.map((text, side) => tokensOf(isCut ? text.slice(0, text.length - ends[side].length) : text));
  const differs = unmatched(tokens[0], tokens[1]);
  const tails = differs.map((it) => it.lastIndexOf(false) + 1);
  if (isCut && differs.some((it, side) => it.slice(0, tails[side]).includes(true))) {
    const [one, other] = tokens.map((it, side) => it.slice(tails[side]).join(''));
    const isSameAsFarAsShown =
      one.startsWith(other) || other.startsWith(one) || /^\*+$/.test(one) || /^\*+$/.test(other);
    if (isSameAsFarAsShown) differs.forEach((it, side) => it.fill(false, tails[side]));
  }
  return tokens.map((all, side) => {
    /** @type {Child[]} */
    const parts = [];
    for (let start = 0, end = 0; start < all.length; start = end) {
      while (end < all.length && differs[side][end] === differs[side][start]) end++;
      const run = all.slice(start, end).join('');
      parts.push(differs[side][start] ? h(side ? 'ins' : 'del', '', run) : run);
    }
    return [...parts, isCut && ends[side]];
  });
}

/** @param {Difference} difference */
function differenceBox({ path, before, after }) {
  const [was, now] = contrasted([before, after]);
  return h(
    'div',
    'difference',
    h('code', 'path', path),
    h('span', 'muted', 'recorded'),
    h('code', 'before', was),
    h('span', 'muted', 'now'),
    h('code', 'after', now),
    before === after && h('p', 'muted', 'The difference lies in what is hidden.'),
  );
}

/** @param {Failure} failure */
function failureView({ message, differences }) {
  const isHidden = differences.some((it) => `${it.before} ${it.after}`.includes('***') || it.before === it.after);
  return h(
    'div',
    'failure small',
    message && h('p', 'bad', `✗ ${message}`),
    differences.map(differenceBox),
    isHidden && h('p', 'muted', 'Stars hide what may be private. To see it: ', asis('check', '--reveal')),
  );
}
