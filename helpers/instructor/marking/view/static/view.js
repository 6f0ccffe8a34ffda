// What every page of the view does: watch the server, follow the keyboard, and settle rows for review.

import { Card } from "./card.js";
import { request } from "./request.js";

const REFRESH_MS = 2000;
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const cards = all(".card").map((element) => new Card(element, refresh));
let current;
let refreshes = 0;

function announce(text) {
  $("#banner").textContent = text;
  $("#banner").hidden = !text;
}

async function refresh() {
  const number = ++refreshes;
  const edits = cards.map((card) => card.edits);
  const { item, total } = $("#count")?.dataset ?? {};
  const reply = await request("status", { cards: cards.map((card) => card.id), item: JSON.parse(item ?? null), total });
  if (number !== refreshes) return;
  if (reply.problem) {
    announce(`Nothing can be saved now. ${reply.problem}`);
    for (const card of cards) {
      if (card.isUnsaved) card.fail(`Not saved. ${reply.problem}`);
      else if (card === current) card.fail(reply.problem);
      else card.say("");
    }
    return;
  }
  const isOld = reply.version !== $("#top").dataset.version;
  announce(reply.publishing || (isOld ? "Files or students have changed. Reload the page to see them." : ""));
  cards.forEach((card, at) => {
    // A reply that was under way during an edit is older than the card.
    if (card.edits === edits[at]) card.take(reply.cards[at]);
    if (card.problem) card.save();
  });
  if (reply.count) $("#count").textContent = reply.count;
  if (reply.comments) offerComments(reply.comments);
}

function offerComments(texts) {
  const list = $("#comments");
  // Buttons must not move under the pointer or the keyboard.
  if (list.children.length && list.matches(":hover, :focus-within")) return;
  const buttons = texts.map((text) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: text });
    button.onclick = () => {
      current?.addComment(text);
      goTo(current);
    };
    return button;
  });
  list.replaceChildren(...(buttons.length ? buttons : ["Comments that you write appear here."]));
}

function select(card) {
  current = card;
  for (const each of cards) each.element.classList.toggle("current", each === card);
}

function goTo(card) {
  if (!card) return;
  card.element.focus({ preventScroll: true });
  select(card);
  card.element.scrollIntoView({ block: "nearest" });
}

function isInSight(card) {
  const { top, bottom } = card.element.getBoundingClientRect();
  return bottom > $("#top").offsetHeight && top < innerHeight;
}

async function leave(address) {
  await Promise.all(cards.map((card) => card.save()));
  location.href = address;
}

function step(by) {
  const card = cards[cards.indexOf(current) + by];
  const link = $(by > 0 ? "#next" : "#previous");
  if (card) goTo(card);
  else if (link) leave(link.href);
}

function toggleNames() {
  const address = new URL(location);
  if (address.searchParams.has("names")) address.searchParams.delete("names");
  else address.searchParams.set("names", "hidden");
  address.searchParams.delete("page");
  leave(address);
}

const addHalf = () => current?.give(Math.floor(current.shown.points ?? 0) + 0.5);
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  u: () => current?.give(null),
  ".": addHalf,
  ",": addHalf,
  c: () => current?.comment.focus(),
  r: () => $("#comments button")?.focus(),
  n: () => current?.find(".notebook").click(),
  h: toggleNames,
  ...Object.fromEntries([..."0123456789"].map((digit) => [digit, () => current?.give(Number(digit))])),
};
// A sentence that is typed outside the comment box must not run as shortcuts, and change marks.
const TYPING_MS = 1500;
let typingUntil = 0;

addEventListener("keydown", (event) => {
  if (event.key === "Escape") return goTo(current);
  if (event.target.matches("textarea, input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.length !== 1 || event.key === " ") return;
  if (event.key in KEYS && event.timeStamp > typingUntil) {
    event.preventDefault();
    // After scrolling with the mouse, a key must not mark a card that is out of sight.
    if (current && !isInSight(current)) goTo(cards.find(isInSight) ?? current);
    else KEYS[event.key]();
  } else if (current) {
    typingUntil = event.timeStamp + TYPING_MS;
    announce("To write a comment, press c or click its box first.");
  }
});

async function settle(element, more) {
  await Promise.all(cards.map((card) => card.save()));
  const { how, target, student } = element.dataset;
  const reply = await request("settle", { how, target, student, ...more });
  if (!reply.problem) return location.reload();
  const note = element.closest(".file, p").appendChild($(".refusal") ?? document.createElement("p"));
  Object.assign(note, { className: "refusal box not-yet", role: "alert", textContent: `Not saved. ${reply.problem}` });
}

for (const button of all("button[data-how]")) button.onclick = () => settle(button);
for (const form of all("form[data-how]")) {
  form.elements.student.append($("#students").content.cloneNode(true));
  form.onsubmit = (event) => {
    event.preventDefault();
    const student = form.elements.student.value;
    settle(form, { student: student === "separate" ? "" : student, all: Boolean(form.elements.all?.checked) });
  };
}
for (const card of cards) card.element.addEventListener("focusin", () => select(card));
for (const link of all("a[href^='/']:not([target])")) {
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    leave(link.href);
  };
}
$("#names").onclick = toggleNames;
addEventListener("beforeunload", (event) => cards.some((card) => card.isUnsaved) && event.preventDefault());

if ($("#count")?.dataset.item) goTo(cards.find((card) => card.saved.open) ?? cards[0]);
else select(cards[0]);
(async function watch() {
  await refresh();
  setTimeout(watch, REFRESH_MS);
})();
