// One image on screen: its greys through the window, and a heat map over them.

import { element } from "./dom.js";

const HEAT_SIDE = 192;
const COOL = [230, 60, 20], HOT = [255, 225, 60]; // as in the heat maps that go to the PACS

export class Film {
  #greys;
  #picture = element("canvas", { className: "picture" });
  #heat = element("canvas", { className: "heat", width: HEAT_SIDE, height: HEAT_SIDE });
  #title = element("b");

  constructor(name) {
    this.pane = element("div", { className: "pane", tabIndex: 0, role: "group" }, element("p", {}, "Loading…"));
    this.figure = element("figure", {}, this.pane, element("figcaption", {}, this.#title, name));
  }

  set title(text) {
    this.#title.textContent = this.pane.ariaLabel = text;
  }

  async load(png) {
    const bitmap = await createImageBitmap(await png);
    const { width, height } = bitmap;
    const context = Object.assign(this.#picture, { width, height }).getContext("2d");
    context.drawImage(bitmap, 0, 0);
    const { data } = context.getImageData(0, 0, width, height);
    this.#greys = new Uint8Array(width * height).map((_, index) => data[index * 4]);
    const film = element("div", { className: "film" }, this.#picture, this.#heat);
    film.style.setProperty("--aspect", width / height);
    this.pane.replaceChildren(film);
  }

  fail(message) {
    this.pane.replaceChildren(element("p", { className: "failed" }, `No picture. ${message}`));
  }

  /** `table` has a packed RGBA pixel for each of the 256 greys. */
  paint(table) {
    const greys = this.#greys;
    if (!greys) return;
    const image = new ImageData(this.#picture.width, this.#picture.height);
    const pixels = new Uint32Array(image.data.buffer);
    for (let index = 0; index < pixels.length; index++) pixels[index] = table[greys[index]];
    this.#picture.getContext("2d").putImageData(image, 0, 0);
  }

  /** `grid` is rows of values from 0 to 1, spread evenly over the whole image. Without one, the map goes. */
  paintHeat(grid) {
    const context = this.#heat.getContext("2d", { willReadFrequently: true });
    context.clearRect(0, 0, HEAT_SIDE, HEAT_SIDE);
    if (!grid) return;
    const coarse = element("canvas", { width: grid[0].length, height: grid.length });
    const values = Uint8ClampedArray.from(grid.flat().flatMap((value) => [value * 255, 0, 0, 255]));
    coarse.getContext("2d").putImageData(new ImageData(values, coarse.width), 0, 0);
    context.imageSmoothingQuality = "high";
    context.drawImage(coarse, 0, 0, HEAT_SIDE, HEAT_SIDE);
    const image = context.getImageData(0, 0, HEAT_SIDE, HEAT_SIDE);
    for (let at = 0; at < image.data.length; at += 4) {
      const strength = image.data[at] / 255;
      const colour = COOL.map((cool, channel) => cool + (HOT[channel] - cool) * strength);
      image.data.set([...colour, 255 * 0.55 * strength ** 1.5], at);
    }
    context.putImageData(image, 0, 0);
  }
}
