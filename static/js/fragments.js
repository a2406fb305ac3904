// Ordering and error handling of htmx requests.
import { messages } from "./messages.js";
import { saveBarrier } from "./save_barrier.js";
import { showToast } from "./toasts.js";

document.addEventListener("htmx:confirm", (event) => {
  event.preventDefault();
  saveBarrier.runAfterSave(() => event.detail.issueRequest(true));
});

document.addEventListener("htmx:sendError", () => showToast(messages.serverUnreachable));

// An error page, or the login page after a session has expired, must not be swapped in as a fragment.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, requestConfig } = event.detail;
  const isRedirected = new URL(xhr.responseURL).pathname !== new URL(requestConfig.path, location).pathname;
  if (xhr.status < 400 && !isRedirected) return;
  event.detail.shouldSwap = false;
  if (xhr.status < 500) location.reload();
  else showToast(messages.serverError);
});
