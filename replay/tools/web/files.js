// The list of files, which can be ranked by coverage and by mutation score.

/** @type {(share: number) => Child[]} */
const shareCell = (share) => [percent(share), meter(share)];

/** @param {CodeFile} file */
function scoreCell({ msi, mutants, mutation }) {
  if (mutation !== 'current') return unmeasured(mutation === 'unmeasured' ? undefined : 'outdated');
  return mutants && msi !== null ? shareCell(msi) : unmeasured('no mutants');
}

/** @type {Column<CodeFile>[]} */
const FILE_COLUMNS = [
  { name: 'File', cell: (it) => fileLink(it.path) },
  { key: 'statements', name: 'Statements', rank: (it) => it.statements, cell: (it) => figure(it.statements) },
  {
    key: 'coverage',
    name: 'Coverage',
    rises: true,
    rank: (it) => -it.coverage,
    cell: (it) => (report.totals.observations ? shareCell(it.coverage) : unmeasured()),
  },
  {
    key: 'survivors',
    name: 'Survivors',
    rank: (it) => it.survivors,
    cell: (it) => it.survivors !== null && figure(it.survivors),
  },
  {
    key: 'msi',
    name: 'Mutation score',
    rises: true,
    rank: (it) => (it.mutants && it.msi !== null ? -it.msi : null),
    cell: scoreCell,
  },
];

/** @param {URLSearchParams} query */
function filesPage(query) {
  const files = report.files.filter((it) => it.statements > 0);
  const lacking = files.filter((it) => it.mutation !== 'current').length;
  const remark = `No current mutation score for ${count(lacking, 'file')}. Measure it with `;
  return [
    listHeading('Files', files.length, files.length),
    lacking > 0 && report.totals.observations > 0 && h('p', 'muted', remark, asis('mutate')),
    h('section', 'card', files.length ? listing(query, FILE_COLUMNS, files) : h('p', 'muted', 'No file holds code.')),
  ];
}
