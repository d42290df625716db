// Draws input blocks. `set` takes a text, a date, or the values of the chosen options.
import { el, sync } from "./dom.js";

const options = (element) => (element.option_groups ?? [element]).flatMap((group) => group.options);
const initial = (element) => (element.initial_options ?? [element.initial_option ?? []].flat()).map((each) => each.value);

function menu(element, name) {
  const option = ({ text, description, value }) => el("option", { value }, text.text, description && ` — ${description.text}`);
  const group = ({ label, options }) => el("optgroup", { label: label.text }, options.map(option));
  const nothing = el("option", { value: "" }, element.placeholder?.text ?? "Choose…");
  return el("select", { name }, nothing, element.option_groups?.map(group) ?? element.options.map(option));
}

function severalFromMenu(element, name, set) {
  const select = menu(element, name);
  const chips = el("div", { className: "chips" });
  let chosen;
  const chip = ({ text, value }) => {
    const onclick = () => {
      choose(chosen.filter((each) => each !== value));
      select.focus();
    };
    return el("button", { type: "button", ariaLabel: `Remove ${text.text}`, onclick }, text.text, el("span", {}, "×"));
  };
  function choose(values) {
    set((chosen = values));
    select.value = "";
    const full = chosen.length >= (element.max_selected_items ?? Infinity);
    for (const option of select.options) option.disabled = Boolean(option.value) && (full || chosen.includes(option.value));
    sync(chips, options(element).filter((each) => chosen.includes(each.value)), chip);
  }
  select.onchange = () => select.value && choose([...chosen, select.value]);
  choose(initial(element));
  return [select, chips];
}

const ticks = (type) => (element, name, set, words) => {
  const list = el("div", { onchange: () => set([...list.querySelectorAll(":checked")].map((box) => box.value)) });
  for (const { text, description, value } of element.options) {
    const box = el("input", { type, name, value, checked: initial(element).includes(value) });
    const about = description && el("div", { className: "quiet" }, words(description));
    list.append(el("label", { className: "tick" }, box, el("div", {}, words(text), about)));
  }
  return [list];
};

function single(control, value, set) {
  control.value = value ?? "";
  control.oninput = () => set(control.value);
  return [control];
}

const CONTROLS = {
  plain_text_input: (element, name, set) =>
    single(el(element.multiline ? "textarea" : "input", { name, placeholder: element.placeholder?.text ?? "" }), element.initial_value, set),
  datepicker: (element, name, set) => single(el("input", { name, type: "date", max: "9999-12-31" }), element.initial_date, set),
  static_select: (element, name, set) => single(menu(element, name), initial(element)[0], set),
  multi_static_select: severalFromMenu,
  checkboxes: ticks("checkbox"),
  radio_buttons: ticks("radio"),
};

function field(block, scope, words) {
  const { element, block_id: id } = block;
  const error = el("p", { className: "error", role: "alert" });
  const set = (entry) => {
    scope.typed.set(id, entry);
    error.textContent = "";
  };
  const [control, more] = CONTROLS[element.type](element, `${scope.id} ${id}`, set, words);
  const title = [el("strong", {}, words(block.label)), block.optional && el("span", { className: "quiet" }, " (optional)")];
  const labelled = control.name ? el("label", {}, title, control) : el("fieldset", {}, el("legend", {}, title), control);
  return el("div", { className: "field" }, labelled, more, error, block.hint && el("p", { className: "quiet" }, words(block.hint)));
}

// As in Slack, an input keeps what is in it for as long as it keeps its ids. Keeping the node keeps even half a date.
export function input(block, scope, words) {
  const id = block.block_id;
  const old = scope.fields.get(id);
  if (JSON.stringify(old?.block) === JSON.stringify(block)) return old.node;
  const same = ["type", "action_id"].every((key) => old?.block.element[key] === block.element[key]);
  if (!same) scope.typed.delete(id);
  const entry = scope.typed.get(id);
  const chosen = [entry].flat().map((value) => ({ value }));
  const kept = entry === undefined ? {} : { initial_value: entry, initial_date: entry, initial_options: chosen };
  const node = field({ ...block, element: { ...block.element, ...kept } }, scope, words);
  scope.fields.set(id, { block, node });
  return node;
}

// Tick boxes among buttons. Slack tells the app of each change, and sends them all with the next click.
export function tickBoxes(element, scope, block, words) {
  const id = block.block_id;
  const set = (values) => {
    scope.typed.set(id, values);
    scope.press(block, element);
  };
  const kept = scope.typed.has(id) ? { initial_options: scope.typed.get(id).map((value) => ({ value })) } : {};
  return CONTROLS.checkboxes({ ...element, ...kept }, `${scope.id} ${id}`, set, words)[0];
}

// `errors` is by block id.
export function showErrors(scope, errors) {
  for (const [id, { node }] of scope.fields) node.querySelector(".error").textContent = Object.hasOwn(errors, id) ? errors[id] : "";
}
