// The settings page: an assessment's name, as it is typed, labels its rules and its option in every item's row.
document.addEventListener("input", ({ target }) => {
  const index = target.name?.match(/^assessments-(\d+)-name$/)?.[1];
  if (!index) return;
  document.getElementById(`assessments-${index}-legend`).textContent = target.value;
  const roots = [document, document.querySelector('template[data-formset="items"]').content];
  for (const select of roots.flatMap((root) => [...root.querySelectorAll("[data-assessment-select]")])) {
    const option = select.querySelector(`[value="${index}"]`) ?? select.appendChild(new Option("", index));
    option.text = target.value;
  }
});
