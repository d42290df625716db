// Draws a list of messages, and keeps the reader's place in it.
import { draw } from "./blocks.js";
import { el, sync } from "./dom.js";

export function avatar(person, app) {
  if (person.id === app) return el("img", { className: "avatar", src: "/page/icon.svg", alt: "" });
  const node = el("span", { className: "avatar", ariaHidden: "true" }, person.name[0]);
  node.style.background = `hsl(${[...person.id].reduce((hue, letter) => (hue * 37 + letter.charCodeAt()) % 360, 0)} 42% 40%)`;
  return node;
}

function file({ name, size, link }) {
  return el(
    "a",
    { className: "file", href: new URL(link).pathname, target: "_blank", rel: "noopener" },
    el("strong", {}, name),
    el("span", { className: "quiet" }, `${size.toLocaleString("en")} bytes`),
  );
}

function message(item, page, pane) {
  if (item.empty) return el("p", { className: "empty" }, item.empty);
  const author = page.person(item.author);
  const scope = page.scope(item, pane);
  const time = new Date(item.ts * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const replies = el(
    "button",
    { className: "replies", name: `replies ${item.ts}`, onclick: () => page.openThread(item.ts) },
    item.replies === 1 ? "1 reply" : `${item.replies} replies`,
    item.asks && el("span", { className: "pill" }, "Waiting for an answer"),
  );
  const start = el("button", { className: "start-thread", onclick: () => page.openThread(item.ts, true) }, "Start a thread");
  const article = el(
    "article",
    { className: ["message", ...["ephemeral", "waiting"].filter((flag) => item[flag])].join(" ") },
    avatar(author, page.app),
    el(
      "div",
      { className: "body" },
      el(
        "header",
        {},
        el("strong", {}, author.name),
        author.bot && el("span", { className: "tag" }, "APP"),
        el("time", {}, time),
        item.ephemeral && el("span", { className: "only" }, "Only visible to you"),
        item.replies === 0 && !item.ephemeral && start,
      ),
      item.deleted ? el("p", { className: "quiet" }, "This message was deleted.") : item.blocks.map((block) => draw(block, scope)),
      item.files?.map(file),
      item.replies && replies,
      item.thinking && el("p", { className: "quiet thinking" }, `${page.person(page.app).name} ${item.thinking}`),
    ),
  );
  article.dataset.ts = item.ts;
  return article;
}

// `place` names what the list shows. A new place starts at its end; the same one follows only a reader who is there.
export function showMessages(list, place, items, page) {
  const moved = list.dataset.place !== place;
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 60;
  const typing = list.contains(document.activeElement) && document.activeElement.matches("input, textarea, select");
  const count = list.children.length;
  if (moved) list.replaceChildren();
  list.dataset.place = place;
  sync(list, items, (item) => message(item, page, list.id));
  if (moved || (atEnd && !typing) || (items.length > count && items.at(-1).ephemeral)) list.scrollTop = list.scrollHeight;
}
