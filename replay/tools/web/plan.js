// The four stages of `asis plan`.

/** @param {Stage} stage Its title, and what to say if it has no files. */
function stageWords(stage) {
  const churn =
    report.days === null
      ? ['Most changed', 'This is no git repository.']
      : [`Most changed in ${count(report.days, 'day')}`, 'No file has changed twice.'];
  return {
    churn,
    critical: ['Critical paths', 'Name them with “critical” under [plan] in asis.toml.'],
    periphery: ['Easy periphery', 'No such file is left.'],
    hotspots: ['Feared hotspots', 'No such file is left.'],
  }[stage.stage];
}

/** @type {(name: string, share: number | null, target: number) => HTMLElement} */
const progress = (name, share, target) =>
  h(
    'div',
    'small',
    `${name} `,
    share === null ? unmeasured() : percent(share),
    meter(share, target),
    h('span', 'muted', `target ${target}%`),
  );

/** @type {(stage: Stage, index: number) => HTMLElement} */
const stageRow = (stage, index) => {
  const [title, whenEmpty] = stageWords(stage);
  const heading = h('h3', '', `${index + 1}. ${title}`);
  if (!stage.files.length)
    return h('div', 'stage', h('div', 'row spread', heading, h('span', 'muted small', whenEmpty)));
  const rows = () =>
    stage.files.map((it) => [
      fileLink(it.path),
      percent(it.coverage),
      it.msi === null ? unmeasured() : percent(it.msi),
      figure(it.commits),
      figure(it.complexity),
    ]);
  return h(
    'div',
    'stage',
    h(
      'div',
      'row spread',
      heading,
      h('span', `small ${stage.done ? 'good' : 'muted'}`, stage.done ? '✓ Done' : 'Open'),
    ),
    h(
      'div',
      'pair',
      progress('Coverage', stage.coverage, stage.coverage_target),
      progress('Mutation score', stage.msi, stage.msi_target),
    ),
    folded('small', count(stage.files.length, 'file'), () =>
      table(['File', 'Cover', 'MSI', 'Commits', 'Complexity'], rows()),
    ),
  );
};

function nextStep() {
  if (!report.plan.next) return ['Every stage meets its targets.'];
  const { file, action } = report.plan.next;
  return {
    record: ['Next: record traffic that reaches more of ', fileLink(file)],
    generate: ['Next: ', asis('generate'), ' to lock what was recorded of ', fileLink(file)],
    mutate: ['Next: ', asis('mutate', file)],
    amplify: ['Next: ', asis('amplify', file)],
  }[action];
}

function planCard() {
  return card('What to lock next', h('p', '', nextStep()), report.plan.stages.map(stageRow));
}
