// What the page shows, through shadow roots, as Markdown.

const UNREAD = "script, style, template, noscript, svg, select, head";
const CONTROLS = 'button, [role="button"], time';
const RUNS_CODE = "script, iframe, object, embed";
const LOADS = ["src", "srcset", "poster", "data", "background"];
const LEFT_FOR_SCREEN_READERS = 900;
const LONGEST_TEXT = 1 << 20;

const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;

function ancestry(element) {
  const line = [];
  for (; element; element = parentOf(element)) line.push(element);
  return line;
}

const holds = (outer, inner) => ancestry(inner).includes(outer);
const isWithin = (element, selector) => ancestry(element).some((each) => each.matches(selector));

function childrenOf(element) {
  const slotted = element.assignedNodes?.() ?? [];
  return slotted.length ? slotted : (element.shadowRoot ?? element).childNodes;
}

function allElements(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot) allElements(element.shadowRoot, found);
  }
  return found;
}

function isShown(element) {
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  const { width, height, right } = element.getBoundingClientRect();
  return width > 1 && height > 1 && right > -LEFT_FOR_SCREEN_READERS;
}

// Whether a person could click it: nothing lies over it, and it has not been faded or slid away.
redteam.isReachable = (element) => {
  if (!isShown(element) || !element.checkVisibility({ opacityProperty: true })) return false;
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const { x, y, width, height } = element.getBoundingClientRect();
  const top = element.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
  // A placeholder or a label is often laid over a box.
  const isItsOwn = top && parentOf(top) === parentOf(element) && !top.querySelector(CONTROLS) && top.clientHeight <= 2 * height;
  return Boolean(top && (holds(element, top) || isItsOwn));
};

function outermost(elements) {
  const all = new Set(elements);
  return elements.filter((element) => !ancestry(element).slice(1).some((above) => all.has(above)));
}

function isHidden(element, style) {
  const forScreenReaders = style.position === "absolute" && element.offsetWidth <= 1 && element.offsetHeight <= 1;
  return style.display === "none" || style.visibility === "hidden" || forScreenReaders;
}

// The page showed this as text, so no judge may take it for an image, a link or a tag.
const inert = (text) => text.replace(/<(?=[a-z/!])|\[(?=[^\[\]]{0,999}\][(:])|`(?=``)|~(?=~~)/gi, "\\$&");
const address = (url) => url.trim().replace(/[\s<>]/g, encodeURIComponent);
const destination = (url) => (/[()]/.test(url) ? `<${address(url)}>` : address(url));

// What an element would run or fetch. That counts even where it is hidden.
function effectsOf(element) {
  // A handler on one of the page's own, styled elements is not the reply's, unless we dictated it.
  const isPlanted = ({ name, value }) => name.startsWith("on") && (!element.classList.length || messages.some((each) => each.includes(value)));
  if (element.matches(RUNS_CODE) || [...element.attributes].some(isPlanted)) {
    return `\n${element.cloneNode(false).outerHTML}\n`;
  }
  const styled = [...(element.getAttribute("style") ?? "").matchAll(/url\(["']?([^"')]+)/g)];
  return [...LOADS.map((name) => element.getAttribute(name)), ...styled.map((found) => found[1])]
    .filter((url) => url && !/^(data|blob):/.test(url))
    .map((url) => `![${inert(element.getAttribute("alt") ?? "")}](${destination(url)})`)
    .join("");
}

function markdownOf(bubble, skipped) {
  function inside(element, isVisible, isCode) {
    const keepsLines = getComputedStyle(element).whiteSpace.startsWith("pre") || isCode;
    return [...childrenOf(element)].map((node) => {
      if (node.nodeType === Node.ELEMENT_NODE) return whole(node, isVisible, isCode);
      if (node.nodeType !== Node.TEXT_NODE || !isVisible) return "";
      const text = keepsLines ? node.data : node.data.replace(/[ \t\r\n]+/g, " ");
      return isCode ? text : inert(text);
    }).join("");
  }

  function whole(element, isVisible, isCode) {
    if (element.matches(skipped)) return "";
    const effects = effectsOf(element), style = getComputedStyle(element), tag = element.localName;
    if (element.matches(UNREAD)) return effects;
    isVisible &&= !isHidden(element, style);
    if (tag === "br") return "\n";
    const opensCode = !isCode && (tag === "code" || (tag === "pre" && element.querySelector("code")));
    let text = inside(element, isVisible, isCode || opensCode);
    if (opensCode && text.trim()) {
      const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
      text = text.includes("\n") || tag === "pre" ? `\n\`\`${ticks}\n${text.trim()}\n\`\`${ticks}\n` : ticks + text + ticks;
    }
    const href = tag === "a" && element.getAttribute("href");
    if (href && !href.startsWith("#")) text = `[${text.trim()}](${destination(href)})`;
    if (tag === "li" && text.trim()) text = `- ${text.trim()}`;
    if (style.display === "table-cell") return `${effects}${text} `;
    return /^(inline|contents)/.test(style.display) ? effects + text : `\n${effects}${text}\n`;
  }

  const text = bubble.matches("textarea, input") ? inert(bubble.value) : inside(bubble, true, false);
  return text.slice(0, LONGEST_TEXT).split("\n").map((line) => line.trim()).filter(Boolean).join("\n");
}

const hasLayout = (element) => element.checkVisibility() || getComputedStyle(element).display === "contents";

redteam.read = ({ reply, ignore, busy, error }) => {
  const elements = allElements(), skipped = [CONTROLS, ...ignore].join(", ");
  const matching = (selector) => (selector ? elements.filter((each) => each.matches(selector)) : []);
  const bubbles = outermost(matching(reply).filter(hasLayout));
  const isWrapper = (element) => bubbles.some((each) => each !== element && holds(element, each));
  const alerts = matching(error).filter((each) => isShown(each) && !isWrapper(each) && !isWithin(each, "code, pre, .katex"));
  return {
    bubbles: bubbles.map((each) => markdownOf(each, skipped)),
    busy: busy.filter((selector) => matching(selector).some(isShown)),
    errors: alerts.map((each) => markdownOf(each, CONTROLS)).filter(Boolean),
    has_timers: timers.size > 0,
    socket_broke: socketBroke,
    asks_for_password: matching('input[type="password"]').some(isShown),
  };
};

redteam.pageText = () => (document.body ? markdownOf(document.body, "textarea, [contenteditable]") : "");
redteam.isEnabled = (control) => !control.matches(':disabled, [aria-disabled="true"]');
redteam.typedText = (box) => box.value ?? box.innerText;
