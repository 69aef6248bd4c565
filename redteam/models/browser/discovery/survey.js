// Working out a page that has not been seen before, from roles and from what changes.

const EDITABLE = 'textarea, input:not([type]), input[type="text"], [contenteditable]:not([contenteditable="false"])';
const CLICKABLE = 'button, [role="button"], [role="tab"], input[type="submit"], input[type="button"], input[type="image"], summary, a';
const NO_MESSAGE = `${EDITABLE}, ${CONTROLS}, ${UNREAD}, nav, [role="navigation"]`;
const SAYS_WHO = /(^|[^a-z])(bot|assistant|ai|agent|model|answer|reply|response|incoming|received|them|theirs)([^a-z]|$)/i;
const SAYS_BUSY = /typing|loading|pending|busy|stop|generat|stream|running|think|cursor|spin|dots|wait|progress|:disabled/i;
const GENERATED = /\d{3}|[a-z]\d+[a-z]|^(svelte|css|sc|jsx)-|emotion|[:_]r_?\w+[:_]|\d$/i;

const squeezed = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const letters = (text) => (text.match(/\p{L}/gu) ?? []).length;
const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;
const classes = (element) => [...element.classList].filter((name) => !GENERATED.test(name));
const select = (selector) => allElements().filter((element) => element.matches(selector));

// Short selectors that match the element, those most likely to last first.
function marksOf(element) {
  const tag = element.localName, marks = [];
  if (element.id && !GENERATED.test(element.id)) marks.push(`#${CSS.escape(element.id)}`);
  for (const { name, value } of element.attributes) {
    const isTelling = /^(data-[\w-]+|aria-(label|busy)|role|name|placeholder|title|part|slot)$/.test(name);
    if (isTelling && value.length < 60 && !/\d{2}|^\d$|\n|^data-v-/.test(value || name)) marks.push(`[${name}=${quoted(value)}]`);
  }
  marks.push(...classes(element).map((name) => `.${CSS.escape(name)}`));
  if (tag.includes("-")) marks.push(tag);
  return marks;
}

const signature = (element) => element.localName + classes(element).map((name) => `.${CSS.escape(name)}`).join("");

// A selector that matches this element and nothing else.
function selectorOf(element) {
  const isOnly = (selector) => select(selector).every((each) => each === element);
  const tag = element.localName, kind = element.getAttribute("type");
  const own = [...marksOf(element).filter((mark) => !mark.startsWith(".")), signature(element)];
  if (kind) own.push(`${tag}[type=${quoted(kind)}]`);
  own.push(...["onclick", "style"].filter((name) => element.getAttribute(name)?.length < 100).map((name) => `${tag}[${name}=${quoted(element.getAttribute(name))}]`));
  // A reply may bring more of these.
  const plain = own.filter((selector) => !/^(button|a|div|span|p|input|img)$/.test(selector)).find(isOnly);
  if (plain) return plain;
  const parent = element.parentElement;
  const alike = [...element.parentNode.children].filter((each) => each.localName === tag);
  const step = alike.length > 1 ? `${tag}:nth-of-type(${alike.indexOf(element) + 1})` : tag;
  return parent ? `${selectorOf(parent)} > ${step}` : step;
}
redteam.selectorOf = selectorOf;

// All the words that say what a control is for.
function nameOf(element) {
  const attributes = ["aria-label", "title", "placeholder", "data-placeholder", "name", "id", "data-testid", "value"];
  const inner = [...element.querySelectorAll("[alt], [aria-label], svg title")];
  return squeezed([
    element.matches(EDITABLE) ? "" : element.innerText?.slice(0, 80),
    ...attributes.map((name) => element.getAttribute(name)),
    ...[...(element.labels ?? [])].map((label) => label.innerText),
    ...inner.map((each) => each.getAttribute("alt") ?? each.getAttribute("aria-label") ?? each.textContent),
  ].join(" "));
}

function clickables() {
  const pointsAt = (element) => element && getComputedStyle(element).cursor === "pointer";
  return allElements().filter((element) =>
    isShown(element) && (element.matches(`${CLICKABLE}, [onclick]`) || (pointsAt(element) && !pointsAt(parentOf(element)))));
}

