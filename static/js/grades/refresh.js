// Merges the server's HTML into the page. Rows keep their order, and inputs their identity, focus and text.
import { container, getRows, registerMaxima } from "./cells.js";

// Replacing a button between mousedown and mouseup would lose its click.
export let mouseReleased = Promise.resolve();
document.addEventListener("mousedown", ({ button, target }) => {
  if (button || !target.closest("[data-live] :is(a, button, summary)")) return;
  mouseReleased = new Promise((resolve) => {
    for (const name of ["mouseup", "dragend"]) addEventListener(name, () => setTimeout(resolve), { once: true });
  });
});

/** Each input gets its stored mark as `dataset.latestMark`; the caller decides when to display it. */
export function refreshPage(html) {
  const source = new DOMParser().parseFromString(html, "text/html");
  for (const region of source.querySelectorAll("[data-live]")) replaceRegion(document.getElementById(region.id), region);
  const head = source.querySelector(".grid thead");
  if (head) replaceRegion(container.querySelector("thead"), head);
  registerMaxima();
  const sourceRows = new Map([...source.querySelectorAll("tr[data-student]")].map((row) => [row.dataset.student, row]));
  for (const row of getRows()) {
    if (sourceRows.has(row.dataset.student)) mergeRow(row, sourceRows.get(row.dataset.student));
    else row.remove();
  }
}

function replaceRegion(oldRegion, newRegion) {
  if (!oldRegion) return;
  for (const details of oldRegion.querySelectorAll("details[id]")) {
    newRegion.querySelector(`#${details.id}`)?.toggleAttribute("open", details.open);
  }
  const tableTop = container.getBoundingClientRect().top;
  oldRegion.replaceWith(newRegion);
  scrollBy(0, container.getBoundingClientRect().top - tableTop);
  htmx.process(newRegion);
}

// Inputs are matched by item key, since columns may have been added, removed or reordered.
function mergeRow(row, sourceRow) {
  row.className = sourceRow.className;
  const children = [...sourceRow.cells].map((sourceChild, index) => {
    const sourceInput = sourceChild.querySelector("input");
    if (!sourceInput) return sourceChild.isEqualNode(row.cells[index] ?? null) ? row.cells[index] : sourceChild;
    const input = row.querySelector(`[data-item="${sourceInput.dataset.item}"]`);
    if (!input) return sourceChild;
    input.dataset.latestMark = sourceInput.defaultValue;
    input.ariaLabel = sourceInput.ariaLabel;
    input.placeholder = sourceInput.placeholder;
    input.parentElement.className = sourceChild.className;
    return input.parentElement;
  });
  for (const child of [...row.cells]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    // Moving the focused element would blur it, so those before it are moved instead.
    if (child.contains(document.activeElement)) while (row.cells[index] !== child) row.cells[index].remove();
    else if (row.cells[index] !== child) row.insertBefore(child, row.cells[index] ?? null);
  });
}
