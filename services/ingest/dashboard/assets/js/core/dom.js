// Describes elements, and changes the document to match. Elements are kept, and with them focus, selection and scroll.

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, {key: string, props: Props}>} */
const drawn = new WeakMap();

/**
 * @param {string} tag A name, with any classes: `p.quiet.small`.
 * @param {Props} props
 * @param {Child[]} children Strings only ever become text nodes.
 * @returns {View}
 */
export function h(tag, props = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return { tag: name, props: { ...props, class: all || null }, children };
}

/** @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  const wanted = new Map(keyed(children, ""));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key ?? "";
    if (wanted.has(key)) kept.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? create(parent, child);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof child !== "string") update(node, child);
    else if (node.data !== child) node.data = child;
    drawn.set(node, { key, props: typeof child === "string" ? {} : child.props });
  }
}

/**
 * A child is known by its `key`, or else by its place, which absent siblings do not shift.
 * @param {Child[]} children @param {string} path
 * @returns {[string, View | string][]}
 */
function keyed(children, path) {
  return children.flatMap(
    /** @returns {[string, View | string][]} */ (child, place) => {
      if (Array.isArray(child)) return keyed(child, `${path}${place}/`);
      if (!child) return [];
      if (typeof child === "string") return [[path + place, inert(child)]];
      return [[`${path}${child.props.key ?? place} ${child.tag}`, child]];
    },
  );
}

/** Spells out the marks that would turn the text after them around. @param {string} text */
export const inert = (text) =>
  text.replaceAll(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

/** @param {Element} parent @param {View | string} child */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode(child);
  const isSvg = child.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/** @param {HTMLElement} element @param {View} view */
function update(element, { props, children }) {
  const old = drawn.get(element)?.props ?? {};
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name] ?? null;
    if (name === "key" || value === (old[name] ?? null)) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value ?? ""));
    else if (value === null || value === false) element.removeAttribute(name);
    else if (name !== "value" || element.tagName === "OPTION") element.setAttribute(name, String(value));
  }
  patch(element, children);
  // After the children, as a select needs its options first.
  if ("value" in props && Reflect.get(element, "value") !== props.value) Reflect.set(element, "value", props.value);
}

/** @type {() => Child[]} */
let describe = () => [];

/** @param {() => Child[]} app */
export function mount(app) {
  describe = app;
  redraw();
}

export function redraw() {
  const focused = document.activeElement;
  patch(/** @type {Element} */ (document.getElementById("app")), describe());
  if (focused && !focused.isConnected && document.activeElement === document.body) focus("main");
}

/** @param {string} id */
export function focus(id) {
  document.getElementById(id)?.focus({ preventScroll: id === "main" });
}

/** @param {string} id */
export const reveal = (id) => document.getElementById(id)?.scrollIntoView({ block: "nearest" });