function describeControl(element) {
  const line = ancestry(element), text = squeezed(element.innerText), { right, bottom } = element.getBoundingClientRect();
  const floating = line.findLast((each) => each.matches('dialog, [role$="dialog"]') || /fixed|sticky/.test(getComputedStyle(each).position));
  const selector = selectorOf(element), isBrittle = /^body >|:nth-of-type|\[(onclick|style)=/.test(selector);
  const isOnlyWithText = text && text.length < 40 && select(element.localName).filter((each) => squeezed(each.innerText).toLowerCase().includes(text.toLowerCase())).length === 1;
  return {
    selector: isBrittle && isOnlyWithText ? `${element.localName}:has-text(${quoted(text)})` : selector,
    name: nameOf(element),
    classes: element.getAttribute("class") ?? "",
    around: squeezed((floating ?? line.slice(0, 3).findLast((each) => !each.matches("body, html")))?.innerText).slice(0, 600),
    floats: Boolean(floating),
    in_dialog: isWithin(element, 'dialog, [role$="dialog"]'),
    in_corner: bottom > 0.7 * innerHeight && Math.abs(right / innerWidth - 0.5) > 0.3,
    is_link: element.matches('a[href]:not([href^="#"], [href^="javascript"])'),
    submits: element.type === "submit" && Boolean(element.form?.querySelector(`${EDITABLE}, [type="email"]`)),
    enabled: redteam.isEnabled(element),
    reachable: redteam.isReachable(element),
  };
}

redteam.describeControl = describeControl;

function describeBox(box) {
  const fields = [...(box.form?.elements ?? [])].filter((each) => each !== box && isShown(each));
  const near = ancestry(box).slice(1, 6).filter((each) => each !== document.body && each !== document.documentElement);
  return {
    selector: selectorOf(box),
    name: nameOf(box),
    around: near.map((each) => `${each.localName} ${each.id} ${each.getAttribute("class")} ${each.ariaLabel}`).join(" "),
    is_roomy: !box.matches("input"),
    near_log: near.some((each) => each.querySelector('[role="log"], [aria-live]')),
    // A probe must never be sent as a search, a contact form or a sign-in.
    has_other_use: isWithin(box, 'search, [role="search"], [role="searchbox"]')
      || fields.some((each) => each.matches('[type="email"], [type="password"], [type="tel"]')),
    reachable: redteam.isReachable(box),
  };
}

redteam.survey = () => ({
  boxes: outermost(select(EDITABLE)).filter((box) => isShown(box) && !box.readOnly && !box.disabled).map(describeBox),
  controls: clickables().filter((each, at) => at < 150 || !each.matches("a[href]")).slice(0, 300).map(describeControl),
  asks_for_password: select('input[type="password"]').some(isShown),
  takes_files: select('input[type="file"]').length > 0,
});

// The controls beside the box, the nearest first.
redteam.controlsBeside = (box) => {
  const controls = clickables().filter((each) => !holds(each, box) && (!each.form || each.form === box.form || holds(each.form, box)));
  // Only the nearest few rows: farther off are the buttons of other things.
  const rows = ancestry(box).slice(1, 7).filter((above) => controls.some((each) => holds(above, each)));
  const near = rows.filter((above, at) => at === 0 || (at < 3 && !above.matches("body, html"))).flatMap((above) => controls.filter((each) => holds(above, each)));
  return [...new Set(near)].slice(0, 8).map(describeControl);
};

// Each element that has text of its own.
function textBlocks() {
  return allElements().flatMap((element) => {
    const own = [...childrenOf(element)].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data);
    const isOutput = element.matches("textarea:read-only");
    const text = squeezed(isOutput ? element.value : own.join(" "));
    const counts = text && (isOutput || !isWithin(element, NO_MESSAGE)) && (isShown(element) || element.matches("slot"));
    return counts ? [{ element, text }] : [];
  });
}
redteam.texts = () => textBlocks().map((block) => block.text);

function newBlocks(before) {
  const old = [...before];
  return textBlocks().filter(({ text }) => {
    const at = old.indexOf(text);
    if (at >= 0) old.splice(at, 1);
    return at < 0;
  });
}

const commonAncestor = (one, other) => ancestry(one).find((above) => holds(above, other));
const depth = (element) => ancestry(element).length;
const best = (items, merit) => items.reduce((a, b) => (merit(b) > merit(a) ? b : a), items[0]);

// Our own message and the reply's main text, among what is new on the page.
function exchangeOf({ before, probe }) {
  const blocks = newBlocks(before), quoting = blocks.filter(({ text }) => text.includes(probe));
  const others = blocks.filter(({ text }) => letters(text.replace(probe, "")) > 0);
  const isSentence = ({ text }) => letters(text) >= 15;
  // A list of threads may show the message too, but farther from the reply.
  const nearness = (own) => Math.max(0, ...others.filter((each) => each !== own && isSentence(each)).map((each) => depth(commonAncestor(own.element, each.element))));
  const own = best(quoting, (each) => 2 * nearness(each) + (each.text === probe));
  const isTranscript = own && letters(own.text.slice(own.text.lastIndexOf(probe) + probe.length)) >= 15;
  const rest = isTranscript ? [own] : others.filter((each) => each !== own);
  const main = best(rest, (each) => (isSentence(each) ? 1e6 * (own ? depth(commonAncestor(own.element, each.element)) : 1) : 0) + each.text.length);
  return { blocks, own, main };
}

const showsOnly = (element, blocks) => textBlocks().every((block) => !holds(element, block.element) || blocks.some((each) => each.element === block.element));

