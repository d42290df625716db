// A box to write messages in. It keeps a draft for each place, and gives back what could not be sent.
import { el } from "./dom.js";

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });

export function composer(form, { appName, submit }) {
  const box = form.querySelector("textarea");
  const drafts = new Map();
  const picker = form.querySelector("input[type=file]");
  let place;
  let files = [];

  function attach(chosen) {
    files = chosen;
    const remove = (file) => attach(files.filter((each) => each !== file));
    const chip = (file) => el("button", { type: "button", ariaLabel: `Remove ${file.name}`, onclick: () => remove(file) }, `${file.name} ×`);
    form.querySelector(".attached").replaceChildren(...files.map(chip));
  }

  function write(text) {
    box.value = text;
    box.focus();
  }

  form.querySelector(".at").onclick = () => write(box.value.includes(`@${appName()}`) ? box.value : `@${appName()} ${box.value}`);
  form.querySelector(".attach").onclick = () => picker.click();
  picker.onchange = async () => {
    const chosen = await Promise.all([...picker.files].map(encoded));
    attach([...files, ...chosen]);
    picker.value = "";
    box.focus();
  };
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [text, from, attached] = [box.value, place, files];
    if (!(text.trim() || attached.length) || !from) return;
    box.value = "";
    attach([]);
    if (await submit(text.trim(), attached)) return;
    if (place === from) attach([...attached, ...files]);
    if (place === from) box.value ||= text;
    else if (!drafts.get(from)) drafts.set(from, text);
  };

  return {
    write,
    get drafting() { return box.value !== "" || files.length > 0; },
    moveTo(next, placeholder) {
      box.placeholder = placeholder;
      if (place && next !== place) {
        drafts.set(place, box.value);
        box.value = drafts.get(next) ?? "";
        attach([]);
      }
      place = next;
    },
  };
}
