// Builds elements and words. Every string becomes a text node or an attribute, and never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/** Control characters, and those that turn the direction of text. */
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** @param {string} text */
function visible(text) {
  return text.replace(UNSEEN, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, visible(String(value)));
  }
  for (const child of children.flat()) {
    if (child) element.append(typeof child === 'string' ? visible(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes A string is the class.
 * @param {(Child | Child[])[]} children
 */
function h(tag, attributes, ...children) {
  const named = typeof attributes === 'string' ? { class: attributes || false } : attributes;
  return filled(document.createElement(tag), named, children);
}

/**
 * The policy forbids the style attribute, but not its properties.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Partial<CSSStyleDeclaration>} style
 */
function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

const NUMBERS = new Intl.NumberFormat('en');

/** @param {number} number */
function figure(number) {
  return NUMBERS.format(number);
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? '' : 's'}`;

/** @type {(share: number) => string} The share is rounded already, as the command line rounds it. */
const percent = (share) => `${share.toFixed(1)}%`;

/** @type {(words?: string) => HTMLElement} In place of a figure, where it must not pass for zero. */
const unmeasured = (words = 'not measured') => h('i', 'unmeasured', words);

/** @type {(text: string) => string} */
const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} of
 */
function sum(items, of) {
  return items.reduce((total, item) => total + of(item), 0);
}

/** @type {(title: string, ...children: (Child | Child[])[]) => HTMLElement} */
const card = (title, ...children) =>
  h('section', { class: 'card', 'aria-label': title }, h('h2', '', title), ...children);

/** @type {(text: string) => HTMLElement} */
const command = (text) => h('code', 'command', text);

/**
 * @param {number | null} share In percent, as is the target. Null if it is not measured.
 * @param {number} [target]
 */
function meter(share, target) {
  const mark = target ? styled(h('i', ''), { left: `${target}%` }) : null;
  const bar = share !== null && styled(h('span', ''), { width: `${share}%` });
  return h('span', { class: bar ? 'meter' : 'meter blank', 'aria-hidden': 'true' }, bar, mark);
}

/** @param {[string, Child | Child[]][]} pairs Those without a value are left out. */
function terms(pairs) {
  return h(
    'dl',
    'terms',
    pairs.flatMap(([name, value]) => (value ? [h('dt', '', name), h('dd', '', value)] : [])),
  );
}

/**
 * @param {string[]} heads All columns but the first hold numbers.
 * @param {Child[][]} rows
 */
function table(heads, rows) {
  /** @type {(tag: 'th' | 'td', cells: Child[]) => HTMLElement} */
  const row = (tag, cells) =>
    h(
      'tr',
      '',
      cells.map((cell, at) => h(tag, at ? 'number' : '', cell)),
    );
  return h(
    'table',
    'small',
    h('thead', '', row('th', heads)),
    h(
      'tbody',
      '',
      rows.map((cells) => row('td', cells)),
    ),
  );
}

/**
 * A disclosure whose content is built when it is first opened.
 * @param {string} className
 * @param {Child | Child[]} label
 * @param {() => Node} content
 */
function folded(className, label, content) {
  const details = h('details', className, h('summary', '', label));
  details.addEventListener('toggle', () => details.append(content()), { once: true });
  return details;
}

/** @param {Element} details Its content is there at once, where a click's comes a moment later. */
function unfold(details) {
  details.setAttribute('open', '');
  details.dispatchEvent(new Event('toggle'));
}

/** @type {(items: Child[], separator?: string) => Child[]} */
const joined = (items, separator = ', ') => items.flatMap((it, at) => (at ? [separator, it] : [it]));
