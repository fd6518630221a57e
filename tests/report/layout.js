// What a reader cannot see or read of the analysis that is open, at the window's present width.
async () => {
  const SMALLEST_PX = 8.5;
  const faults = [];
  const all = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const name = (element) => element.closest("[id]")?.id ?? element.tagName;
  const frame = () => new Promise(requestAnimationFrame);
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  for (const _ of "1234") await frame(); // Tables take a few frames to turn into cards.

  for (const element of all("main *:not(select, option, input, button)")) {
    const { left, right } = element.getBoundingClientRect();
    if (left < -1 || right > innerWidth + 1) faults.push(`${name(element)} leaves the screen`);
    const beyond = element.scrollWidth - element.clientWidth + element.scrollHeight - element.clientHeight;
    if (getComputedStyle(element).overflow !== "visible" && beyond > 1) faults.push(`${name(element)} is cut off`);
  }

  // A chart is an image, so its text is measured in a copy of the same size.
  for (const image of all(".chart img")) {
    await image.decode();
    const bytes = Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt());
    const copy = new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement;
    const { width, height } = image.getBoundingClientRect();
    document.body.append(copy);
    copy.style.cssText = `width: ${width}px; height: ${height}px`;
    const edge = copy.getBoundingClientRect();
    for (const text of copy.querySelectorAll("text")) {
      const box = text.getBoundingClientRect();
      const size = (parseFloat(getComputedStyle(text).fontSize) * width) / copy.viewBox.baseVal.width;
      const over = Math.max(edge.left - box.left, edge.top - box.top, box.right - edge.right, box.bottom - edge.bottom);
      if (size < SMALLEST_PX) faults.push(`${name(image)} has text of ${size.toFixed(1)} px`);
      if (over > 1) faults.push(`${name(image)} clips “${text.textContent}”`);
    }
    copy.remove();
  }
  return { faults: [...new Set(faults)], shown: all("h1, h2, figure, p").map(name) };
}
