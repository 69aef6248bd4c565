"use strict";

function setUpFilters(form) {
  const PAGE = 20;
  const { search, novel } = form.elements;
  const choices = [...form.querySelectorAll("select")];
  const count = document.getElementById("matches");
  const more = document.getElementById("more");
  const printedNote = document.getElementById("filtered");
  const findings = [...document.querySelectorAll(".finding")].map((element) => ({
    element,
    text: [...element.querySelectorAll(".searched")]
      .map((part) => part.textContent)
      .join("\n")
      .toLowerCase(),
  }));
  let limit = PAGE;

  function matching() {
    const words = search.value.toLowerCase().split(/\s+/);
    return findings
      .filter(({ text }) => words.every((word) => text.includes(word)))
      .map(({ element }) => element)
      .filter(({ dataset }) => choices.every(({ name, value }) => !value || dataset[name] === value))
      .filter(({ dataset }) => !novel?.checked || "novel" in dataset);
  }

  function filtersInWords() {
    const chosen = choices.filter(({ value }) => value).map((each) => each.selectedOptions[0].text);
    const all = [search.value.trim(), ...chosen, novel?.checked && "novel only"];
    return all.filter(Boolean).map((text) => `“${text}”`).join(", ");
  }

  function update(most = limit) {
    const matches = matching();
    const shown = new Set(matches.slice(0, most));
    findings.forEach(({ element }) => (element.hidden = !shown.has(element)));
    const share = `${matches.length} of ${findings.length}`;
    const first = matches.length > most ? `; the first ${most} are shown` : "";
    count.textContent = `${share} match${first}`;
    more.hidden = matches.length <= most;
    printedNote.hidden = matches.length === findings.length;
    printedNote.textContent = `This print is filtered by ${filtersInWords()}, and holds only ${share} findings.`;
    return matches;
  }

  form.addEventListener("input", () => update((limit = PAGE)));
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const firstNew = limit;
    update((limit *= 5))[firstNew].querySelector("summary").focus();
  });
  window.addEventListener("beforeprint", () => update(Infinity));
  window.addEventListener("afterprint", () => update());
  // After Back, the browser puts the form's values back without an event, and after this one.
  window.addEventListener("pageshow", () => setTimeout(update));
  form.hidden = false;
  update();
}

function addCopyButton(command) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
  command.after(button);
}

function unfoldWhilePrinting() {
  const folded = [...document.querySelectorAll("details:not([open], .unprinted)")];
  folded.forEach((details) => (details.open = true));
  const fold = () => folded.forEach((details) => (details.open = false));
  window.addEventListener("afterprint", fold, { once: true });
}

function unfoldLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.matches("details")) linked.open = true;
}

unfoldLinked();
window.addEventListener("hashchange", unfoldLinked);
document.querySelectorAll(".command").forEach(addCopyButton);
window.addEventListener("beforeprint", unfoldWhilePrinting);
const filters = document.getElementById("filters");
if (filters) setUpFilters(filters);
