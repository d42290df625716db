// What the person is looking at, and keeping it up to date.
import { composer } from "./composer.js";
import { byId, el, sync } from "./dom.js";
import { avatar, showMessages } from "./messages.js";
import { base, post, send, toast } from "./server.js";
import { showHome, showModal } from "./views.js";

let view; // the server's latest picture of the workspace, as one person sees it
let channel, thread;
let watching; // aborts the request that waits for the next change
let following = false; // after addressing the app, open the next thread that appears
const read = new Set(); // viewer and ts of each message that has been on the screen
const known = new Set(); // the same, for each message that has arrived
const drafts = new Map(); // what is in the inputs of each message and view, by viewer, pane and ts
const HOME = "home"; // in place of a channel's id
const VIEWER = `viewer ${base}`; // in the tab's own storage, so that two tabs can be two people

const key = (message) => `${view.viewer} ${message.ts}`;
const person = (id) => view.people.find((each) => each.id === id) ?? { id, name: id };
const label = (place) => (place.direct ? person(view.app).name : `${place.private ? "🔒 " : "#"}${place.name}`);

const page = {
  person,
  get app() { return view.app; },
  openThread(ts, toWrite) {
    show(channel, ts);
    byId(toWrite ? "reply" : "replies").focus();
  },
  scope({ ts }, pane) {
    const user = view.viewer;
    const id = `${user} ${pane} ${ts}`;
    if (!drafts.has(id)) drafts.set(id, { typed: new Map(), fields: new Map() });
    const { typed, fields } = drafts.get(id);
    return {
      id,
      viewer: user,
      person,
      typed,
      fields,
      group: (id) => view.group_names[id] ?? id,
      channel(id) {
        const place = view.channels.find((each) => each.id === id);
        return place ? label(place) : view.channel_names[id] ? `#${view.channel_names[id]}` : "🔒 private channel";
      },
      press: ({ block_id }, { action_id, value }) =>
        send("click", { user, ts, block_id, action_id, value, typed: Object.fromEntries(typed) }),
    };
  },
};

const appName = () => person(view.app).name;

const inChannel = composer(byId("composer"), {
  appName,
  async submit(text, files) {
    const isCommand = text.startsWith("/");
    if (isCommand && files.length) return toast(`As in Slack, a command carries no files. Mention @${appName()} instead.`);
    following = isCommand || channel.startsWith("D") || text.toLowerCase().includes(`@${appName().toLowerCase()}`);
    byId("messages").scrollTop = byId("messages").scrollHeight;
    const sent = await send(isCommand ? "command" : "say", { user: view.viewer, channel, text, files });
    following &&= sent;
    return sent;
  },
});

const inThread = composer(byId("thread-composer"), {
  appName,
  submit(text, files) {
    if (text.startsWith("/")) return toast("As in Slack, commands do not work in threads. Type it in the channel.");
    byId("replies").scrollTop = byId("replies").scrollHeight;
    return send("say", { user: view.viewer, channel, thread, text, files });
  },
});

