// What asis wrote into the page (see docs/report.md), and the addresses of the views.

/**
 * @typedef {'locked' | 'indirect' | 'waiting' | 'skipped' | 'changed' | 'unreached'} State
 * @typedef {{statements: number, covered: number, coverage: number, msi: number | null}} Measures
 * @typedef {{reason: string, count: number, meaning: string, detail: string, remedy: string}} Skip
 * @typedef {{name: string, kind: 'function' | 'request' | 'script', state: State, file: string | null,
 *   line: number | null, public: boolean | null, calls: number, tests: number, statements: number, covered: number,
 *   survivors: number, skipped: Skip[]}} Fn
 * @typedef {Measures & {path: string, mutation: 'unmeasured' | 'current' | 'code-changed' | 'tests-changed'}} CodeFile
 * @typedef {Measures & {stage: 'churn' | 'critical' | 'periphery' | 'hotspots', coverage_target: number,
 *   msi_target: number, done: boolean,
 *   files: (Measures & {path: string, commits: number, complexity: number})[]}} Stage
 * @typedef {{call: string, this: string | null, currently: string, intended: string, locked_by: string | null,
 *   today: boolean | null, found_in: 'observation' | 'example' | 'boundary'}} Conflict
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
 *
 * @typedef {{id: string, line: number, operator: string, diff: string}} Survivor
 * @typedef {{text: string, is_cut: boolean, marks: string, survivors: Survivor[]}} Excerpt
 * @typedef {{id: string, call: string, outcome: string, is_derived: boolean, fields: [string, string, boolean][],
 *   failure: string[], lines: number[]}} Observation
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

const positions = new Map(report.functions.map((fn, index) => [fn, index]));

/** Each function by the name in its address. Several files may declare one name. */
const byAddress = /** @type {Map<string, Fn>} */ (new Map());
for (const fn of report.functions) byAddress.set(byAddress.has(fn.name) ? placedName(fn) : fn.name, fn);

/** @param {Fn} fn */
function placedName(fn) {
  return `${fn.name} ${fn.file}:${fn.line}`;
}

/** @type {(fn: Fn) => Detail} */
const detailOf = (fn) => JSON.parse(byId(`detail-${positions.get(fn)}`).textContent ?? '');

/** @type {(fn: Fn) => Rule[]} */
const rulesOf = (fn) => report.rules.filter((rule) => rule.function.toLowerCase() === fn.name.toLowerCase());

/** @type {(fn: Fn) => number} */
const conflictsOf = (fn) => sum(rulesOf(fn), (rule) => rule.conflicts.length);

/** @type {(fn: Fn, path: string) => boolean} */
const liesIn = (fn, path) => !path || `${fn.file}/`.startsWith(`${path}/`);

/** @type {(fn: Fn) => string} */
const coveredShare = (fn) => `${figure(fn.covered)} of ${count(fn.statements, 'statement')} covered`;

/** @type {(state: State) => HTMLElement} */
const stateLabel = (state) => h('span', `state ${state}`, STATES[state]);

/** @param {Record<string, string>} parameters Empty ones are left out. */
function address(parameters) {
  return `#${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
}

/** @param {Fn} fn */
function addressOf(fn) {
  return address({ view: 'function', name: byAddress.get(fn.name) === fn ? fn.name : placedName(fn) });
}

/** @type {(path: string) => HTMLElement} */
const fileLink = (path) => h('a', { href: address({ view: 'list', in: path }) }, path);

/** @type {(word: string) => string} */
const shellWord = (word) => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {string[]} words The arguments of a command that uses the suite. */
function asis(...words) {
  return command(`asis ${words.map(shellWord).join(' ')}${report.flags}`);
}
