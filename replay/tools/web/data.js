// What asis wrote into the page (see docs/report.md), and the addresses of the views.

/**
 * @typedef {'locked' | 'indirect' | 'waiting' | 'skipped' | 'changed' | 'unreached'} State
 * @typedef {{statements: number, covered: number, coverage: number, msi: number | null}} Measures
 * @typedef {{reason: string, count: number, meaning: string, detail: string, remedy: string}} Skip
 * @typedef {{name: string, kind: 'function' | 'request' | 'script', state: State, file: string | null,
 *   line: number | null, last_line: number | null, public: boolean | null, calls: number, tests: number,
 *   statements: number, covered: number, missed: number, survivors: number, skipped: Skip[]}} Fn
 * @typedef {Measures & {path: string, mutation: 'unmeasured' | 'current' | 'code-changed' | 'tests-changed',
 *   mutants: number | null, survivors: number | null}} CodeFile
 * @typedef {{id: string, title: string, script: string, state: State, outcome: string}} WholeRequest
 * @typedef {'visible' | 'unknown' | 'internal'} Visibility
 * @typedef {{function: string, id: string, call: string, kind: string, visibility: Visibility}} Change
 * @typedef {Measures & {stage: 'churn' | 'critical' | 'periphery' | 'hotspots', coverage_target: number,
 *   msi_target: number, done: boolean,
 *   files: (Measures & {path: string, commits: number, complexity: number})[]}} Stage
 * @typedef {{call: string, this: string | null, currently: string, intended: string, intended_value: string | null,
 *   locked_by: string | null, today: boolean | null, found_in: 'observation' | 'example' | 'boundary'}} Conflict
 * @typedef {{name: string, source: string, function: string, file: string, line: number, calls: number,
 *   conflicts: Conflict[], unchecked: {call: string, cause: string}[]}} Rule
 * @typedef {{started_at: number, growth: [number, number][]}} Session
 *
 * @typedef {object} Summary
 * @property {string} project
 * @property {string} made_at
 * @property {string} suite
 * @property {string} flags
 * @property {number | null} days
 * @property {{kind: string, cause: string, command: string}[]} gaps
 * @property {Session[]} sessions
 * @property {{count: number, cause: string, remedy: string}[]} losses
 * @property {{enabled: boolean, calls: number,
 *   secrets: {found: string, calls: number, functions: Record<string, number>}[]}} redactions
 * @property {Rule[]} rules
 * @property {Measures & {seen: number, public: number, states: Record<State, number>, observations: number,
 *   sealed: number, mutated_files: number, outdated_files: number, mutants: number, survivors: number}} totals
 * @property {{stages: Stage[], unreadable: [string, string][],
 *   next: {file: string, action: 'record' | 'generate' | 'mutate' | 'amplify'} | null}} plan
 * @property {CodeFile[]} files
 * @property {Fn[]} functions
 * @property {WholeRequest[]} requests
 * @property {Change[]} changes
 *
 * @typedef {{id: string, line: number, operator: string, diff: string}} Survivor
 * @typedef {{text: string, is_cut: boolean, marks: string, survivors: Survivor[]}} Excerpt
 * @typedef {{path: string, before: string, after: string}} Difference
 * @typedef {{message: string, differences: Difference[]}} Failure
 * @typedef {{id: string, call: string, outcome: string, is_derived: boolean, is_sealed: boolean,
 *   within: string | null, outer_function: string | null,
 *   fields: [string, string, boolean][], steps: [string, string][], step_count: number,
 *   failure: Failure | null, lines: number[]}} Observation
 * @typedef {{file: string, line: number} | null} Spot
 * @typedef {{meaning: string, detail: string, remedy: string, at: Spot, after: Spot, php: string[],
 *   before: {kind: string, detail: string, at: Spot}[]}} Unheld
 * @typedef {{observation: Observation | null, unheld: Unheld | null, runs: number[], inner: number[]}} RequestDetail
 * @typedef {{source: Excerpt | null, fixture: string | null, observations: Observation[]}} Detail
 */

/** @type {Summary} */
const report = JSON.parse(byId('summary').textContent ?? '');

/** @type {Record<State, string>} */
const STATES = {
  locked: 'Locked',
  indirect: 'Run by callers',
  waiting: 'Recorded',
  skipped: 'Skipped',
  changed: 'Changed',
  unreached: 'Never reached',
};
const STATE_KEYS = /** @type {State[]} */ (Object.keys(STATES));

/** A line names this many of the things that it counts. */
const NAMED = 3;

const positions = new Map(report.functions.map((fn, index) => [fn, index]));

/** Each function by the name in its address. Several files may declare one name. */
const byAddress = /** @type {Map<string, Fn>} */ (new Map());
for (const fn of report.functions) byAddress.set(byAddress.has(fn.name) ? placedName(fn) : fn.name, fn);

