// Saves edits in order, one request at a time. Entered text is stored, stays in its cell, or is quoted in a toast.
import { messages } from "../messages.js";
import { showToast } from "../toasts.js";
import { acknowledgeMaxima, container, dirtyCells, getCells, getRows, isFocused, showStoredMark } from "./cells.js";
import { postEdits, RequestError } from "./client.js";
import { mouseReleased, refreshPage } from "./refresh.js";

const RETRY_INTERVAL_MS = 5000;

let queue = Promise.resolve(true); // resolves to whether the latest batch was accepted
let queuedBatchCount = 0;
const pendingEdits = new Map(); // by cell: its latest edit that the server has neither accepted nor rejected
const failedBatches = []; // to be retried
const errorToasts = new Map(); // by cell
let retryToast;

export const isSaving = () => queuedBatchCount > 0;
export const hasUnsavedText = () => pendingEdits.size > 0 || dirtyCells.size > 0;
const isCurrent = (edit) => pendingEdits.get(edit.cell) === edit;
const isIdle = (cell) => !dirtyCells.has(cell) && !pendingEdits.has(cell);

function updateStatus() {
  if (!pendingEdits.size) retryToast?.remove();
  const hasError = container.querySelector("[aria-invalid]") || [...errorToasts.values()].some((toast) => toast.isConnected);
  const settledStatus = hasError ? messages.notSaved : messages.saved;
  document.getElementById("save-status").textContent = isSaving() ? messages.saving : settledStatus;
}

function setError(cell, toast) {
  cell.ariaInvalid = "true";
  errorToasts.set(cell, toast);
}

function clearError(cell) {
  cell.ariaInvalid = null;
  errorToasts.get(cell)?.remove();
  errorToasts.delete(cell);
}

/** Discard the text typed in `cell`, its error, and an edit of it that is waiting for a retry. */
export function revertCell(cell) {
  dirtyCells.delete(cell);
  if (failedBatches.flat().includes(pendingEdits.get(cell))) pendingEdits.delete(cell);
  if (pendingEdits.has(cell)) cell.value = pendingEdits.get(cell).text;
  else showStoredMark(cell);
  if (!cell.ariaInvalid) return;
  clearError(cell);
  updateStatus();
}

/** Display a stored mark that arrived while `cell` was focused or being edited. */
export function syncCell(cell) {
  if (isIdle(cell) && !isFocused(cell)) showStoredMark(cell);
}

/** Save those of `cells` that are dirty, all or none. */
export function saveCells(cells) {
  const edits = cells
    .filter((cell) => dirtyCells.has(cell))
    .map((cell) => ({
      cell,
      studentKey: Number(cell.closest("tr").dataset.student),
      maximum: dirtyCells.get(cell),
      text: cell.value,
    }));
  for (const edit of edits) {
    dirtyCells.delete(edit.cell);
    pendingEdits.set(edit.cell, edit);
    clearError(edit.cell);
  }
  enqueueBatch(edits);
}

function enqueueBatch(edits) {
  if (!edits.length) return;
  for (const { cell } of edits) cell.classList.add("saving");
  queuedBatchCount += 1;
  updateStatus();
  queue = queue
    .then(() => sendBatch(edits))
    .catch((error) => handleFailure(edits, error))
    .finally(() => {
      queuedBatchCount -= 1;
      for (const edit of edits) if (isCurrent(edit) || !pendingEdits.has(edit.cell)) edit.cell.classList.remove("saving");
      updateStatus();
    });
}

async function sendBatch(edits) {
  const payload = await postEdits(edits);
  await mouseReleased;
  if (edits.length || payload.revision !== container.dataset.revision) refreshKeepingText(payload.html);
  container.dataset.revision = payload.revision;
  payload.savedMarks.forEach((mark, index) => {
    const edit = edits[index];
    edit.cell.defaultValue = mark === "pending" ? "" : mark;
    if (isCurrent(edit)) clearError(edit.cell);
  });
  settleEdits(edits);
  if (payload.message) {
    const toast = showToast(payload.message);
    const rejectedCells = payload.rejectedIndices.map((index) => edits[index].cell);
    for (const cell of rejectedCells) setError(cell, toast);
    acknowledgeMaxima(rejectedCells);
  }
  // The focused cell is skipped: its user may be about to type over the mark that they saw, which must then conflict.
  getRows().flatMap(getCells).forEach(syncCell);
  if (payload.pageMode !== container.dataset.pageMode) {
    if (hasUnsavedText() || edits.length || errorToasts.size) showToast(messages.pageOutdated);
    else location.reload();
  }
  return !payload.message;
}

function refreshKeepingText(html) {
  const drafts = [...dirtyCells].map(([cell, maximum]) => ({ cell, maximum, text: cell.value }));
  dirtyCells.clear(); // removing a focused cell can fire focusout, which must not save incomplete text
  try {
    refreshPage(html);
  } finally {
    for (const { cell, maximum } of drafts) if (cell.isConnected) dirtyCells.set(cell, maximum);
  }
  const removedDrafts = drafts.filter(({ cell }) => !cell.isConnected);
  if (removedDrafts.length) reportUnsaved(messages.cellsRemoved, removedDrafts);
}

function settleEdits(edits) {
  for (const { cell } of edits.filter(isCurrent)) {
    pendingEdits.delete(cell);
    if (isIdle(cell)) showStoredMark(cell);
  }
}

function reportUnsaved(reason, edits) {
  const lines = edits.map(({ cell, text }) => messages.formatUnsavedMark({ text, cellLabel: cell.ariaLabel }));
  const toast = showToast([reason, ...lines].join("\n"));
  for (const { cell } of edits) setError(cell, toast);
  if (edits.length) updateStatus();
}

function handleFailure(edits, error) {
  if (!(error instanceof RequestError)) reportError(error);
  if (error.isRetryable) {
    for (const { cell } of edits.filter(isCurrent)) cell.ariaInvalid = "true";
    failedBatches.push(edits);
    retryToast?.remove();
    retryToast = showToast(error.message);
  } else {
    settleEdits(edits);
    reportUnsaved(error.message, edits);
  }
  return false;
}

function retryFailedBatches() {
  for (const edits of failedBatches.splice(0)) enqueueBatch(edits.filter(isCurrent));
}

/** Fetch colleagues' changes. A retryable failure is ignored, since no edit depends on it. */
export function fetchChanges() {
  queue = queue
    .then(() => sendBatch([]))
    .catch((error) => error.isRetryable || handleFailure([], error));
}

/** Run `callback` once the queued edits are saved, and not at all if one is rejected or cannot be sent. */
export async function runAfterSave(callback) {
  retryFailedBatches();
  const wasSaving = isSaving();
  const isAccepted = await queue;
  if ((isAccepted || !wasSaving) && !failedBatches.flat().some(isCurrent)) callback();
}

addEventListener("online", retryFailedBatches);
setInterval(retryFailedBatches, RETRY_INTERVAL_MS);
