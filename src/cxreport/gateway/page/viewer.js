// The study's images, and the controls for their window, zoom and layout.

import { byId, capitalised, element } from "./dom.js";
import { Film } from "./film.js";
import { preview } from "./service.js";

const display = byId("display"), panes = byId("panes");
const { level, width, zoom, invert } = display.elements;
let films = [];
let frame;

export async function open(files, signal) {
  const opened = (films = files.map((file) => new Film(file.name)));
  panes.replaceChildren(...films.map((film) => film.figure));
  byId("hanging").replaceChildren(choice(0), ...films.map((_, index) => choice(index + 1)));
  byId("hanging").hidden = films.length < 2;
  name([]);
  showHeat();
  display.reset();
  for (const [index, film] of opened.entries()) {
    await film.load(preview(files[index], signal)).catch((error) => film.fail(error.message));
    update();
  }
}

/** `views` are the model's reading of each image, once there is a draft. */
export function name(views) {
  for (const [index, film] of films.entries()) {
    const title = views[index] ? capitalised(views[index]) : `Image ${index + 1}`;
    film.title = byId("hanging").children[index + 1].lastChild.textContent = title;
  }
}

export function showHeat(sentence) {
  const maps = sentence?.heat_maps ?? [];
  films.forEach((film, index) => film.paintHeat(maps[index]));
  const warm = maps.flat(2).some((value) => value > 0);
  let legend = "Reduced 8-bit pictures, not for diagnosis. Read the study in the PACS.";
  if (sentence) legend = warm ? `Where the model looked for: ${sentence.text}` : "No region stands out.";
  byId("legend-text").textContent = legend;
  byId("scale").hidden = !warm;
}

function choice(number) {
  const input = element("input", { type: "radio", name: "shown", value: number, defaultChecked: !number });
  input.dataset.key = number;
  return element("label", {}, input, "All");
}

function update() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    const only = Number(display.elements.shown.value);
    films.forEach((film, index) => (film.figure.hidden = only > 0 && index + 1 !== only));
    const shown = films.filter((film) => !film.figure.hidden);
    panes.style.setProperty("--columns", Math.ceil(Math.sqrt(shown.length || 1)));
    applyZoom();
    const table = windowTable();
    for (const film of shown) film.paint(table);
  });
}

/** DICOM's linear window (PS3.3 C.11.2.1.2), as a packed RGBA pixel for each grey. */
function windowTable() {
  const table = new Uint8ClampedArray(256 * 4).fill(255);
  for (let grey = 0; grey < 256; grey++) {
    const share = (grey - (level.valueAsNumber - 0.5)) / (width.valueAsNumber - 1) + 0.5;
    table.fill(255 * (invert.checked ? 1 - share : share), grey * 4, grey * 4 + 3);
  }
  return new Uint32Array(table.buffer);
}

/** Each image keeps its middle, unless `target` names the point to go there. */
function applyZoom(target) {
  const middles = films.map(({ pane }) =>
    pane === target?.pane
      ? target
      : {
          pane,
          x: (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth,
          y: (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight,
        },
  );
  panes.style.setProperty("--zoom", zoom.value);
  for (const { pane, x, y } of middles) {
    pane.scrollTo(x * pane.scrollWidth - pane.clientWidth / 2, y * pane.scrollHeight - pane.clientHeight / 2);
  }
}

function setWindow(newLevel, newWidth) {
  level.value = newLevel;
  width.value = newWidth;
  update();
}

display.addEventListener("input", update);
display.addEventListener("reset", update);
display.addEventListener("submit", (event) => event.preventDefault());
for (const preset of display.querySelectorAll("[data-level]")) {
  preset.addEventListener("click", () => setWindow(preset.dataset.level, preset.dataset.width));
}

// As in a PACS: across for the width, and down for the level. A finger scrolls instead.
panes.addEventListener("pointerdown", (start) => {
  const film = start.target.closest(".film");
  if (!film || start.button || start.pointerType === "touch") return;
  const [firstLevel, firstWidth] = [level.valueAsNumber, width.valueAsNumber];
  film.setPointerCapture(start.pointerId);
  film.onpointermove = (now) => setWindow(firstLevel + (now.y - start.y) / 2, firstWidth + now.x - start.x);
  film.onlostpointercapture = () => (film.onpointermove = null);
});

panes.addEventListener("dblclick", (click) => {
  const film = click.target.closest(".film");
  if (!film) return;
  zoom.value = zoom.valueAsNumber > 1 ? 1 : 2.5;
  const { x, y, width, height } = film.getBoundingClientRect();
  applyZoom({ pane: film.parentElement, x: (click.x - x) / width, y: (click.y - y) / height });
});
