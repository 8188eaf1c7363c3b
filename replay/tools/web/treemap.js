// The map of the code: folders, files and functions as rectangles whose areas are their statements.

/**
 * @typedef {{name: string, path: string, weight: number, shares: Record<State, number>, children: Map<unknown, Area>,
 *   fn?: Fn}} Area
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

/** In pixels: a group's heading, and the least room for a group's content or for a label. */
const MAP = { heading: 19, groupWidth: 64, groupHeight: 48, areaPerChild: 260, labelWidth: 44, labelHeight: 18 };

/** @type {(name: string, path: string) => Area} */
const newArea = (name, path) => ({
  name,
  path,
  weight: 0,
  shares: { locked: 0, indirect: 0, waiting: 0, skipped: 0, changed: 0, unreached: 0 },
  children: new Map(),
});

/** @param {string} path A folder or a file. Empty for the project. */
function areaAt(path) {
  const top = newArea('', path);
  const depth = path ? path.split('/').length : 0;
  for (const fn of report.functions.filter((it) => it.file !== null && liesIn(it, path))) {
    const chain = [top];
    for (const name of (fn.file ?? '').split('/').slice(depth)) {
      const parent = chain[chain.length - 1];
      const area = parent.children.get(name) ?? newArea(name, parent.path ? `${parent.path}/${name}` : name);
      parent.children.set(name, area);
      chain.push(area);
    }
    const leaf = { ...newArea(fn.name.split(/::|\\|\//).pop() ?? '', fn.name), fn };
    chain[chain.length - 1].children.set(fn, leaf);
    const weight = Math.max(fn.statements, 1);
    const missed = fn.state === 'locked' || fn.state === 'indirect' ? fn.missed : 0;
    for (const area of [...chain, leaf]) {
      area.weight += weight;
      area.shares[fn.state] += weight - missed;
      area.shares.unreached += missed;
    }
  }
  return top;
}

/**
 * Passes over folders that hold one thing.
 * @param {Area} area
 * @returns {Area}
 */
function collapsed(area) {
  const [only] = area.children.values();
  if (area.children.size !== 1 || only.fn) return area;
  return collapsed({ ...only, name: area.name ? `${area.name}/${only.name}` : only.name });
}

/**
 * Lays strips along the shorter side, each for as long as its rectangles grow squarer.
 * @param {Area} parent
 * @param {Box} box
 */
function squarify(parent, { x, y, width, height }) {
  const areas = [...parent.children.values()].sort((one, other) => other.weight - one.weight);
  const scale = (width * height) / parent.weight;
  /** @type {[Area, Box][]} */
  const placed = [];
  for (let start = 0, end = 0; start < areas.length; start = end) {
    const side = Math.min(width, height);
    let [weight, worst] = [0, Infinity];
    for (; end < areas.length; end++) {
      const squared = (((weight + areas[end].weight) * scale) / side) ** 2;
      const ratio = Math.max((areas[start].weight * scale) / squared, squared / (areas[end].weight * scale));
      if (ratio > worst) break;
      [weight, worst] = [weight + areas[end].weight, ratio];
    }
    const [thickness, isColumn] = [(weight * scale) / side, width >= height];
    let along = 0;
    for (const area of areas.slice(start, end)) {
      const length = (side * area.weight) / weight;
      const column = { x, y: y + along, width: thickness, height: length };
      placed.push([area, isColumn ? column : { x: x + along, y, width: length, height: thickness }]);
      along += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return placed;
}

/** @param {Area} area */
function bands(area) {
  let reached = 0;
  const stops = STATE_KEYS.filter((state) => area.shares[state]).map((state) => {
    const from = reached;
    reached += (100 * area.shares[state]) / area.weight;
    return `var(--${state}) ${from}% ${reached}%`;
  });
  return `linear-gradient(to top, ${stops.join(', ')})`;
}

/** @param {Area} area */
function areaInWords(area) {
  if (area.fn) return `${area.path}: ${STATES[area.fn.state].toLowerCase()}, ${coveredShare(area.fn)}`;
  const states = STATE_KEYS.filter((state) => area.shares[state]);
  const parts = states.map((it) => `${Math.round((100 * area.shares[it]) / area.weight)}% ${STATES[it].toLowerCase()}`);
  return `${area.path}: ${parts.join(', ')}`;
}

/**
 * Groups are opened as far as there is room. The Tab key stops only at the outermost.
 * @param {Area} parent
 * @param {Box} room
 * @param {boolean} isOutermost
 * @returns {HTMLElement[]}
 */
function tiles(parent, room, isOutermost) {
  return squarify(parent, room).flatMap(([child, { x, y, width, height }]) => {
    const area = collapsed(child);
    const inner = { x: x + 2, y: y + MAP.heading, width: width - 4, height: height - MAP.heading - 2 };
    const isGroup =
      !area.fn &&
      width >= MAP.groupWidth &&
      height >= MAP.groupHeight &&
      inner.width * inner.height >= MAP.areaPerChild * Math.min(area.children.size, 40);
    const hasLabel = width >= MAP.labelWidth && height >= MAP.labelHeight;
    const attributes = {
      class: ['tile', area.fn?.state, isGroup && 'group', !hasLabel && 'bare'].filter(Boolean).join(' '),
      href: area.fn ? addressOf(area.fn) : address({ in: area.path }),
      title: areaInWords(area),
      tabindex: !isOutermost && -1,
    };
    const box = { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
    const tile = styled(h('a', attributes, hasLabel && [area.fn && conflictsOf(area.fn) > 0 && '✗ ', area.name]), box);
    if (isGroup) return [tile, ...tiles(area, inner, false)];
    return [styled(tile, { backgroundImage: bands(area) })];
  });
}

/** @param {string} path */
function trail(path) {
  const parts = path ? path.split('/') : [];
  const links = parts.map((name, at) => h('a', { href: address({ in: parts.slice(0, at + 1).join('/') }) }, name));
  return h(
    'nav',
    { 'aria-label': 'Folders' },
    h('a', { href: '#' }, report.project),
    links.flatMap((it) => [' / ', it]),
  );
}

/** @param {string} path */
function mapCard(path) {
  const area = collapsed(areaAt(path));
  const map = h('div', { class: 'map', id: 'map', tabindex: -1 });
  new ResizeObserver(() => {
    const room = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
    if (room.width > 0) map.replaceChildren(...tiles(area, room, true));
  }).observe(map);
  const inside = report.functions.filter((fn) => fn.kind === 'function' && liesIn(fn, path));
  const legend = STATE_KEYS.filter((state) => area.shares[state] || inside.some((fn) => fn.state === state)).map(
    (state) => {
      const number = inside.filter((fn) => fn.state === state).length;
      const href = address({ view: 'list', state, in: path, only: number ? 'functions' : '' });
      return h('a', { href }, stateLabel(state), number > 0 && h('span', 'muted', ` ${figure(number)}`));
    },
  );
  return h(
    'section',
    { class: 'card', 'aria-label': 'Map of the code' },
    h(
      'div',
      'row spread',
      h('div', 'row', h('h2', '', 'Map of the code'), trail(path)),
      h('div', 'row legend small', legend),
    ),
    area.weight ? map : h('p', 'muted', 'No traced file here holds any code.'),
    h(
      'p',
      'muted small',
      'Areas are statements, and a locked function is grey as far as no test runs it. ',
      report.rules.length > 0 && '✗ breaks a rule. ',
      'Choose a folder or a file to zoom in, or ',
      h('a', { href: address({ view: 'list', in: path }) }, 'list these functions'),
      '.',
    ),
  );
}
