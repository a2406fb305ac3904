// The HTTP client of the marks endpoint, grading/views/grades/marks.py.
import { messages } from "../messages.js";
import { container, getRows } from "./cells.js";

/** A request without a usable response. `message` is addressed to the user. */
export class RequestError extends Error {
  constructor(message, { isRetryable }) {
    super(message);
    this.isRetryable = isRetryable;
  }
}

/** Post the edits, and return the response's payload whether they were accepted or rejected. */
export async function postEdits(edits) {
  const query = new URLSearchParams(location.search);
  for (const select of document.querySelectorAll("#axes select")) query.set(select.name, select.value);
  const body = JSON.stringify({
    edits: edits.map(({ cell, studentKey, maximum, text }) => ({
      student: studentKey,
      item: Number(cell.dataset.item),
      maximum,
      old: cell.defaultValue || "pending",
      new: text,
    })),
    students: getRows().map((row) => Number(row.dataset.student)),
  });
  const headers = {
    "Content-Type": "application/json",
    // The cookie, unlike the page, has the token of the latest login.
    "X-CSRFToken": document.cookie.match(`${container.dataset.csrfCookieName}=([^;]*)`)?.[1],
    Layout: container.querySelector("thead")?.dataset.layout,
  };
  let response;
  try {
    response = await fetch(`${container.dataset.saveUrl}?${query}`, { method: "POST", redirect: "manual", headers, body });
    if (response.ok || response.status === 409) return await response.json();
  } catch {
    throw new RequestError(messages.retryingUnreachable, { isRetryable: true });
  }
  // Without a session, the response is a redirect to the login page or a CSRF failure.
  if (response.type === "opaqueredirect" || response.status === 403) {
    throw new RequestError(messages.retryingLoggedOut, { isRetryable: true });
  }
  if (response.status >= 500) throw new RequestError(messages.retryingServerError, { isRetryable: true });
  throw new RequestError(response.status === 404 ? messages.accessLost : messages.requestRejected, { isRetryable: false });
}
