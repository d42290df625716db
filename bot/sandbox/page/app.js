// What the person is looking at, and keeping it up to date.
import { byId, el, sync } from "./dom.js";
import { avatar, showMessages } from "./messages.js";

let view; // the server's latest picture of the workspace, as one person sees it
let channel, thread;
let watching; // aborts the request that waits for the next change
let following = false; // after a command, open the next thread that appears
const read = new Set(); // viewer and ts of each message that has been on the screen
const known = new Set(); // the same, for each message that has arrived
const drafts = new Map(); // half-typed replies, by viewer and ts

const key = (message) => `${view.viewer} ${message.ts}`;
const person = (id) => view.people.find((each) => each.id === id) ?? { id, name: id };
const label = (place) => (place.direct ? person(view.app).name : `${place.private ? "🔒 " : "#"}${place.name}`);

const page = {
  person,
  get app() { return view.app; },
  openThread(ts) { show(channel, ts); byId("replies").focus(); },
  scope(message) {
    const user = view.viewer;
    if (!drafts.has(key(message))) drafts.set(key(message), new Map());
    const typed = drafts.get(key(message));
    return {
      id: message.ts,
      viewer: user,
      person,
      typed,
      channel(id) {
        const place = view.channels.find((each) => each.id === id);
        return place ? label(place) : view.channel_names[id] ? `#${view.channel_names[id]}` : "🔒 private channel";
      },
      press: ({ block_id }, { action_id, value }) =>
        send("click", { user, ts: message.ts, block_id, action_id, value, typed: Object.fromEntries(typed) }),
    };
  },
};

function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (byId("toast").textContent = ""), 7000);
}

async function send(action, body) {
  const ack = await fetch(`/page/${action}`, { method: "POST", body: JSON.stringify(body) })
    .then((response) => response.json())
    .catch(() => ({ text: "The sandbox did not answer." }));
  if (!ack.ok) toast(ack.text);
  return ack.ok;
}

function drawPerson(each) {
  return el(
    "button",
    { className: "person", name: each.id, ariaPressed: String(each.chosen), onclick: () => watch(each.id) },
    avatar(each),
    el("span", {}, el("strong", {}, each.name), " ", el("small", {}, each.title)),
    each.asked && el("span", { className: "dot", role: "img", ariaLabel: "named on a waiting card", title: "Named on a waiting card" }),
  );
}

function drawChannel(each) {
  return el(
    "button",
    { className: each.unread ? "unread" : "", name: each.id, ariaCurrent: String(each.chosen), onclick: () => enter(each.id) },
    each.label,
    each.unread && el("span", { className: each.pinged ? "dot" : "dot faint", role: "img", ariaLabel: each.pinged ? "new for you" : "unread" }),
  );
}

// A thread whose first message is gone still needs a way in.
function firstMessages(messages) {
  const first = new Map(messages.filter((each) => !each.thread).map((each) => [each.ts, each]));
  for (const { thread: ts } of messages) {
    if (ts && !first.has(ts)) first.set(ts, { ts, author: view.app, deleted: true });
  }
  return [...first.values()].sort((a, b) => a.ts.localeCompare(b.ts));
}

