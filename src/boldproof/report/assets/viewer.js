// Three slices through volumes whose axes run right, forward and up. viewer.py makes the content.
const PLANES = [[1, 2], [0, 2], [0, 1]]; // for each pane, the axes across and up
const AS_IN_TABLES = { maximumFractionDigits: 1, roundingMode: "halfEven", useGrouping: false };
const offset = (shape, [i, j, k]) => (i * shape[1] + j) * shape[2] + k;
const written = (value, digits) => String(Number(value.toPrecision(digits))).replace("-", "−");

async function start(root) {
  const all = (selector, within = root) => [...within.querySelectorAll(selector)];
  const { maps, greys, volumes } = JSON.parse(all("script")[0].textContent);
  const [mapChoice, layerChoice] = all("select");
  const panes = all(".pane");
  let map, layer, voxel, bytes;
  let chosenKind; // It outlasts a map that has no such layer.

  async function unpack(key) {
    const packed = new Blob([Uint8Array.from(atob(volumes[key]), (letter) => letter.charCodeAt())]);
    const stream = packed.stream().pipeThrough(new DecompressionStream("gzip"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }

  function paint(canvas, values, shape, palette, axis) {
    const [across, up] = PLANES[axis];
    const image = new ImageData((canvas.width = shape[across]), (canvas.height = shape[up]));
    const pixels = new Uint32Array(image.data.buffer);
    const colours = new Uint32Array(palette.buffer);
    const at = [0, 0, 0];
    at[axis] = Math.floor(((voxel[axis] + 0.5) * shape[axis]) / map.shape[axis]);
    for (let pixel = 0; pixel < pixels.length; pixel++) {
      at[across] = pixel % image.width;
      at[up] = image.height - 1 - Math.floor(pixel / image.width);
      pixels[pixel] = colours[values[offset(shape, at)]];
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  function draw() {
    const place = map.affine.map((row, axis) => {
      const world = row[0] * voxel[0] + row[1] * voxel[1] + row[2] * voxel[2] + row[3];
      return `${map.axes[axis]} = ${written(Number(world.toLocaleString("en", AS_IN_TABLES)), 6)}`;
    });
    panes.forEach((pane, axis) => {
      const [under, over, label, input] = all("canvas, span, input", pane);
      const [x, y] = PLANES[axis].map((k) => (100 * (voxel[k] + 0.5)) / map.shape[k]);
      paint(under, bytes.underlay, map.underlay.shape, bytes.greys, axis);
      paint(over, bytes.layer, map.shape, bytes.palette, axis);
      all("i", pane)[0].style.cssText = `--x: ${x}%; --y: ${100 - y}%`;
      input.value = voxel[axis];
      input.ariaValueText = label.textContent = place[axis];
      under.parentElement.ariaLabel = `${layer.name} at ${place[axis]}`;
    });
    const step = bytes.layer[offset(map.shape, voxel)];
    const [low, high] = layer.limits;
    const value = step ? `≈ ${written(low + ((high - low) * (step - 1)) / 254, layer.threshold ? 3 : 2)}` : "not shown";
    all("output")[0].value = `${place.join(", ")}${map.unit}: ${value}`;
  }

  async function load() {
    const chosen = [mapChoice.selectedIndex, layerChoice.selectedIndex].join();
    const next = maps[mapChoice.selectedIndex];
    const wanted = next.layers[layerChoice.selectedIndex];
    const keys = { greys, underlay: next.underlay.volume, layer: wanted.volume, palette: wanted.palette };
    const entries = await Promise.all(Object.entries(keys).map(async ([k, v]) => [k, await unpack(v)]));
    if (chosen !== [mapChoice.selectedIndex, layerChoice.selectedIndex].join()) return; // overtaken
    if (next !== map) arrange(next);
    [layer, bytes] = [wanted, Object.fromEntries(entries)];
    all(".scale span").forEach((end, k) => (end.textContent = written(layer.limits[k], 3)));
    all(".about")[0].textContent = `${layer.about} ${map.about}`;
    markThreshold();
    const scale = new ImageData(new Uint8ClampedArray(bytes.palette.slice(4)), 255);
    all(".scale canvas")[0].getContext("2d").putImageData(scale, 0, 0);
    draw();
  }

  function markThreshold() {
    const [mark] = all("mark");
    const [low, high] = layer.limits;
    mark.hidden = layer.threshold === null;
    mark.textContent = layer.threshold ? written(layer.threshold, 6) : "";
    mark.style.left = `${(100 * (layer.threshold - low)) / (high - low)}%`;
  }

  function arrange(next) {
    if (String(map?.affine) + map?.shape !== String(next.affine) + next.shape) voxel = [...next.start];
    map = next;
    all(".clusters").forEach((table, k) => (table.hidden = k !== mapChoice.selectedIndex));
    panes.forEach((pane, axis) => {
      const [across, up] = PLANES[axis];
      const [left, right] = map.ends[across];
      pane.hidden = map.shape[across] === 1 || map.shape[up] === 1;
      pane.style.cssText = `--aspect: ${map.extent[across] / map.extent[up]}`;
      Object.assign(all(".slice", pane)[0].dataset, { left, right });
      all("input", pane)[0].max = map.shape[axis] - 1;
      all("label", pane)[0].hidden = map.shape[axis] === 1;
    });
  }

  function offerLayers() {
    const { layers } = maps[mapChoice.selectedIndex];
    layerChoice.replaceChildren(...layers.map(({ name, kind }) => new Option(name, kind, false, kind === chosenKind)));
    return load();
  }

  function move(axis, index) {
    voxel[axis] = Math.min(Math.max(Math.floor(index), 0), map.shape[axis] - 1);
  }

  panes.forEach((pane, axis) => {
    const [slice, input] = all(".slice, input", pane);
    const [across, up] = PLANES[axis];
    input.oninput = () => {
      move(axis, input.value);
      draw();
    };
    slice.onkeydown = (event) => {
      const step = { ArrowLeft: [across, -1], ArrowRight: [across, 1], ArrowDown: [up, -1], ArrowUp: [up, 1] }[event.key];
      if (!step) return;
      event.preventDefault();
      move(step[0], voxel[step[0]] + step[1]);
      draw();
    };
    slice.onpointerdown = slice.onpointermove = (event) => {
      if (!event.buttons) return;
      const box = slice.getBoundingClientRect();
      move(across, (map.shape[across] * (event.clientX - box.left)) / box.width);
      move(up, (map.shape[up] * (box.bottom - event.clientY)) / box.height);
      draw();
    };
  });

  for (const row of all("[data-voxel]")) {
    row.onclick = () => {
      voxel = row.dataset.voxel.split(",").map(Number);
      draw();
      if (row.matches(".fails") && layer.kind === "regions") {
        layerChoice.value = "all_regions";
        load();
      }
      all(".screen")[0].scrollIntoView({ block: "nearest" });
    };
  }

  mapChoice.onchange = offerLayers;
  layerChoice.onchange = () => {
    chosenKind = layerChoice.value;
    load();
  };
  all(".save")[0].onclick = () => saveFigure(root, map.name, layer.name);
  await offerLayers();
}

document.querySelectorAll(".viewer").forEach(start);
