// Drawing again changes only what differs, so that a live page keeps the reader's selection, focus and half-made click.

/** What the reader has unfolded is theirs. */
const readersOwn = new Set(['open', 'data-all']);

/**
 * @param {Element} parent
 * @param {unknown} children  nodes and strings in nested lists, as el takes them
 */
function patchChildren(parent, children) {
  patchList(parent, [...el('div', '', children).childNodes]);
}

/**
 * @param {Element} parent
 * @param {ChildNode[]} fresh
 */
function patchList(parent, fresh) {
  const old = [...parent.childNodes];
  fresh.forEach((node, i) => (old[i] ? patchNode(old[i], node) : parent.append(node)));
  for (const node of old.slice(fresh.length)) node.remove();
}

/**
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function patchNode(old, fresh) {
  if (old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
  } else if (old instanceof Element && fresh instanceof Element) {
    patchAttributes(old, fresh);
    patchList(old, [...fresh.childNodes]);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !readersOwn.has(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (name !== 'style' && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) {
    // The page's policy refuses a style that is set as an attribute.
    if (old.style.cssText !== fresh.style.cssText) old.style.cssText = fresh.style.cssText;
    old.onclick = fresh.onclick;
    old.onpointerdown = fresh.onpointerdown;
  }
}

/**
 * Hides the items after the first few, until the button from showRest is pressed. Their container needs the class "some".
 * @param {HTMLElement[]} items
 * @param {number} shown
 */
function foldAfter(items, shown) {
  for (const item of items.slice(shown)) item.classList.add('rest');
  return items;
}

/**
 * @param {number} count
 * @param {string} [text]
 */
function showRest(count, text = `Show ${count} more`) {
  const unfold = (/** @type {Event} */ event) => targetOf(event).closest('.some')?.setAttribute('data-all', '');
  return count > 0 && withProperties(button(text, unfold), {className: 'more'});
}

/** @param {Event} event */
const targetOf = event => /** @type {HTMLElement} */ (event.currentTarget);

/** @param {string} id */
const part = id => /** @type {HTMLElement} */ (document.getElementById(id));