function show(nextChannel, nextThread) {
  const place = view.channels.find((each) => each.id === nextChannel) ?? view.channels.find((each) => !each.direct) ?? view.channels[0];
  const here = view.messages.filter((each) => each.channel === place.id);
  const first = firstMessages(here);
  const replies = (ts) => here.filter((each) => each.thread === ts);
  const opening = first.find((each) => each.ts === nextThread);
  [channel, thread] = [place.id, opening?.ts];
  here.filter((each) => !each.thread || each.thread === thread).forEach((each) => read.add(key(each)));

  byId("title").textContent = byId("thread-about").textContent = label(place);
  byId("about").textContent = place.direct ? "Direct message" : place.archived ? "Archived"
    : place.members.includes(view.app) ? `${place.members.length} members` : `${person(view.app).name} is not in this channel`;
  byId("thread").hidden = !opening;
  const items = first.map((each) => ({ ...each, replies: replies(each.ts).length, asks: replies(each.ts).some((reply) => reply.waiting) }));
  showMessages(byId("messages"), `${view.viewer} ${channel}`, items.length ? items : [{ empty: "Nothing here yet. Try a command below." }], page);
  showMessages(byId("replies"), `${view.viewer} ${thread}`, opening ? [opening, ...replies(thread)] : [], page);

  const people = view.people.filter((each) => !each.bot && !each.deleted);
  sync(byId("people"), people.map((each) => ({ ...each, chosen: each.id === view.viewer })), drawPerson);
  const entries = view.channels.map((each) => {
    const unread = view.messages
      .filter((message) => message.channel === each.id && !read.has(key(message)))
      .filter((message) => !message.thread || message.mentions || each.direct);
    const pinged = each.direct || unread.some((message) => message.mentions);
    return { id: each.id, direct: each.direct, label: label(each), chosen: each === place, unread: unread.length > 0, pinged };
  });
  sync(byId("channels"), entries.filter((each) => !each.direct), drawChannel);
  sync(byId("directs"), entries.filter((each) => each.direct), drawChannel);
}

function enter(id) {
  show(id, view.messages.findLast((each) => each.channel === id && each.waiting)?.thread);
}

// Opens a new card's thread, unless that would take away something that the person is in the middle of.
function update(before) {
  const fresh = view.messages.filter((each) => !known.has(key(each)));
  fresh.forEach((each) => known.add(key(each)));
  const newest = (messages) => messages.findLast((each) => each.waiting);
  const here = (each) => each.channel === channel;

  if (before?.viewer !== view.viewer) {
    const [, linkedChannel, seconds, micros] = (!before && location.pathname.match(/^\/archives\/(\w+)\/p(\d+)(\d{6})$/)) || [];
    if (linkedChannel) return show(linkedChannel, new URLSearchParams(location.search).get("thread_ts") ?? `${seconds}.${micros}`);
    const card = newest(view.messages.filter((each) => each.thread === thread)) ?? newest(view.messages.filter(here)) ?? newest(view.messages);
    return card ? show(card.channel, card.thread) : show(channel, thread);
  }
  const coversComposer = getComputedStyle(byId("thread")).position === "absolute";
  const answering = view.messages.some((each) => each.thread === thread && each.waiting) && !following;
  const typing = [...byId("replies").querySelectorAll("input, textarea")].some((box) => box === document.activeElement);
  const busy = typing || (thread && answering) || (coversComposer && byId("command").value);
  const next = fresh.findLast((each) => here(each) && each.thread && (each.waiting || following));
  if (next) following = false;
  show(channel, next && !busy ? next.thread : thread);

  const onScreen = (each) => here(each) && (each.thread ? each.thread === thread : !(thread && coversComposer));
  const missed = fresh.findLast((each) => each.ephemeral && !onScreen(each));
  if (missed) toast(missed.summary.replace(/<@(\w+)>/g, (_, id) => `@${person(id).name}`));
}

function suggest(text) {
  const onclick = () => {
    byId("command").value = text;
    byId("command").focus();
  };
  return el("button", { type: "button", onclick }, text);
}

async function watch(user) {
  watching?.abort();
  const { signal } = (watching = new AbortController());
  let after = "";
  while (!signal.aborted) {
    const next = await fetch(`/page/view?${new URLSearchParams({ user, after })}`, { signal })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    if (signal.aborted) return;
    byId("offline").hidden = Boolean(next);
    after = next?.version ?? "";
    if (!next) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      continue;
    }
    const before = view;
    view = next;
    byId("notice").hidden = !view.notice;
    byId("notice").textContent = view.notice;
    sync(byId("suggestions"), view.suggestions, suggest);
    update(before);
  }
}

byId("close-thread").onclick = () => {
  show(channel);
  byId("messages").focus();
};
byId("command").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const box = byId("command");
  const text = box.value;
  if (!text.trim() || !view) return;
  box.value = "";
  following = true;
  byId("messages").scrollTop = byId("messages").scrollHeight;
  if (await send("command", { user: view.viewer, channel, text })) return;
  following = false;
  box.value ||= text;
};

watch("");
