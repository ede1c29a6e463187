// The few things that the experimenter pages cannot do with links and forms alone.

const REFRESH_MS = 2000;
const UPLOADS_AT_ONCE = 2;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// On the review page, ticking a box is a decision too.
addEventListener("change", ({ target }) => {
  if (target.dataset.level) target.closest("tr").querySelector("select").value ||= target.dataset.level;
});

async function keepLive(element) {
  let shown = "";
  for (;;) {
    await sleep(REFRESH_MS);
    if (document.hidden) continue;
    const response = await fetch(element.dataset.live).catch(() => null);
    if (response?.redirected) return location.reload();
    document.getElementById("stale").hidden = Boolean(response?.ok);
    const html = response?.ok ? await response.text().catch(() => shown) : shown;
    if (html !== shown) element.innerHTML = shown = html;
  }
}

async function sendFile(address, file) {
  const body = new FormData();
  body.append("file", file, file.webkitRelativePath || file.name);
  const response = await fetch(address, { method: "POST", body }).catch(() => null);
  if (response?.redirected) location.reload();
  if (response?.ok) return null;
  if (response?.status === 422) return (await response.json()).problem;
  return `${file.name} was not stored. It may be too large, or the connection failed.`;
}

function enableUploads(box) {
  const bar = box.querySelector("progress");
  const problems = document.getElementById("upload-problems");
  box.onchange = async ({ target }) => {
    const waiting = [...target.files].filter((file) => !/^(\.|thumbs\.db$)/i.test(file.name));
    target.value = "";
    Object.assign(bar, { hidden: false, max: waiting.length, value: 0 });
    problems.replaceChildren();
    const worker = async () => {
      while (waiting.length) {
        const textContent = await sendFile(box.dataset.upload, waiting.shift());
        const line = Object.assign(document.createElement("p"), { className: "problem", textContent });
        if (textContent) problems.append(line);
        bar.value += 1;
      }
    };
    await Promise.all(Array.from({ length: UPLOADS_AT_ONCE }, worker));
    const page = new DOMParser().parseFromString(await (await fetch("")).text(), "text/html");
    document.getElementById("stored").replaceWith(page.getElementById("stored"));
    bar.hidden = true;
  };
}

document.querySelectorAll("[data-live]").forEach(keepLive);
document.querySelectorAll("[data-upload]").forEach(enableUploads);
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 2 * REFRESH_MS);
