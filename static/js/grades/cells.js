// The mark cells of the table. A cell is an input, and its `defaultValue` is the stored mark that its user last saw.

export const container = document.getElementById("students");

/**
 * Cells whose text has been typed or pasted, even if it equals `defaultValue`, and not yet queued for saving.
 * Each maps to the expected maximum at its first keystroke.
 */
export const dirtyCells = new Map();

export const isCell = (element) => element.matches?.(".grid input");
export const isFocused = (cell) => cell === document.activeElement;
export const getRows = () => [...container.querySelectorAll("tr[data-student]")];
export const getCells = (row) => [...row.querySelectorAll("input")];

/** Display `mark` as the stored mark. In the focused cell it is selected, so that the next key replaces it. */
export function showStoredMark(cell, mark = cell.dataset.latestMark ?? cell.defaultValue) {
  delete cell.dataset.latestMark;
  if (cell.defaultValue !== mark) cell.defaultValue = mark;
  if (cell.value !== mark) cell.value = mark;
  if (isFocused(cell)) cell.select();
}

// The maximum that the user knows, by item key. An updated header does not change it, since the header may be
// off screen: only a rejected edit does, whose message states the new maximum.
const expectedMaxima = new Map();

export function markDirty(cell) {
  if (!dirtyCells.has(cell)) dirtyCells.set(cell, expectedMaxima.get(cell.dataset.item));
}

export function registerMaxima() {
  for (const { dataset } of container.querySelectorAll("th[data-maximum]")) {
    if (!expectedMaxima.has(dataset.item)) expectedMaxima.set(dataset.item, Number(dataset.maximum));
  }
}

export function acknowledgeMaxima(cells) {
  for (const cell of cells) expectedMaxima.delete(cell.dataset.item);
  registerMaxima();
}

registerMaxima();
