// One mark on the page. `saved` is what the server last said is on disk, and `draft` is what is not yet.

import { request } from "./request.js";

const TYPING_PAUSE_MS = 300;
const PARTS = ["points", "comment"];

export class Card {
  constructor(element, onSaved) {
    this.element = element;
    this.onSaved = onSaved;
    this.id = [element.dataset.file, element.dataset.question];
    this.saved = JSON.parse(element.dataset.state);
    this.draft = {};
    this.edits = 0;
    this.comment = this.find("textarea");
    this.amount = this.find(".amount");
    this.buttons = [...element.querySelectorAll("[data-points]")];
    this.listen();
    this.restoreDraft();
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  get shown() {
    return { ...this.saved, ...this.draft };
  }

  get isUnsaved() {
    return Object.keys(this.draft).length > 0;
  }

  listen() {
    for (const button of this.buttons) button.onclick = () => this.edit({ points: JSON.parse(button.dataset.points) });
    this.find(".keep").onclick = () => this.edit({ points: this.shown.points });
    this.comment.oninput = () => this.edit({ comment: this.comment.value }, TYPING_PAUSE_MS);
    this.comment.onblur = () => this.save();
    if (this.amount) this.amount.oninput = () => this.edit({ points: readNumber(this.amount.value) }, TYPING_PAUSE_MS);
    this.find(".use-mine").onclick = () => this.resolve(this.draft);
    this.find(".use-theirs").onclick = () => this.resolve(without(this.draft, this.disputed));
    this.find(".use-both").onclick = () =>
      this.resolve({ ...this.draft, comment: `${this.theirs.comment}\n${this.draft.comment}` });
  }

  /** Give these points, if the card has a button for them. */
  give(points) {
    this.buttons.find((button) => JSON.parse(button.dataset.points) === points)?.click();
  }

  addComment(text) {
    const present = this.shown.comment;
    if (!present.includes(text)) this.edit({ comment: present ? `${present}\n${text}` : text });
  }

  edit(changes, delay = 0) {
    Object.assign(this.draft, changes);
    this.edits += 1;
    this.storeDraft();
    this.show();
    if (!this.problem) this.say("Saving…");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), delay);
  }

  /** One request at a time, so that an older text cannot overtake a newer one. */
  save() {
    this.queue = (this.queue ?? Promise.resolve()).then(() => this.send());
    return this.queue;
  }

  async send() {
    if (!this.isUnsaved || this.theirs) return;
    const [file, question] = this.id;
    const changes = { ...this.draft };
    const reply = await request("mark", { file, question, changes, seen: this.saved });
    this.edits += 1;
    if (reply.problem) {
      if (reply.status === 409) this.dispute(reply.card);
      return this.fail(`Not saved. ${reply.problem}`);
    }
    this.saved = { ...this.saved, ...changes };
    this.draft = without(this.draft, PARTS.filter((part) => this.draft[part] === changes[part]));
    this.storeDraft();
    this.take(reply.card);
    this.say(this.isUnsaved ? "Saving…" : "Saved.");
    this.onSaved();
  }

  /** Show what is on disk now, apart from what is being changed here. */
  take(state) {
    if (!state) return this.fail("This file no longer counts. Reload the page.");
    const untouched = without(state, Object.keys(this.draft));
    const differs = PARTS.some((part) => part in untouched && untouched[part] !== this.saved[part]);
    Object.assign(this.saved, untouched);
    this.show();
    if (!this.isUnsaved && (differs || this.problem)) this.say(differs ? "Changed elsewhere." : "");
  }

  dispute(theirs) {
    this.theirs = theirs;
    this.disputed = PARTS.filter((part) => part in this.draft && theirs[part] !== this.saved[part]);
    const texts = { points: `${theirs.points ?? "no"} points`, comment: theirs.comment };
    this.find(".theirs").textContent = this.disputed.map((part) => texts[part]).join(", ");
    this.find(".use-both").hidden = !this.disputed.includes("comment");
    this.find(".conflict").hidden = false;
  }

  resolve(draft) {
    [this.saved, this.theirs, this.draft] = [this.theirs, null, {}];
    this.find(".conflict").hidden = true;
    this.say("");
    this.edit(draft);
    if (!this.isUnsaved) this.say("");
  }

  show() {
    const { points, comment, doubt, open } = this.shown;
    for (const button of this.buttons) button.setAttribute("aria-pressed", JSON.parse(button.dataset.points) === points);
    if (this.comment.value !== comment) this.comment.value = comment;
    if (this.amount && readNumber(this.amount.value) !== points) this.amount.value = points ?? "";
    this.find(".doubt").hidden = !doubt;
    this.find(".why").textContent = doubt.replace(/^the /, "The ");
    this.element.classList.toggle("open", open);
  }

  say(text) {
    this.problem = false;
    this.find(".status").textContent = text;
    this.element.classList.remove("failed");
  }

  fail(text) {
    this.problem = true;
    this.find(".status").textContent = text;
    this.element.classList.add("failed");
  }

  // The browser keeps unsaved work, so that it outlasts a reload or a restart of the server.
  storeDraft() {
    const key = `foldwise ${this.id}`;
    try {
      if (this.isUnsaved) localStorage.setItem(key, JSON.stringify([this.draft, this.saved]));
      else localStorage.removeItem(key);
    } catch {
      // Storage may be full or switched off. The text is still on the card.
    }
  }

  restoreDraft() {
    this.show();
    try {
      const [draft, seen] = JSON.parse(localStorage.getItem(`foldwise ${this.id}`));
      for (const part in draft) this.saved[part] = seen[part];
      this.edit(draft);
    } catch {
      // There is no draft.
    }
  }
}

/** Text that is no number stays text, and the server refuses it. */
function readNumber(text) {
  const plain = text.trim().replace(",", ".").replace(/[−–]/, "-");
  return plain === "" ? null : Number.isFinite(Number(plain)) ? Number(plain) : text;
}

function without(object, keys) {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
