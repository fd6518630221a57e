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

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = all("details:not([open])");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((d) => (d.open = false)), { once: true });
});
