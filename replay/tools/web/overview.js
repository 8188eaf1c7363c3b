// The first view: the figures, what is missing, and why functions or samples were left out.

/**
 * @param {string} name
 * @param {string | null} value Null if it is not measured.
 * @param {string} remark
 * @param {Record<string, string>} [filters] Of the list that it leads to.
 */
function figureCard(name, value, remark, filters) {
  const parts = [
    h('span', 'muted', name),
    h('b', value ? '' : 'muted', value ?? 'Not measured'),
    h('span', 'muted small', remark),
  ];
  const href = filters && value ? address({ view: 'list', ...filters }) : undefined;
  return h(href ? 'a' : 'div', { class: 'card figure', href }, parts);
}

function figures() {
  const { totals, losses } = report;
  const { locked, skipped, waiting, changed } = totals.states;
  const [isRecorded, hasSuite] = [report.sessions.length > 0, totals.observations > 0];
  const all = sum(STATE_KEYS, (state) => totals.states[state]);
  const unscored = totals.outdated_files ? 'the last one is outdated' : 'needs asis mutate';
  const mutated = `${count(totals.survivors, 'survivor')} in ${count(totals.mutated_files, 'file')}`;
  return h(
    'div',
    'figures',
    figureCard(
      'Functions seen',
      figure(totals.seen),
      `${figure(totals.public)} public; ${figure(all - totals.seen)} unseen`,
      {
        only: 'seen',
      },
    ),
    figureCard(
      'Locked',
      figure(locked),
      changed ? `and ${figure(changed)} changed since` : `by ${count(totals.observations, 'test')}`,
      { state: 'locked', only: 'functions' },
    ),
    figureCard(
      'Skipped',
      isRecorded ? figure(skipped) : null,
      !isRecorded ? 'needs a recording' : waiting ? `and ${figure(waiting)} waiting for generate` : 'with no test',
      { state: 'skipped,waiting', only: 'functions' },
    ),
    figureCard(
      'Coverage',
      hasSuite ? percent(totals.coverage) : null,
      hasSuite ? `of ${count(totals.statements, 'statement')}` : 'needs a suite',
      { only: 'uncovered', sort: 'uncovered' },
    ),
    figureCard(
      'Mutation score',
      totals.msi === null ? null : percent(totals.msi),
      totals.msi === null ? unscored : mutated,
      { view: 'files', sort: 'msi' },
    ),
    report.requests.length > 0 &&
      figureCard(
        'Requests locked',
        figure(report.requests.filter((it) => it.state === 'locked').length),
        `of ${figure(report.requests.length)}`,
        { view: 'requests', state: 'locked' },
      ),
    figureCard(
      'Losses',
      isRecorded ? figure(sum(losses, (it) => it.count)) : null,
      isRecorded ? 'while recording' : 'needs a recording',
    ),
  );
}

function gapsCard() {
  const gaps = report.gaps.filter((gap) => !['changed', 'unheld'].includes(gap.kind));
  const rows = gaps.map((gap) => h('div', 'row spread', h('p', '', gap.cause), command(gap.command)));
  return rows.length > 0 && h('section', { class: 'card marked waiting', 'aria-label': 'To do' }, rows);
}

function reasonsCard() {
  /** @type {Map<string, Skip[]>} */
  const groups = new Map();
  for (const {
    skipped: [first],
  } of report.functions) {
    if (first) groups.set(first.reason, [...(groups.get(first.reason) ?? []), first]);
  }
  const rows = [...groups.values()]
    .sort((one, other) => other.length - one.length)
    .map((group) => {
      const [{ reason, meaning, remedy }] = group;
      const link = h('a', { href: address({ view: 'list', reason }) }, `It ${meaning}.`);
      return [h('div', '', link, h('p', 'muted', sentence(remedy))), figure(group.length)];
    });
  return rows.length > 0 && card('Why some have no test', table(['Reason', 'Skipped'], rows));
}

function lossesCard() {
  const lines = report.losses.map((it) => h('p', '', sentence(it.cause), ' ', h('span', 'muted', sentence(it.remedy))));
  return card('Losses', lines.length ? lines : h('p', 'muted', 'Nothing was lost while recording.'));
}

function privacyCard() {
  const { enabled, calls, secrets } = report.redactions;
  const { sealed, observations } = report.totals;
  const rows = () => secrets.map((it) => [it.found, figure(Object.keys(it.functions).length), figure(it.calls)]);
  return card(
    'Privacy',
    h('p', '', `Sealed, so that only a key opens them: ${figure(sealed)} of ${count(observations, 'test')}.`),
    !enabled &&
      h('p', 'bad', 'Redaction was off in a recording: secrets are stored as they were, and may be in this report.'),
    calls > 0 && h('p', '', `In recordings of format 1, secrets were replaced in ${count(calls, 'call')}.`),
    secrets.length > 0 &&
      folded('small', count(secrets.length, 'secret'), () => table(['Given away by', 'Functions', 'Calls'], rows())),
  );
}

function unreadableCard() {
  const lines = report.plan.unreadable.map(([path, cause]) => h('p', '', h('code', '', path), `: ${cause}`));
  return lines.length > 0 && card('Files that are left out', lines);
}

/** @param {URLSearchParams} query */
function overview(query) {
  return [
    h('h1', 'unseen', 'Overview'),
    newsCard(),
    figures(),
    gapsCard(),
    mapCard(query.get('in') ?? ''),
    h('div', 'pair', curveCard(), planCard()),
    rulesCard(report.rules, false),
    reasonsCard(),
    report.sessions.length > 0 && h('div', 'pair', lossesCard(), privacyCard()),
    unreadableCard(),
  ];
}
