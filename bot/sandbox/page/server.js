// Telling the sandbox what the person did, and the person what came of it.
import { byId } from "./dom.js";

// Every workspace but the first lives under a path.
export const base = location.pathname.match(/^\/teams\/\w+/)?.[0] ?? "";

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (byId("toast").textContent = ""), 7000);
}

export const post = (action, body) =>
  fetch(`${base}/page/${action}`, { method: "POST", body: JSON.stringify(body) })
    .then((response) => response.json())
    .catch(() => ({ text: "The sandbox did not answer." }));

export async function send(action, body) {
  const ack = await post(action, body);
  if (ack.text) toast(ack.text);
  return ack.ok;
}
