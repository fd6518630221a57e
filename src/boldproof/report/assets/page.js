const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const chart of all(".chart")) {
  chart.querySelector("a").href = chart.querySelector("img").src;
}

for (const slider of all(".slider")) {
  const input = slider.querySelector("input");
  const frames = all(".frame", slider);
  input.oninput = () => {
    frames.forEach((frame, k) => (frame.hidden = k !== input.valueAsNumber));
    input.ariaValueText = frames[input.value].dataset.label;
  };
  input.oninput();
}

for (const button of all(".copyable button")) {
  button.onclick = async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.innerText);
    button.textContent = "Copied";
  };
}

// A table that is too wide for the screen shows each row as a card, whose cells bear their headings.
for (const table of all("table")) {
  const headings = all("th", table).map((cell) => cell.textContent);
  for (const cell of all("td", table)) cell.dataset.heading = headings[cell.cellIndex];
  const box = table.parentElement;
  const fit = () => {
    table.classList.remove("cards");
    table.classList.toggle("cards", box.scrollWidth > box.clientWidth);
  };
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(box);
}

const FIRST_ROWS = 15;
for (const table of all("table:not(#table-analyses)")) {
  const rows = all("tbody tr", table);
  if (rows.length <= 2 * FIRST_ROWS) continue;
  const button = Object.assign(document.createElement("button"), { type: "button", className: "more" });
  button.onclick = () => {
    const isShort = rows.slice(FIRST_ROWS).map((row) => row.classList.toggle("later"))[0];
    button.textContent = isShort ? `Show all ${rows.length} rows` : `Show only the first ${FIRST_ROWS}`;
  };
  table.parentElement.after(button);
  button.click();
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = all("details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((d) => (d.open = false)), { once: true });
});
