// A failed what-if request replaces the result of the previous marks with a retry button.
document.getElementById("what-if-form").addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) return;
  detail.target.replaceChildren(document.getElementById("what-if-failure").content.cloneNode(true));
});
