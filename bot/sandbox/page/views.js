// Draws the app's Home tab and its modals. Blocks that have not changed are left alone.
import { draw } from "./blocks.js";
import { byId, el, sync } from "./dom.js";
import { showErrors } from "./inputs.js";
import { post, send } from "./server.js";

function showBlocks(parent, shown, scope) {
  if (parent.dataset.place !== scope.id) parent.replaceChildren();
  parent.dataset.place = scope.id;
  sync(parent, shown.blocks, (block) => draw(block, scope));
}

export function showHome(home, page) {
  if (home) return showBlocks(byId("home-blocks"), home, page.scope(home, "home"));
  sync(byId("home-blocks"), ["The app has not put anything here yet."], (text) => el("p", { className: "empty" }, text));
}

export function showModal(modal, page) {
  const dialog = byId("modal");
  if (!modal) return dialog.close();
  const scope = page.scope(modal, "modal");
  const which = { user: scope.viewer, ts: modal.ts };
  if (byId("modal-blocks").dataset.place !== scope.id) byId("modal-trouble").textContent = "";
  byId("modal-title").textContent = modal.title;
  byId("modal-close").textContent = modal.close ?? "Close";
  byId("modal-submit").textContent = modal.submit;
  byId("modal-submit").hidden = !modal.submit;
  showBlocks(byId("modal-blocks"), modal, scope);

  // The dialog closes when the workspace says that it has. Escape would lose what was typed, so it then does nothing.
  byId("modal-close").onclick = async () => (await send("close", which)) || dialog.close();
  dialog.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing && event.target.matches("input") && modal.submit) byId("modal-submit").click();
    if (event.key !== "Escape") return;
    event.preventDefault();
    if (![...scope.typed.values()].some((entry) => entry.length)) byId("modal-close").click();
  };
  byId("modal-submit").onclick = async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    const { text, errors = {} } = await post("submit", { ...which, typed: Object.fromEntries(scope.typed) });
    button.ariaBusy = null;
    showErrors(scope, errors);
    const wrong = dialog.querySelector(".field:has(.error:not(:empty))");
    wrong?.querySelector("input, textarea, select").focus();
    byId("modal-trouble").textContent = wrong ? "" : text;
  };
  if (!dialog.open) dialog.showModal();
}
