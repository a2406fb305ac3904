// Error notifications that remain until they are dismissed.

/** Show `text`, replacing an identical toast, and return the element. */
export function showToast(text) {
  const toast = document.getElementById("toast").content.firstElementChild.cloneNode(true);
  toast.querySelector("p").textContent = text;
  toast.querySelector("button").addEventListener("click", () => toast.remove());
  const container = document.querySelector(".toasts");
  [...container.children].find((other) => other.textContent === toast.textContent)?.remove();
  return container.appendChild(toast);
}
