// Keyboard shortcuts and timing. Every page works without this file.
const form = document.getElementById("step");
if (form && form.dataset.step !== "retry") {
  const shown = performance.now();
  const groups = [...form.querySelectorAll("fieldset")];
  let current = 0;

  form.addEventListener("submit", () => {
    if (form.elements.seconds) form.elements.seconds.value = (performance.now() - shown) / 1000;
  });
  form.addEventListener("change", (event) => {
    current = (groups.indexOf(event.target.closest("fieldset")) + 1) % groups.length;
  });
  // The keys work only while the form has the focus, as WCAG asks of single-key shortcuts.
  form.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || event.target.matches("textarea")) return;
    if (event.key === "Enter" && event.target === form && form.dataset.step !== "consent") {
      if (!event.repeat) form.requestSubmit();
    } else if (/^[1-9]$/.test(event.key) && !event.repeat) {
      const option = groups[current]?.querySelectorAll("input")[event.key - 1];
      if (!option) return;
      option.focus();
      option.checked = true;
      option.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });
  form.tabIndex = -1;
  form.focus({ preventScroll: true });
  form.querySelector(".keys")?.removeAttribute("hidden");
}
