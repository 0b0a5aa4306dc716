export type Child = Node | string | false | null | undefined | readonly Child[];
type Attributes = Readonly<Record<string, string | number | boolean | undefined>>;

/** A string always becomes a text node: nothing in the console parses markup. */
function nodesOf(child: Child): Node[] {
  if (!child) return [];
  if (typeof child === 'string') return [document.createTextNode(child)];
  return child instanceof Node ? [child] : child.flatMap(nodesOf);
}

function built<E extends Element>(element: E, attributes: Attributes, children: Child): E {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : String(value));
  return fill(element, children);
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return built(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return built(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...nodesOf(children));
  return element;
}

/** Like `fill`, but changes only what differs, so that focus and selection outlast a refresh. */
export function patch(element: Element, ...children: Child[]): void {
  const wanted = nodesOf(children);
  wanted.forEach((next, at) => {
    const old = element.childNodes[at];
    if (!old) element.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old instanceof Element && next instanceof Element) patchElement(old, next);
    else if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  });
  while (element.childNodes.length > wanted.length) element.lastChild?.remove();
}

function patchElement(old: Element, next: Element): void {
  for (const name of old.getAttributeNames())
    if (!next.hasAttribute(name) && name !== 'aria-busy') old.removeAttribute(name);
  for (const { name, value } of next.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old instanceof HTMLElement && next instanceof HTMLElement) old.onclick = next.onclick;
  patch(old, [...next.childNodes]);
}
