// Copy buttons, and keeping the figures marked data-live fresh. Pages work without this file.
for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  });
}

async function refresh() {
  if (document.hidden) return;
  const response = await fetch(location.href).catch(() => null);
  const fresh = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  for (const old of document.querySelectorAll("[data-live]")) {
    const update = fresh.getElementById(old.id);
    if (update && update.innerHTML !== old.innerHTML) old.replaceChildren(...update.childNodes);
  }
}
if (document.querySelector("[data-live]")) setInterval(refresh, 5000);