// One of the demo's own buttons. If it has nothing to say, it has started a run.
function drawButton(text) {
  async function press() {
    following = true;
    const ack = await post("press", { user: view.viewer, label: text });
    following &&= !ack.text;
    toast(ack.text);
  }
  return el("button", { type: "button", className: "button", onclick: press }, text);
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

// What the app says that it is doing goes under the thread's last message.
function wholeThread({ thinking, ...opening }, replies) {
  const all = [opening, ...replies];
  return [...all.slice(0, -1), { ...all.at(-1), thinking }];
}

function show(nextChannel, nextThread) {
  const atHome = nextChannel === HOME;
  byId("home").hidden = !atHome;
  byId("messages").hidden = byId("composer").hidden = atHome;
  if (atHome) {
    [channel, thread] = [HOME, undefined];
    byId("title").textContent = appName();
    byId("about").textContent = "Home";
    byId("thread").hidden = byId("alert").hidden = true;
    showHome(view.home, page);
  } else {
    showChannel(nextChannel, nextThread);
  }
  showPlaces();
}

function showChannel(nextChannel, nextThread) {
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
  byId("alert").hidden = place.direct || place.archived;
  byId("thread").hidden = !opening;
  // The boxes first: their height decides how far the lists have to scroll.
  inChannel.moveTo(`${view.viewer} ${channel}`, "Message or /command");
  inThread.moveTo(`${view.viewer} ${thread}`, place.direct ? "Reply" : `@${appName()} to follow up`);
  const items = first.map((each) => ({ ...each, replies: replies(each.ts).length, asks: replies(each.ts).some((reply) => reply.waiting) }));
  showMessages(byId("messages"), `${view.viewer} ${channel}`, items.length ? items : [{ empty: "Nothing here yet. Write something below." }], page);
  showMessages(byId("replies"), `${view.viewer} ${thread}`, opening ? wholeThread(opening, replies(thread)) : [], page);
}

function showPlaces() {
  const entries = view.channels.map((each) => {
    const unread = view.messages
      .filter((message) => message.channel === each.id && !read.has(key(message)))
      .filter((message) => !message.thread || message.mentions || each.direct);
    const pinged = each.direct || unread.some((message) => message.mentions);
    return { id: each.id, direct: each.direct, label: each.direct ? "Messages" : label(each), chosen: each.id === channel, unread: unread.length > 0, pinged };
  });
  sync(byId("channels"), entries.filter((each) => !each.direct), drawChannel);
  const home = { id: HOME, label: "Home", chosen: channel === HOME };
  sync(byId("directs"), [home, ...entries.filter((each) => each.direct)], drawChannel);
  byId("app-name").textContent = appName();
}

function enter(id) {
  show(id, view.messages.findLast((each) => each.channel === id && each.waiting)?.thread);
  if (id === HOME) send("home", { user: view.viewer });
}

// Shows the message that a link such as /archives/C123/p1700000000000100?thread_ts=… leads to, if it is such a link.
function visit({ pathname, searchParams }) {
  const [, place, seconds, micros] = pathname.slice(base.length).match(/^\/archives\/(\w+)\/p(\d+)(\d{6})$/) ?? [];
  if (!place) return false;
  const ts = `${seconds}.${micros}`;
  const target = view.messages.find((each) => each.ts === ts);
  if (!target) toast(`That message is gone, or ${person(view.viewer).name} cannot see it.`);
  show(place, target?.thread ?? searchParams.get("thread_ts") ?? ts);
  const node = byId("replies").querySelector(`[data-ts="${ts}"]`);
  node?.scrollIntoView({ block: "nearest" });
  node?.animate({ background: ["#fcefc7", "transparent"] }, 2500);
  return true;
}

// Opens a new card's thread, unless that would take away something that the person is in the middle of.
function update(before) {
  const fresh = view.messages.filter((each) => !known.has(key(each)));
  fresh.forEach((each) => known.add(key(each)));
  const newest = (messages) => messages.findLast((each) => each.waiting);
  const here = (each) => each.channel === channel;

  if (before?.viewer !== view.viewer) {
    if (!before && visit(new URL(location))) return;
    if (channel === HOME) return enter(HOME);
    const card = newest(view.messages.filter((each) => each.thread === thread)) ?? newest(view.messages.filter(here)) ?? newest(view.messages);
    return card ? show(card.channel, card.thread) : show(channel, thread);
  }
  const coversComposer = getComputedStyle(byId("thread")).position === "absolute";
  const answering = view.messages.some((each) => each.thread === thread && each.waiting) && !following;
  const typing = byId("thread").contains(document.activeElement) && document.activeElement.matches("input, textarea, select");
  const busy = typing || inThread.drafting || (thread && answering) || (coversComposer && inChannel.drafting);
  const next = fresh.findLast((each) => here(each) && each.thread && (each.waiting || following));
  if (next) following = false;
  show(channel, next && !busy ? next.thread : thread);

  const onScreen = (each) => here(each) && (each.thread ? each.thread === thread : !(thread && coversComposer));
  const missed = fresh.findLast((each) => each.ephemeral && !onScreen(each));
  if (missed) toast(missed.summary.replace(/<@(\w+)>/g, (_, id) => `@${person(id).name}`));
}

const suggest = (text) => el("button", { type: "button", onclick: () => inChannel.write(text) }, text);

const invite = (href) =>
  el("p", {}, `${appName()} is not in this workspace yet.`, el("a", { className: "button primary", href, target: "_blank" }, "Add to Slack"));

async function watch(user) {
  watching?.abort();
  const { signal } = (watching = new AbortController());
  const linked = location.pathname.match(/\/archives\/(\w+)/)?.[1] ?? "";
  const remembered = sessionStorage.getItem(VIEWER) ?? "";
  let after = "";
  while (!signal.aborted) {
    const next = await fetch(`${base}/page/view?${new URLSearchParams({ user, remembered, linked, after })}`, { signal })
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
    user = view.viewer;
    sessionStorage.setItem(VIEWER, user);
    byId("install").hidden = !view.install;
    sync(byId("install"), view.install ? [view.install] : [], invite);
    byId("notice").hidden = !view.notice;
    byId("notice").textContent = view.notice;
    sync(byId("buttons"), view.buttons, drawButton);
    sync(byId("suggestions"), view.suggestions, suggest);
    const people = view.people.filter((each) => !each.bot && !each.deleted);
    sync(byId("people"), people.map((each) => ({ ...each, chosen: each.id === view.viewer })), drawPerson);
    update(before); // after all that takes room from the messages, so that they scroll far enough
    showModal(view.modal, page);
  }
}

byId("alert").onclick = () => send("alert", { user: view.viewer, channel });
byId("close-thread").onclick = () => {
  show(channel);
  byId("messages").focus();
};
document.addEventListener("visit", (event) => {
  if (event.detail.startsWith(`${view.origin}${base}/archives/`) && visit(new URL(event.detail))) event.preventDefault();
});

watch("");
