// Business rules, and their conflicts with current behaviour.

/** @param {Conflict} conflict */
function whereFound({ locked_by: id, today, found_in: origin }) {
  if (id === null) {
    const where = { observation: 'which has changed', example: 'on an example', boundary: 'at a boundary of the rule' };
    return `in today's code, ${where[origin]}`;
  }
  if (today === null) return `in observation ${id}, which today's code cannot replay`;
  return today
    ? `in today's code, and locked by observation ${id}`
    : `only in observation ${id}: the code is corrected`;
}

/** @param {Rule} rule */
function ruleVerdict(rule) {
  if (rule.conflicts.length) return h('span', 'bad', `✗ ${count(rule.conflicts.length, 'conflict')}`);
  if (rule.unchecked.length || !rule.calls) return h('span', 'warn', 'Not checked');
  return h('span', 'good', `✓ Holds in ${count(rule.calls, 'call')}`);
}

/** @param {Conflict} conflict */
function conflictBox(conflict) {
  return h(
    'div',
    'conflict small',
    terms([
      ['Call', h('code', '', conflict.call)],
      ['On', conflict.this && h('code', '', conflict.this)],
      ['Current', h('code', 'bad', conflict.currently)],
      ['Intended', h('code', 'good', conflict.intended_value ?? conflict.intended)],
      ['Rule', conflict.intended_value && h('code', '', conflict.intended)],
      ['Found', whereFound(conflict)],
    ]),
  );
}

/**
 * @param {Rule} rule
 * @param {boolean} isWhole With its conflicts.
 */
function ruleRow(rule, isWhole) {
  const fn = report.functions.find((it) => isAbout(rule, it));
  const target = fn ? h('a', { href: addressOf(fn) }, fn.name) : rule.function;
  const own = address({ view: 'rules', q: rule.name });
  return h(
    'div',
    'rule',
    h(
      'div',
      '',
      h('div', 'row spread', h('h3', '', isWhole ? rule.name : h('a', { href: own }, rule.name)), ruleVerdict(rule)),
      h('p', 'muted small', target, ` · ${rule.source} · ${rule.file}:${rule.line}`),
    ),
    isWhole && [
      ...rule.conflicts.map(conflictBox),
      ...rule.unchecked.map((it) => h('p', 'small', h('code', '', it.call), `: ${it.cause}`)),
      !rule.calls && h('p', 'small', 'No call comes under it. Record one and generate, or add an example.'),
    ],
  );
}

/** @type {(rules: Rule[], isWhole: boolean) => Child} */
const rulesCard = (rules, isWhole) => {
  const sorted = [...rules].sort((one, other) => other.conflicts.length - one.conflicts.length);
  return (
    rules.length > 0 &&
    card(
      'Business rules',
      sorted.map((rule) => ruleRow(rule, isWhole)),
    )
  );
};

/** @param {URLSearchParams} query */
function rulesPage(query) {
  const isOnlyBroken = chosen(query, 'only').includes('broken');
  const rules = rulesWith(sought(query)).filter((rule) => !isOnlyBroken || rule.conflicts.length);
  rules.sort((one, other) => other.conflicts.length - one.conflicts.length);
  const rows = rules.map((rule) => ruleRow(rule, true));
  return [
    listHeading('Business rules', rules.length, report.rules.length),
    h('div', 'row chips', scopeChips(query, ['q']), toggle(query, 'only', 'broken', 'Broken')),
    h('section', 'card', rows.length ? rows : h('p', 'muted', 'No rule matches.')),
  ];
}
