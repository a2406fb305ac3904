// The entry point of the course page: spreadsheet-style keyboard and clipboard editing.
import { messages } from "../messages.js";
import { showToast } from "../toasts.js";
import { container, getCells, getRows, isCell, markDirty } from "./cells.js";
import "./navigation.js";
import { revertCell, saveCells, syncCell } from "./saving.js";

/** Return a function from row and column offsets to the cell at those offsets from `origin`, if there is one. */
function createCellLocator(origin) {
  const rows = getRows();
  const row = origin.closest("tr");
  const [rowIndex, columnIndex] = [rows.indexOf(row), getCells(row).indexOf(origin)];
  return (rowOffset, columnOffset) => rows[rowIndex + rowOffset]?.querySelectorAll("input")[columnIndex + columnOffset];
}

function addCellListener(eventName, listener) {
  container.addEventListener(eventName, (event) => isCell(event.target) && listener(event.target, event));
}

// The cell in which a key or a second click has placed the caret. Elsewhere an arrow key ends the entry.
let caretCell = null;

addCellListener("focusin", (cell) => {
  caretCell = null;
  cell.select();
});
addCellListener("pointerdown", (cell) => {
  if (cell === document.activeElement) caretCell = cell;
});
addCellListener("input", markDirty);
addCellListener("focusout", (cell) => {
  saveCells([cell]);
  syncCell(cell);
});

addCellListener("keydown", (cell, event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") {
    revertCell(cell);
    cell.select();
  }
  if (["F2", "Home", "End"].includes(event.key)) caretCell = cell;
  if (event.key === "F2") cell.setSelectionRange(cell.value.length, cell.value.length);
  const offsets = {
    Enter: [event.shiftKey ? -1 : 1, 0],
    ArrowDown: [1, 0],
    ArrowUp: [-1, 0],
    ArrowLeft: (cell !== caretCell || cell.selectionStart === 0) && [0, -1],
    ArrowRight: cell.selectionEnd === cell.value.length && [0, 1],
  }[event.key];
  if (!offsets) return;
  event.preventDefault();
  caretCell = null;
  saveCells([cell]);
  // At the table's edge the focus stays, and the next key must replace the mark, not extend it.
  const nextCell = createCellLocator(cell)(...offsets) ?? cell;
  nextCell.focus();
  nextCell.select();
});

addCellListener("paste", (origin, event) => {
  const text = event.clipboardData.getData("text/plain");
  if (!/[\t\n\r]/.test(text)) return;
  event.preventDefault();
  const lines = text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/).map((line) => line.split("\t"));
  const columnCount = Math.max(...lines.map((values) => values.length));
  const locateCell = createCellLocator(origin);
  if (!locateCell(0, columnCount - 1)) return showToast(messages.formatPasteTooWide({ columnCount }));
  if (!locateCell(lines.length - 1, 0)) return showToast(messages.formatPasteTooLong({ rowCount: lines.length }));
  // As in an import, a blank erases nothing.
  const entries = lines
    .flatMap((values, rowOffset) => values.map((value, columnOffset) => [locateCell(rowOffset, columnOffset), value.trim()]))
    .filter(([, value]) => value);
  for (const [cell, value] of entries) {
    cell.value = value;
    markDirty(cell);
  }
  saveCells(entries.map(([cell]) => cell));
  origin.select();
});
