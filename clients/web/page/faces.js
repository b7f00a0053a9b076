// A gallery: enrol, identify, and look at its eigenfaces.
import { Player } from "./player.js";
import { PEOPLE, portrait } from "./scene.js";
import { imageSource } from "./sources.js";
import { IMAGE_FILES, button, card, coalesced, dropZone, field, filePicker, h, picture, row, select, showBlob,
  soft, split } from "./ui.js";

const DEMO_MODEL = "web-drawings", OWN_MODEL = "web-photos", DEMO_POSES = 5, MOST_LISTED = 30;

/** The answer, or null if the gallery is yet to be made or filled. */
const orNoGallery = (answer) =>
  answer.catch((error) => (["no_model", "empty_model"].includes(error.code) ? null : Promise.reject(error)));

class Gallery {
  /** @param {import("./view.js").View} view */
  constructor(view) {
    this.view = view;
    /** @type {import("./sightd.js").IdentifiedFace[]} */
    this.found = [];
    /** @type {import("./sightd.js").ModelInfo | null} */
    this.info = null;
    this.demos = 0;
    this.ownModel = sessionStorage.getItem("model") ?? OWN_MODEL;
    this.model = h("input", { value: this.ownModel, autocapitalize: "off" });
    this.model.onchange = view.guarded(() => this.choose());
    this.input = select(["photo", "crop"], () => {});
    this.subject = h("input", { placeholder: "Who is it?", autocomplete: "off" });
    this.people = h("ul", "list");
    this.summary = soft();
    this.outcome = soft("Five to ten pictures of each person work best.");
    this.eigenfaces = h("img", { className: "sheet", alt: "The gallery's eigenfaces" });
    this.eigenCard = card("Eigenfaces", this.eigenfaces);
    this.eigenCard.hidden = true;
    this.refresh = coalesced(() => this.load());
    this.identify = coalesced(() => this.look());
    this.player = new Player(view, {
      stills: true,
      facing: "user",
      demo: () => this.demo(),
      onSource: view.guarded(() => this.onSource()),
      onFrame: this.identify,
      paint: () => this.paint(),
    });
  }

  /** Fills a gallery of its own with drawings, and shows one that is not among them. */
  async demo() {
    if (this.model.value !== DEMO_MODEL || this.info?.subjects !== PEOPLE.length) {
      const model = await this.view.api.createModel(DEMO_MODEL, { input: "crop" });
      for (const [person, name] of PEOPLE.entries())
        await model.enrol(name, Array.from({ length: DEMO_POSES }, (_, pose) => portrait(person, pose)));
      this.model.value = DEMO_MODEL;
      await this.refresh();
    }
    const file = portrait(this.demos % PEOPLE.length, DEMO_POSES + this.demos++);
    return { ...(await imageSource(file, file)), kind: "demo" };
  }

  /** Real faces do not belong among the drawings. */
  async onSource() {
    this.found = [];
    if (this.player.source?.kind === "demo" || this.model.value !== DEMO_MODEL) return;
    this.model.value = this.ownModel;
    this.input.value = "photo";
    this.info = null;
    await this.choose();
  }

  async choose() {
    if (this.model.value !== DEMO_MODEL) sessionStorage.setItem("model", (this.ownModel = this.model.value));
    await this.refresh();
    await this.identify();
  }

  async load() {
    const model = this.view.quiet.model(this.model.value), info = await orNoGallery(model.info());
    this.info = info;
    this.input.disabled = !!info?.images;
    if (info?.images) this.input.value = info.settings.input;
    this.summary.textContent = info?.images ? `${info.subjects} enrolled, from ${info.images} images.` : "Nobody yet.";
    const options = { limit: MOST_LISTED };
    const page = info && (await model.client.request("GET", `${model.path}/subjects`, { options })).json;
    const items = (page?.subjects ?? []).map((entry) => this.itemOf(model, entry));
    this.people.replaceChildren(...(await Promise.all(items)));
    const sheet = info?.images > 2 && this.view.api.model(model.name).eigenfaces({ count: 8, columns: 4 });
    showBlob(this.eigenfaces, sheet ? await sheet : undefined);
    this.eigenCard.hidden = !sheet;
  }

  async itemOf(model, { subject, images }) {
    const [first] = await model.images(subject);
    const erase = this.view.guarded(async () => {
      if (!confirm(`Erase ${subject} and their images from ${model.name}?`)) return;
      await model.deleteSubject(subject);
      await this.choose();
    });
    const face = first ? picture(await model.image(subject, first)) : "";
    const count = h("span", "soft", `× ${images}`);
    return h("li", {}, face, h("span", "name", subject), count, button("Erase", erase, "chip"));
  }

  async enrol(files) {
    const subject = this.subject.value.trim(), { api } = this.view;
    if (!subject) {
      this.subject.focus();
      throw new Error("Type the person's name first.");
    }
    const input = /** @type {"photo" | "crop"} */ (this.input.value);
    if (this.info?.settings.input !== input) await api.createModel(this.model.value, { input });
    const results = await api.model(this.model.value).enrol(subject, files);
    const refusals = results.flatMap(({ error }, i) => (error ? [`${files[i].name}: ${error.detail}`] : []));
    this.outcome.textContent = [`Enrolled ${results.length - refusals.length} for ${subject}.`, ...refusals].join(" ");
    await this.choose();
  }

  /** With nobody enrolled, faces are still found. */
  async look() {
    const { player, view } = this, { source } = player;
    if (!source) return;
    const known = this.info?.images && (await orNoGallery(view.api.model(this.model.value).identify(player.grab())));
    const found = known || (this.input.value === "photo" ? await view.api.detect(player.grab()) : []);
    if (source !== player.source) return;
    this.found = found;
    const names = found.map((face) => face.subject ?? "a stranger");
    player.tag.textContent = names.length ? `This is ${names.join(", ")}` : "No face";
    player.repaint();
  }

  paint() {
    if (this.input.value === "crop") return; // the box is the whole picture, which the tag names
    for (const { box, subject, candidates } of this.found) {
      const similarity = candidates?.length ? ` · ${candidates[0].similarity.toFixed(2)}` : "";
      this.player.mark(box, subject ? "#5dffc3" : "#ffe14d", (subject ?? "Stranger") + similarity);
    }
  }
}

/** @param {import("./view.js").View} view */
export function faces(view) {
  const gallery = new Gallery(view), { player } = gallery;
  const enrolFiles = view.guarded((files) => gallery.enrol(files));
  const enrolShown = view.guarded(() => {
    if (!player.source) throw new Error("Start the camera or open a file first.");
    return gallery.enrol([player.grab()]);
  });
  view.outputs = { eigenfaces: "eigenfaces.png" };
  view.suggest("POST", `/v1/models/${encodeURIComponent(gallery.ownModel)}/identify`, { image: { name: "photo.jpg" } });
  view.guarded(gallery.refresh)();
  player.pauseButton.hidden = true;
  player.tag.textContent = "Press Demo, start the camera, or drop a photo here";
  const enrolCard = card("Enrol", field("Name", gallery.subject),
    row(button("Enrol this picture", enrolShown, "primary"), filePicker("Files…", IMAGE_FILES, true, enrolFiles)),
    gallery.outcome);
  const settings = h("div", "two", field("Model", gallery.model), field("Input", gallery.input));
  return [split(
    [player.controls, player.stage, view.curl.element],
    [dropZone(enrolCard, enrolFiles), card("Gallery", settings, gallery.people, gallery.summary), gallery.eigenCard],
  )];
}