/** @param {Fn} fn */
function placedName(fn) {
  return `${fn.name} ${fn.file}:${fn.line}`;
}

/** @type {(fn: Fn) => string} */
const detailText = (fn) => byId(`detail-${positions.get(fn)}`).textContent ?? '';

/** @type {(fn: Fn) => Detail} */
const detailOf = (fn) => JSON.parse(detailText(fn));

/** @type {(request: WholeRequest) => RequestDetail} */
const requestDetail = (request) => JSON.parse(byId(`request-${report.requests.indexOf(request)}`).textContent ?? '');

const requestsById = new Map(report.requests.map((it) => [it.id, it]));
const changesById = new Map(report.changes.map((it) => [it.id, it]));
const filesByPath = new Map(report.files.map((it) => [it.path, it]));
const lockedByName = new Map(report.functions.filter((fn) => fn.tests > 0).map((fn) => [fn.name, fn]));

/**
 * The most pressing first.
 * @type {Record<Visibility, string>}
 */
const VISIBILITIES = { visible: 'Visible change', unknown: 'No outer test', internal: 'Internal change' };
const VISIBILITY_KEYS = /** @type {Visibility[]} */ (Object.keys(VISIBILITIES));

/** The most pressing of each function's changes, by its name. */
const visibilities = /** @type {Map<string, Visibility>} */ (new Map());
for (const kind of [...VISIBILITY_KEYS].reverse()) {
  for (const change of report.changes) if (change.visibility === kind) visibilities.set(change.function, kind);
}

/** @type {(fn: Fn) => Visibility | undefined} */
const visibilityOf = (fn) => (fn.kind === 'function' && fn.state === 'changed' ? visibilities.get(fn.name) : undefined);

/** @type {(kind: Visibility) => HTMLElement} */
const visibilityTag = (kind) => h('span', `tag ${kind}`, VISIBILITIES[kind]);

/** @type {(rule: Rule, fn: Fn) => boolean} */
const isAbout = (rule, fn) => rule.function.toLowerCase() === fn.name.toLowerCase();

/** @type {(fn: Fn) => Rule[]} */
const rulesOf = (fn) => report.rules.filter((rule) => isAbout(rule, fn));

/** @type {(fn: Fn) => number} */
const conflictsOf = (fn) => sum(rulesOf(fn), (rule) => rule.conflicts.length);

/** @type {(fn: Fn, path: string) => boolean} */
const liesIn = (fn, path) => !path || `${fn.file}/`.startsWith(`${path}/`);

/** @type {(fn: Fn) => string} */
const coveredShare = (fn) => `${figure(fn.covered)} of ${count(fn.statements, 'statement')} covered`;

/** @type {(state: State, words?: string) => HTMLElement} */
const stateLabel = (state, words = STATES[state]) => h('span', `state ${state}`, words);

/** @param {Record<string, string>} parameters Empty ones are left out. */
function address(parameters) {
  return `#${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
}

/**
 * @param {Fn} fn
 * @param {{line?: string, id?: string}} [spot] A line, mutant or observation to point at.
 */
function addressOf(fn, spot) {
  return address({ view: 'function', name: byAddress.get(fn.name) === fn ? fn.name : placedName(fn), ...spot });
}

/** @type {(name: string) => HTMLElement} It wraps between its parts. */
const nameCode = (name) =>
  h(
    'code',
    '',
    name.split(/(?<=[\\/])|(?=::)/).flatMap((part) => [part, h('wbr', '')]),
  );

/** @type {(fn: Fn, spot?: {line?: string, id?: string}) => HTMLElement} */
const functionLink = (fn, spot) => h('a', { href: addressOf(fn, spot) }, nameCode(fn.name));

/** @type {(request: WholeRequest) => HTMLElement} */
const requestLink = ({ id, title }) => h('a', { href: address({ view: 'request', id }) }, h('code', '', title));

/** @param {HTMLElement[]} links Those that a line has room for, of which no two read the same. */
function firstFew(links) {
  const texts = links.map((it) => it.textContent);
  return [...new Set(texts)].slice(0, NAMED).map((text) => links[texts.indexOf(text)]);
}

/** @type {(fn: Fn, line: number) => boolean} */
const spans = (fn, line) => fn.line !== null && fn.line <= line && line <= (fn.last_line ?? 0);

/** @type {(path: string) => HTMLElement} */
const fileLink = (path) => h('a', { href: address({ view: 'list', in: path }) }, path);

/** @type {(word: string) => string} */
const shellWord = (word) => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {string[]} words The arguments of a command that uses the suite. */
function asis(...words) {
  return command(`asis ${words.map(shellWord).join(' ')}${report.flags}`);
}
