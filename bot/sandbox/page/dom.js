// Every node is made here. Strings become text nodes, so nothing in a message is ever read as HTML.
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const byId = (id) => document.getElementById(id);

const drawnFrom = new WeakMap();

// Makes `parent` show `items`. An unchanged item keeps its node, and so its focus and selection.
// In a changed one, focus returns to the control with the same `name`.
export function sync(parent, items, draw) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const old = new Map([...parent.children].map((node) => [drawnFrom.get(node), node]));
  const nodes = items.map((item) => {
    const source = JSON.stringify(item);
    const node = old.get(source) ?? draw(item);
    old.delete(source);
    drawnFrom.set(node, source);
    return node;
  });
  old.forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  if (focused?.name && focused !== document.activeElement) {
    const twin = focused.isConnected ? focused : [...parent.querySelectorAll("[name]")].find((node) => node.name === focused.name);
    twin?.focus({ preventScroll: true });
    if (focused.selectionStart != null && twin?.selectionStart != null) twin.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  }
}
