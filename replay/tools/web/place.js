// The reader's place in a view: how far it is scrolled and extended, what is open, and what has the focus.

/** @typedef {{top: number, pages: number[], open: number[], focus: number}} Place */

/** @type {(selector: string) => HTMLElement[]} */
const inMain = (selector) => /** @type {HTMLElement[]} */ ([...byId('main').querySelectorAll(selector)]);

/** @returns {Place} */
function currentPlace() {
  return {
    top: scrollY,
    pages: inMain('.more').map((button) => Number(button.dataset.pages)),
    open: inMain('details').flatMap((it, at) => (it.hasAttribute('open') ? [at] : [])),
    focus: inMain('a:not(.tile)').findIndex((it) => it === document.activeElement),
  };
}

/** @param {Place} place In the view that has just been drawn anew. */
function restore({ top, pages, open, focus }) {
  inMain('.more').forEach((button, at) => {
    for (let page = 1; page < pages[at]; page++) button.click();
  });
  inMain('details').forEach((it, at) => (open.includes(at) ? unfold(it) : it.removeAttribute('open')));
  (inMain('a:not(.tile)')[focus] ?? byId('main')).focus({ preventScroll: true });
  scrollTo(0, top);
}
