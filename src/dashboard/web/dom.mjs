// Builds and updates elements. Text only ever becomes text nodes: nothing here parses markup.

const handlers = ['onclick', 'onchange', 'oninput', 'onsubmit', 'onkeydown', 'onblur', 'onpointermove', 'onpointerleave'];

function fill(element, classes, [first, ...rest]) {
  const hasProperties = first?.constructor === Object;
  for (const [name, value] of Object.entries(hasProperties ? first : {})) {
    if (name === 'style') {
      Object.entries(value).forEach(([property, setting]) => element.style.setProperty(property, setting));
    } else if (name.startsWith('on') || name === 'key') {
      element[name] = value;
    } else if (value !== undefined && value !== null && value !== false) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  element.classList.add(...classes);
  const children = (hasProperties ? rest : [first, ...rest]).flat(Infinity);
  children.filter((child) => child || child === 0).forEach((child) => element.append(child));
  return element;
}

/** h('a.button.small', { href }, 'text', [more]). The attributes are optional; false and null children are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElement(tag), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, content);
}

function updateElement(old, fresh) {
  // What is being typed outlives a refresh, unless the page itself has changed the field.
  if (old.getAttribute('value') !== fresh.getAttribute('value')) old.value = fresh.value;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === 'style') {
      old.style.cssText = fresh.style.cssText;
    } else if (!fresh.hasAttribute(name)) {
      old.removeAttribute(name);
    } else if (old.getAttribute(name) !== fresh.getAttribute(name)) {
      old.setAttribute(name, fresh.getAttribute(name));
    }
  }
  if (old.type === 'checkbox') old.checked = fresh.checked;
  handlers.forEach((name) => (old[name] = fresh[name]));
  updateChildren(old, [...fresh.childNodes]);
}

function updateChildren(parent, children) {
  const keys = new Set(children.map((child) => child.key));
  const keyed = new Map();
  for (const old of [...parent.childNodes].filter((child) => child.key !== undefined)) {
    if (keys.has(old.key)) keyed.set(old.key, old);
    else old.remove();
  }
  let here = parent.firstChild;
  for (const fresh of children) {
    const old = fresh.key === undefined ? here : keyed.get(fresh.key);
    const fits = old?.nodeName === fresh.nodeName && old.key === fresh.key;
    keyed.delete(fresh.key);
    if (fits && old === here) here = here.nextSibling;
    else parent.insertBefore(fits ? old : fresh, here);
    if (fits && fresh instanceof Element) updateElement(old, fresh);
    else if (fits && old.data !== fresh.data) old.data = fresh.data;
  }
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

/**
 * Makes `parent` hold `content` by changing only what differs, so that focus, selection and scrolling survive a
 * refresh. An element with a `key` is only ever reused for the same key.
 */
export function show(parent, ...content) {
  updateChildren(parent, [...h('div', content).childNodes]);
}
