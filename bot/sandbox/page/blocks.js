// Draws Block Kit. The server has already read mrkdwn into rich text.
// `scope` has: id, viewer, person(id), channel(id), group(id), press(block, button), and by block id, typed and fields.
import { el } from "./dom.js";
import { input, tickBoxes } from "./inputs.js";

const EMOJI = {
  "+1": "👍", "-1": "👎", alarm_clock: "⏰", bell: "🔔", eyes: "👀", gear: "⚙️", heavy_check_mark: "✔️",
  hourglass: "⌛", hourglass_flowing_sand: "⏳", information_source: "ℹ️", key: "🔑", lock: "🔒", memo: "📝",
  no_entry: "⛔", no_entry_sign: "🚫", octagonal_sign: "🛑", question: "❓", raised_hand: "✋", robot_face: "🤖",
  rocket: "🚀", speech_balloon: "💬", tada: "🎉", thumbsup: "👍", warning: "⚠️", wave: "👋",
  white_check_mark: "✅", x: "❌",
};
const STYLES = { code: "code", bold: "strong", italic: "em", strike: "s" };

const emoji = (name) => (Object.hasOwn(EMOJI, name) ? EMOJI[name] : `:${name}:`);
const mention = (text, mine) => el("span", { className: mine ? "mention mine" : "mention" }, text);

function link(url, ...children) {
  if (!/^(https?:\/\/|mailto:)/i.test(url)) return el("span", {}, ...children);
  // The page cancels the visit if the link is to one of its own messages.
  const onclick = () => document.dispatchEvent(new CustomEvent("visit", { detail: url, cancelable: true }));
  return el("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer", onclick }, ...children);
}

function date({ timestamp, format, fallback }) {
  const when = new Date(timestamp * 1000);
  const midnight = (day) => new Date(day).setHours(0, 0, 0, 0);
  const near = { "-1": "yesterday", 0: "today", 1: "tomorrow" }[Math.round((midnight(when) - midnight(Date.now())) / 864e5)];
  const tokens = {
    date_num: when.toLocaleDateString("sv"),
    time: when.toLocaleTimeString([], { timeStyle: "short" }),
    time_secs: when.toLocaleTimeString([], { timeStyle: "medium" }),
  };
  for (const [name, dateStyle] of [["date", "long"], ["date_short", "medium"], ["date_long", "full"]]) {
    tokens[name] = when.toLocaleDateString([], { dateStyle });
    tokens[`${name}_pretty`] = near ?? tokens[name];
  }
  const known = [...format.matchAll(/\{(\w+)\}/g)].every(([, name]) => Object.hasOwn(tokens, name));
  return known ? format.replace(/\{(\w+)\}/g, (_, name) => tokens[name]) : fallback || when.toLocaleString();
}

function button(element, scope, block) {
  const node = el("button", {
    className: `button ${element.style ?? ""}`,
    name: `${scope.id} ${block.block_id} ${element.action_id}`,
    ariaLabel: element.accessibility_label ?? null,
    title: element.url ?? "",
    onclick: async () => {
      if (element.confirm && !(await confirmed(element.confirm, scope))) return;
      if (element.url) link(element.url).click();
      node.ariaBusy = "true";
      await scope.press(block, element);
      node.ariaBusy = null;
    },
  }, draw(element.text, scope), element.url && " ↗");
  return node;
}

function confirmed(question, scope) {
  const dialog = document.getElementById("confirm");
  const choice = (label, value, style) =>
    el("button", { className: `button ${style}`, onclick: () => dialog.close(value) }, draw(label, scope));
  dialog.replaceChildren(
    el("h2", {}, draw(question.title, scope)),
    draw(question.text, scope),
    el("div", { className: "actions" }, choice(question.deny, "no", ""), choice(question.confirm, "yes", question.style ?? "primary")),
  );
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

function list(node, scope) {
  const items = node.elements.map((item) => el("li", {}, draw(item, scope)));
  const drawn = node.style === "ordered" ? el("ol", { start: (node.offset ?? 0) + 1 }, items) : el("ul", {}, items);
  drawn.style.marginLeft = `${(node.indent ?? 0) * 1.5}em`;
  if (node.indent % 2) drawn.classList.add("nested");
  return node.border ? el("blockquote", {}, drawn) : drawn;
}

const holding = (tag, className = "") => (node, scope, block) =>
  el(tag, { className }, node.elements.map((child) => draw(child, scope, block)));

const KINDS = {
  section: (block, scope) =>
    el(
      "div",
      { className: "section" },
      el(
        "div",
        {},
        block.text && draw(block.text, scope),
        block.fields && el("div", { className: "fields" }, block.fields.map((field) => draw(field, scope))),
      ),
      block.accessory && draw(block.accessory, scope, block),
    ),
  header: (block, scope) => el("h3", {}, draw(block.text, scope)),
  divider: () => el("hr"),
  context: holding("div", "context"),
  actions: holding("div", "actions"),
  input: (block, scope) => input(block, scope, (text) => draw(text, scope)),
  button,
  checkboxes: (element, scope, block) => tickBoxes(element, scope, block, (text) => draw(text, scope)),
  plain_text: ({ text, emoji: live }) =>
    el("span", { className: "words" }, live === false ? text : text.replace(/:([\w+-]+):/g, (_, name) => emoji(name))),
  rich_text: holding("div", "rich"),
  rich_text_section: holding("div", "words"),
  rich_text_quote: holding("blockquote", "words"),
  rich_text_preformatted: holding("pre"),
  rich_text_list: list,
  text: (node) => node.text,
  link: (node) => link(node.url, node.text ?? node.url),
  emoji: (node) => emoji(node.name),
  date: (node) => (node.url ? link(node.url, date(node)) : date(node)),
  user: (node, scope) => mention(`@${scope.person(node.user_id).name}`, node.user_id === scope.viewer),
  usergroup: (node, scope) => mention(`@${scope.group(node.usergroup_id)}`),
  channel: (node, scope) => mention(scope.channel(node.channel_id)),
  broadcast: (node) => mention(`@${node.range}`, true),
};

export function draw(node, scope, block = node) {
  let drawn = KINDS[node.type](node, scope, block);
  for (const [style, tag] of Object.entries(STYLES)) {
    if (node.style?.[style] === true) drawn = el(tag, {}, drawn);
  }
  return drawn;
}
