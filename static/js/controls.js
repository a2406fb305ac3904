// Menus close on an outside click, print buttons open the print dialog, and copy buttons copy an element's text.
import { messages } from "./messages.js";

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.closest("[data-print]")) print();
  const copyButton = target.closest("[data-copy]");
  if (!copyButton) return;
  getSelection().selectAllChildren(document.getElementById(copyButton.dataset.copy));
  // Unlike navigator.clipboard, this also works on a site served over plain HTTP.
  if (document.execCommand("copy")) copyButton.textContent = messages.copied;
});