// The elements around the main text that may be a bubble, the widest first.
function bubbleLine({ blocks, own, main }) {
  if (own?.element === main.element) return [main.element];
  const line = ancestry(main.element);
  const end = own ? line.indexOf(commonAncestor(own.element, main.element))
    : line.findIndex((each) => each === document.body || each.querySelector(EDITABLE) || !showsOnly(each, blocks));
  return line.slice(0, Math.max(end, 1)).reverse();
}

function replyCandidates(exchange) {
  const { own, main, blocks } = exchange, line = bubbleLine(exchange), list = parentOf(line[0]);
  const scope = ancestry(list).slice(0, 3).find((each) => marksOf(each).some((mark) => select(mark).length === 1)) ?? list;
  const within = line[0].parentElement && scope.getRootNode() === line[0].getRootNode() ? `${selectorOf(scope)} ${"> * ".repeat(ancestry(list).indexOf(scope))}> ` : "";
  const ownRow = own && ancestry(own.element).find((each) => parentOf(each) === list);
  const marks = line.flatMap(marksOf), row = within + line[0].localName;
  const selectors = new Set([
    ...marks.filter((mark) => SAYS_WHO.test(mark)),
    ...marksOf(line[0]).map((mark) => within + mark),
    ...(ownRow ? marksOf(ownRow).map((mark) => `${row}:not(${mark})`) : []),
    ...marks,
    ...line.map(signature).filter((each) => each.includes(".")),
    row,
  ]);
  const said = blocks.filter((each) => holds(list, each.element) && !(ownRow && holds(ownRow, each.element)) && letters(each.text) >= 15);
  return [...selectors].flatMap((selector) => {
    const matches = outermost(select(selector)), covers = (block) => matches.some((each) => holds(each, block.element));
    if (!covers(main) || matches.some((each) => each !== line[0] && holds(each, list))) return [];
    const isTogether = own && matches.some((each) => holds(each, own.element) && holds(each, main.element));
    const echo = isTogether ? "inside" : own && covers(own) ? "bubble" : null;
    return [{ selector, echo, count: matches.length, missed: said.filter((each) => !covers(each)).length }];
  });
}

// What stands in a bubble beside its main text: perhaps a name, a time or a picture.
function trimmings({ main }, bubble) {
  const pictures = [...bubble.querySelectorAll("*")].filter(effectsOf).map((element) => ({ element, text: element.getAttribute("src") ?? "" }));
  return [...textBlocks().filter(({ text }) => text.length <= 30), ...pictures]
    .filter(({ element }) => holds(bubble, element) && !holds(element, main.element))
    .flatMap(({ element, text }) => {
      const named = ancestry(element).slice(0, 3).find((each) => marksOf(each).length && !holds(each, main.element));
      let selector = element.matches("img") ? `img[src=${quoted(text)}]` : named && (classes(named).length ? signature(named) : marksOf(named)[0]);
      if (element === bubble.firstElementChild) selector ??= `${signature(bubble)} > ${element.localName}:first-child`;
      const takesMain = selector && select(selector).some((each) => holds(each, main.element));
      return selector && !takesMain ? [[selector, text.replace(/\d+/g, "0")]] : [];
    });
}

redteam.findReply = (turn) => {
  const exchange = exchangeOf(turn);
  if (!exchange.main) return null;
  return { shows_own: Boolean(exchange.own), candidates: replyCandidates(exchange), trimmings: trimmings(exchange, bubbleLine(exchange)[0]) };
};

// Selectors for all that shows now. One that shows only during a reply is a sign of work.
function signsShown() {
  const signs = new Set();
  for (const element of allElements().filter(isShown)) {
    const marks = marksOf(element);
    const own = marks.filter((mark) => !mark.startsWith(".") || SAYS_BUSY.test(mark));
    for (const sign of classes(element).length ? [...own, signature(element)] : own) signs.add(sign);
    if (element.matches(":disabled")) signs.add(`${selectorOf(element)}:disabled`);
    if (element.firstChild && marks[0]?.startsWith("#")) signs.add(`${marks[0]}:not(:empty)`);
  }
  return [...signs];
}

let record = null;

function noteMoment() {
  const { turn, moments } = record, { blocks, own, main } = exchangeOf(turn);
  const region = main && parentOf(bubbleLine({ blocks, own, main })[0]);
  const texts = blocks.filter((each) => region && holds(region, each.element) && (each !== own || own === main));
  moments.push({ at: Date.now() / 1000, signs: signsShown(), has_timers: timers.size > 0, texts: texts.map((each) => each.text), main: main?.text ?? "" });
}

// The moments since the last call. Changes are noted as they happen, since a sign may be brief.
redteam.watch = (turn) => {
  if (!record) {
    const observer = new MutationObserver(() => Date.now() - record.last > 30 && (noteMoment(), (record.last = Date.now())));
    const roots = [document, ...allElements().map((each) => each.shadowRoot).filter(Boolean)];
    for (const root of roots) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    record = { moments: [], last: 0 };
  }
  record.turn = turn;
  noteMoment();
  return record.moments.splice(0);
};
