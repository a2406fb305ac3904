// The Analysis page: the error state of a part, and the controls of the iteration slider.

// A failed request removes the part's result, which may no longer match its controls, and shows the retry button.
function showPartError({ target }) {
  const part = target.closest(".analysis-part");
  if (!part) return;
  part.querySelector(".part-body").replaceChildren();
  part.querySelector(".part-error").hidden = false;
  document.getElementById(`${part.id}-verdict`)?.replaceWith(createErrorHeadline(part.id));
}

function createErrorHeadline(key) {
  const headline = document.getElementById("error-headline").content.firstElementChild.cloneNode(true);
  headline.id = `${key}-verdict`;
  return headline;
}

function updateStepper(details) {
  const { step: slider } = document.getElementById("stepper").elements;
  for (const button of document.querySelectorAll("[data-step]")) {
    button.ariaDisabled = slider.value === (button.dataset.step < 0 ? slider.min : slider.max);
  }
  document.getElementById("iteration-status").textContent = details.querySelector("h4").textContent;
}

document.addEventListener("htmx:sendError", showPartError);
document.addEventListener("htmx:responseError", showPartError);

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.matches(".part-body")) target.parentElement.querySelector(".part-error").hidden = true;
  if (target.id === "iterations-details") updateStepper(target);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-step]");
  if (!button) return;
  const slider = button.form.elements.step;
  slider.stepUp(Number(button.dataset.step));
  slider.dispatchEvent(new Event("input", { bubbles: true }));
});
