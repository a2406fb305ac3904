// A drop zone submits its form as soon as it has a file.
import { messages } from "./messages.js";
import { showToast } from "./toasts.js";

for (const dropZone of document.querySelectorAll(".drop")) {
  const input = dropZone.querySelector("input");
  input.addEventListener("change", () => {
    const [file] = input.files;
    if (!file) return;
    if (file.size > Number(input.dataset.maxBytes)) {
      showToast(input.dataset.tooLarge);
      input.value = "";
      return;
    }
    dropZone.querySelector("strong").textContent = messages.formatReadingFile({ fileName: file.name });
    input.form.requestSubmit();
  });
  for (const eventName of ["dragenter", "dragleave", "drop"]) {
    dropZone.addEventListener(eventName, () => dropZone.classList.toggle("drag-over", eventName === "dragenter"));
  }
}
