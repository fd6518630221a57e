// What a viewer shows, as a PNG for print: a journal's double column at 300 dpi.
const DPI = 300;
const [WIDTH, TALLEST, EDGE, LINE] = [7.2, 3.2, 0.1, 0.18].map((inches) => Math.round(DPI * inches));

function drawFigure(root, title, label) {
  const slices = [...root.querySelectorAll(".pane:not([hidden]) .slice")];
  const aspects = slices.map((slice) => Number(getComputedStyle(slice).getPropertyValue("--aspect")));
  const across = aspects.reduce((sum, aspect) => sum + aspect);
  const gaps = EDGE * (slices.length - 1);
  const height = Math.round(Math.min((WIDTH - 2 * EDGE - gaps) / across, TALLEST));
  const bottom = 2 * LINE + height + EDGE;
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: bottom + 3 * LINE });
  const pen = canvas.getContext("2d");
  const fill = (colour, ...box) => Object.assign(pen, { fillStyle: colour }).fillRect(...box);
  const write = (text, x, y, fillStyle, textAlign = "center") =>
    Object.assign(pen, { fillStyle, textAlign }).fillText(text, x, y, WIDTH - 2 * EDGE);
  Object.assign(pen, { font: `${(8 * DPI) / 72}px Arial, Helvetica, sans-serif`, textBaseline: "middle" });
  fill("white", 0, 0, WIDTH, canvas.height);
  fill("black", 0, LINE, WIDTH, bottom - LINE);
  write(title, 0, LINE / 2, "black", "left");

  let left = (WIDTH - gaps - across * height) / 2;
  slices.forEach((slice, k) => {
    const width = aspects[k] * height;
    slice.querySelectorAll("canvas").forEach((picture, isMap) => {
      pen.imageSmoothingEnabled = !isMap; // A map's voxels keep their edges.
      pen.drawImage(picture, left, 2 * LINE, width, height);
    });
    write(slice.parentElement.querySelector("span").textContent, left + width / 2, 1.5 * LINE, "white");
    write(slice.dataset.left, left, bottom - EDGE - LINE / 2, "white", "left");
    write(slice.dataset.right, left + width, bottom - EDGE - LINE / 2, "white", "right");
    left += width + EDGE;
  });

  const scale = root.querySelector(".scale");
  const [low, high] = [...scale.querySelectorAll("span")].map((end) => end.textContent);
  const bar = [(WIDTH - 2 * DPI) / 2, bottom + 0.5 * LINE, 2 * DPI, 0.5 * LINE];
  fill("black", ...bar); // Colours that fade look as they do on the slices.
  pen.drawImage(scale.querySelector("canvas"), ...bar);
  write(low, bar[0] - EDGE / 2, bar[1] + bar[3] / 2, "black", "right");
  write(high, bar[0] + bar[2] + EDGE / 2, bar[1] + bar[3] / 2, "black", "left");
  const mark = scale.querySelector("mark:not([hidden])");
  if (mark) {
    const x = bar[0] + (bar[2] * parseFloat(mark.style.left)) / 100;
    fill("black", x - 2, bar[1], 4, 1.3 * bar[3]);
    write(mark.textContent, x, bottom + 1.6 * LINE, "black");
  }
  write(label, WIDTH / 2, bottom + (mark ? 2.3 : 1.6) * LINE, "black");
  return canvas;
}

// A canvas cannot state its resolution. This is the pHYs chunk of 11,811 pixels a metre, with its CRC.
const AT_300_DPI = "\0\0\0\x09pHYs\0\0\x2e\x23\0\0\x2e\x23\x01\x78\xa5\x3f\x76";
const END_OF_HEADER = 33;

function saveFigure(root, title, label) {
  const png = atob(drawFigure(root, title, label).toDataURL().split(",")[1]);
  const stated = png.slice(0, END_OF_HEADER) + AT_300_DPI + png.slice(END_OF_HEADER);
  const href = URL.createObjectURL(new Blob([Uint8Array.from(stated, (letter) => letter.charCodeAt())], { type: "image/png" }));
  const download = `${`${title} ${label}`.match(/[\p{L}\p{N}]+/gu).join("-")}.png`;
  Object.assign(document.createElement("a"), { href, download }).click();
}
