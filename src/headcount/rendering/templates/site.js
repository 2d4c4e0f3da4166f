"use strict";
const cameras = JSON.parse(document.getElementById("cameras").textContent);
const note = document.getElementById("note");
const FIELDS = {
  zones: [["name", "Name"], ["threshold", "Alert over"], ["for_seconds", "for seconds"], ["area_m2", "Area, m²"], ["dwell", "Dwell"]],
  lines: [["name", "Name"]],
  ignore: [],
};
const KEYS = ["name", "source", "recordings", "model", "fps", "size", "ignore", "zones", "lines"];
let isSaved = true;

const cornersOf = (kind, shape) => ({ zones: shape.polygon, lines: [shape.from, shape.to], ignore: shape })[kind];

function drawn(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const added = (parent, tag, properties = {}) => parent.appendChild(Object.assign(document.createElement(tag), properties));

class Editor {
  constructor(section, camera) {
    Object.assign(this, { section, camera, svg: section.querySelector("svg"), tool: null, corners: [], dragged: null });
    for (const kind in FIELDS) camera[kind] ??= [];
    for (const zone of camera.zones.filter((each) => each.size)) {
      zone.polygon = zone.polygon.map((corner) => corner.map((at, axis) => (at * camera.size[axis]) / zone.size[axis]));
      delete zone.size;
    }
    this.svg.setAttribute("viewBox", `0 0 ${camera.size.join(" ")}`);
    for (const button of section.querySelectorAll("[data-tool]")) {
      button.onclick = () => {
        const wasOn = this.tool === button.dataset.tool;
        editors.forEach((editor) => editor.finish());
        this.choose(wasOn ? null : button.dataset.tool);
        button.blur();
      };
    }
    this.svg.onclick = (event) => this.click(event);
    this.svg.ondblclick = () => this.finish();
    this.svg.onpointermove = (event) => {
      if (!this.dragged) return;
      this.dragged.splice(0, 2, ...this.place(event));
      this.changed();
    };
    this.svg.onlostpointercapture = () => (this.dragged = null);
    this.draw();
    this.list();
  }

  place(event) {
    const box = this.svg.getBoundingClientRect();
    const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    // A click near the edge means the edge, so that nobody slips past outside a shape.
    return shares.map((share, axis) => Math.round((share < 0.015 ? 0 : share > 0.985 ? 1 : share) * this.camera.size[axis]));
  }

  choose(tool) {
    Object.assign(this, { tool, corners: [] });
    for (const button of this.section.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
    this.svg.classList.toggle("drawing", tool !== null);
    this.draw();
  }

  click(event) {
    if (!this.tool) return;
    const corner = this.place(event);
    const isAt = (other) => other && Math.hypot(other[0] - corner[0], other[1] - corner[1]) < this.camera.size[0] / 100;
    if (this.corners.length > 2 && isAt(this.corners[0])) return this.finish();
    if (!isAt(this.corners.at(-1))) this.corners.push(corner);
    if (this.tool === "lines" && this.corners.length === 2) return this.finish();
    this.draw();
  }

  finish() {
    const { tool, corners } = this;
    if (tool && corners.length >= (tool === "lines" ? 2 : 3)) {
      let name, number = 0;
      do name = `${tool.slice(0, -1)} ${++number}`;
      while (this.camera[tool].some((shape) => shape.name === name));
      const shapes = { zones: { name, polygon: corners, for_seconds: 10 }, lines: { name, from: corners[0], to: corners[1] }, ignore: corners };
      this.camera[tool].push(shapes[tool]);
      this.changed();
      this.list();
    }
    this.choose(null);
  }

  changed() {
    isSaved = false;
    Object.assign(note, { textContent: "Not saved yet.", className: "note" });
    this.draw();
  }

  draw() {
    const unit = this.camera.size[0] / 150;
    this.svg.replaceChildren();
    for (const kind in FIELDS) {
      for (const shape of this.camera[kind]) {
        const group = drawn(this.svg, "g", { class: kind, "font-size": 2.5 * unit });
        const corners = cornersOf(kind, shape);
        const [x, y] = [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);
        drawn(group, "polygon", { points: corners.join(" ") });
        if (kind === "lines") {
          const angle = (Math.atan2(shape.to[1] - shape.from[1], shape.to[0] - shape.from[0]) * 180) / Math.PI;
          const arrow = [[0, 0], [0, 6], [-1, 4.5], [0, 6], [1, 4.5]].map((point) => point.map((at) => at * unit));
          drawn(group, "polyline", { points: arrow.join(" "), transform: `translate(${x} ${y}) rotate(${angle})` });
        }
        drawn(group, "text", { x, y: y - (kind === "lines") * 2.5 * unit }, shape.name ?? "ignored");
        for (const corner of corners) {
          drawn(group, "circle", { cx: corner[0], cy: corner[1], r: 0.8 * unit }).onpointerdown = (event) => {
            this.dragged = corner;
            this.svg.setPointerCapture(event.pointerId);
          };
        }
      }
    }
    const group = drawn(this.svg, "g", { class: this.tool ?? "" });
    drawn(group, "polyline", { points: this.corners.join(" ") });
    for (const [cx, cy] of this.corners) drawn(group, "circle", { cx, cy, r: 0.8 * unit });
  }

  list() {
    const list = this.section.querySelector("ul");
    list.replaceChildren();
    for (const kind in FIELDS) {
      this.camera[kind].forEach((shape, index) => {
        const row = added(list, "li");
        added(row, "strong", { textContent: { zones: "Zone ", lines: "Line ", ignore: `Ignored region ${index + 1} ` }[kind] });
        for (const [key, caption] of FIELDS[kind]) {
          const type = { name: "text", dwell: "checkbox" }[key] ?? "number";
          const limits = { min: key === "area_m2" ? 0.01 : 0, step: "any", required: key === "name" };
          const input = added(added(row, "label", { textContent: `${caption} ` }), "input", { type, ...limits });
          input[type === "checkbox" ? "checked" : "value"] = shape[key] ?? "";
          input.oninput = () => {
            const number = input.value === "" ? undefined : input.valueAsNumber;
            shape[key] = { text: input.value.trim(), checkbox: input.checked || undefined, number }[type];
            this.changed();
          };
        }
        const act = (textContent, action) => added(row, "button", { textContent, onclick: () => (action(), this.changed(), this.list()) });
        if (kind === "lines") act("Turn around", () => ([shape.from, shape.to] = [shape.to, shape.from]));
        act("Delete", () => this.camera[kind].splice(index, 1));
      });
    }
  }
}

// JSON's strings are YAML's too, but for a few characters that YAML takes for breaks or forbids.
function flow(value) {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (typeof value !== "object") {
    return JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }
  const hasLimit = (value.threshold ?? value.threshold_per_m2) !== undefined;
  const kept = Object.entries(value).filter(([key, each]) => each !== undefined && (key !== "for_seconds" || hasLimit));
  return `{${kept.sort(([a], [b]) => (b === "name") - (a === "name")).map(([key, each]) => `${key}: ${flow(each)}`).join(", ")}}`;
}

function siteFile() {
  const lines = (camera) =>
    KEYS.filter((key) => camera[key] !== undefined && camera[key].length !== 0).flatMap((key) =>
      key in FIELDS ? [`${key}:`, ...camera[key].map((shape) => `  - ${flow(shape)}`)] : [`${key}: ${flow(camera[key])}`],
    );
  return `cameras:\n${cameras.map((camera) => `  - ${lines(camera).join("\n    ")}\n`).join("")}`;
}

function mistake() {
  for (const camera of cameras) {
    for (const kind of ["zones", "lines"]) {
      const names = camera[kind].map((shape) => shape.name);
      if (names.includes("") || new Set(names).size < names.length) return `Each of the ${kind} of ${camera.name} needs a name of its own.`;
    }
    const bare = camera.zones.find((zone) => zone.threshold_per_m2 !== undefined && !zone.area_m2);
    if (bare) return `${bare.name} has a threshold for each m², and so needs an area.`;
  }
}

const editors = [...document.querySelectorAll("section")].map((section, index) => new Editor(section, cameras[index]));

document.getElementById("save").onclick = () => {
  editors.forEach((editor) => editor.finish());
  if (![...document.querySelectorAll("input")].every((input) => input.reportValidity())) return;
  if (mistake()) return Object.assign(note, { textContent: mistake(), className: "flagged" });
  const href = URL.createObjectURL(new Blob([siteFile()], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: "site.yaml" }).click();
  isSaved = true;
  Object.assign(note, { textContent: "Saved with your downloads. Put it in place of the site file.", className: "note" });
};
onkeydown = (event) => {
  if (event.key === "Enter") editors.forEach((editor) => editor.finish());
  if (event.key === "Escape") editors.forEach((editor) => editor.choose(null));
};
onbeforeunload = (event) => {
  if (!isSaved) event.preventDefault();
};
