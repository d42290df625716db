// A box to write messages in. It keeps a draft for each place, and gives back what could not be sent.
export function composer(form, { appName, submit }) {
  const box = form.querySelector("textarea");
  const drafts = new Map();
  let place;

  function write(text) {
    box.value = text;
    box.focus();
  }

  form.querySelector(".at").onclick = () => write(box.value.includes(`@${appName()}`) ? box.value : `@${appName()} ${box.value}`);
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [text, from] = [box.value, place];
    if (!text.trim() || !from) return;
    box.value = "";
    if (await submit(text.trim())) return;
    if (place === from) box.value ||= text;
    else if (!drafts.get(from)) drafts.set(from, text);
  };

  return {
    write,
    get drafting() { return box.value !== ""; },
    moveTo(next, placeholder) {
      box.placeholder = placeholder;
      if (place && next !== place) {
        drafts.set(place, box.value);
        box.value = drafts.get(next) ?? "";
      }
      place = next;
    },
  };
}
