// The page of one function: where it stands, what to do, and its observations.

/** @type {(fn: Fn, skip: Skip) => HTMLElement} */
const reasonTerms = (fn, skip) =>
  terms([
    ['No test', `It ${skip.meaning}${fn.skipped.length > 1 ? ` (${count(skip.count, 'call')})` : ''}.`],
    ['Detail', skip.detail && h('code', '', skip.detail)],
    ['What to do', sentence(skip.remedy)],
  ]);

/**
 * @param {Fn} fn
 * @returns {Child[]}
 */
function advice(fn) {
  /** @type {(label: string, why: string, ...remedy: Child[]) => Child[]} */
  const say = (label, why, ...remedy) => [
    terms([
      [label, why],
      ['What to do', remedy],
    ]),
  ];
  const record = 'Record traffic that calls it, then run ';
  switch (fn.state) {
    case 'locked':
      return [];
    case 'changed':
      return say(
        'Changed',
        "Replayed on today's code, an observation fails as shown below.",
        'Mend the code, or accept the change with ',
        asis('review'),
      );
    case 'skipped':
      return fn.skipped.map((skip) => reasonTerms(fn, skip));
    case 'waiting':
      return fn.public
        ? say(
            'No test',
            'It is recorded, but no attempt to lock it is known since its file or the recordings last changed.',
            'Run ',
            asis('generate', '--only', fn.name),
            ' to lock it, or to learn why not.',
          )
        : say('No test', 'It is private or protected, so it is tested through its callers.', 'Run ', asis('generate'));
    case 'indirect':
      if (fn.public === false)
        return say('No test of its own', "It is private or protected, and its callers' tests run it.", 'Nothing.');
      return fn.kind === 'script'
        ? say('No test of its own', 'The tests of what includes it run it.', 'Nothing.')
        : say(
            'No test of its own',
            "Its callers' tests run it.",
            `If it is public and needs its own: ${record.toLowerCase()}`,
            asis('generate'),
          );
    case 'unreached':
      return say('No test', 'No recording here and no test reaches it. It may be dead code.', record, asis('generate'));
  }
}

/** @type {(fn: Fn, observation: Observation) => HTMLElement} */
const observationRow = (fn, { id, call, outcome, is_derived: isDerived, fields, failure, lines }) => {
  const conflicts = rulesOf(fn).flatMap((rule) => rule.conflicts);
  const label = [
    h('code', '', call),
    h('div', 'muted small', outcome),
    conflicts.some((it) => it.locked_by === id) && h('div', 'bad small', '✗ Locks a known bug'),
    ...failure.map((line) => h('div', 'bad small', `✗ ${line}`)),
  ];
  /** @type {[string, Child][]} */
  const values = fields.map(([name, text, isCut]) => [
    name,
    h('pre', '', text, isCut && h('span', 'muted', ' … (cut)')),
  ]);
  const details = folded('observation', label, () =>
    terms([...values, ['id', `${id}, ${isDerived ? 'derived from' : 'as in'} the traffic`]]),
  );
  details.setAttribute('name', 'observation');
  details.addEventListener('toggle', () => {
    if (details.open) spotlight(lines.length ? lines : null);
    else if (!document.querySelector('.observation[open]')) spotlight(null);
  });
  return details;
};

/** @type {(fn: Fn, detail: Detail) => Child} */
const observationsCard = (fn, { fixture, observations }) => {
  const sorted = [...observations].sort((one, other) => other.failure.length - one.failure.length);
  const remark = fixture
    ? [
        'Open one to see its values and the lines that it runs. All are in ',
        h('code', '', `${report.suite}/observations/${fixture}`),
      ]
    : [
        'These are not verified, and no test holds them. See them all with ',
        command(`asis show ${shellWord(fn.name)}`),
      ];
  return (
    observations.length > 0 &&
    card(
      fixture ? 'Observations' : 'Some recorded calls',
      sorted.map((it) => observationRow(fn, it)),
      h('p', 'muted small', remark),
    )
  );
};

/** @param {URLSearchParams} query */
function functionPage(query) {
  const fn = byAddress.get(query.get('name') ?? '');
  if (!fn)
    return [h('h1', '', 'No such function'), h('p', '', h('a', { href: address({ view: 'list' }) }, 'List them all'))];
  const [detail, said] = [detailOf(fn), advice(fn)];
  const facts = [
    fn.calls > 0 && count(fn.calls, fn.kind === 'request' ? 'recorded run' : 'recorded call'),
    fn.tests > 0 && count(fn.tests, 'test'),
    fn.statements > 0 && coveredShare(fn),
    fn.survivors > 0 && count(fn.survivors, 'surviving mutant'),
  ];
  const observations = observationsCard(fn, detail);
  return [
    h(
      'div',
      '',
      h('h1', '', h('code', '', fn.name)),
      h(
        'div',
        'row',
        stateLabel(fn.state),
        fn.file !== null && h('span', '', fileLink(fn.file), `:${fn.line}`),
        facts.map((fact) => fact && h('span', 'muted', fact)),
      ),
    ),
    said.length > 0 && h('section', { class: `card marked ${fn.state}`, 'aria-label': 'What to do' }, said),
    rulesCard(rulesOf(fn), true),
    h('div', observations ? 'columns' : '', sourceCard(fn, detail.source), observations),
  ];
}
