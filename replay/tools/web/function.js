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
    case 'changed': {
      const [kind, own] = [visibilityOf(fn) ?? 'visible', report.changes.filter((it) => it.function === fn.name)];
      return say('Changed', `A test fails on today's code. ${CHANGE_WORDS[kind][1]}`, ...changeRemedy(own));
    }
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
      return say(
        'No test',
        report.changes.length
          ? 'No recording here and no test reaches it, though a failing test may once it passes.'
          : 'No recording here and no test reaches it. It may be dead code.',
        record,
        asis('generate'),
      );
  }
}

/** @type {(fn: Fn, detail: Detail) => Child} */
const observationsCard = (fn, { fixture, observations }) => {
  const sorted = [...observations].sort((one, other) => Number(!one.failure) - Number(!other.failure));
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

/** @param {WholeRequest[]} requests Of one entry script. */
function servedCard(requests) {
  const body = h('div', 'rows');
  const row = (/** @type {WholeRequest} */ it) => h('div', 'entry', requestLink(it), requestState(it.state));
  return card('Requests', body, paged(body, badFirst(requests), row));
}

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
  const marked = `card marked ${fn.state} ${visibilityOf(fn) ?? ''}`;
  const served = report.requests.filter((it) => it.script === fn.name);
  const observations = served.length ? servedCard(served) : observationsCard(fn, detail);
  return [
    h(
      'div',
      '',
      h('h1', '', nameCode(fn.name)),
      h(
        'div',
        'row',
        functionState(fn),
        fn.file !== null && h('span', '', fileLink(fn.file), `:${fn.line}`),
        facts.map((fact) => fact && h('span', 'muted', fact)),
      ),
    ),
    said.length > 0 && h('section', { class: marked, 'aria-label': 'What to do' }, said),
    rulesCard(rulesOf(fn), true),
    h('div', observations ? `columns ${fn.state}` : '', sourceCard(fn, detail.source), observations),
  ];
}
