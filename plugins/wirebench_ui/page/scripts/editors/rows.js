// Rows of names and values, each with what the contract says of it.

import { call } from "../api.js";
import { button, element, fill } from "../dom.js";
import { chosenFile } from "../parts/files.js";
import { failed } from "../parts/notices.js";
import { factsOf } from "./guide.js";

let lists = 0;

/** The rows are the whole of `part`, or its member `key`. `argument` names them in the contract. */
export function rowsEditor(draft, { part, key, title, argument, hasFiles = false }) {
  const list = element("div.rows");
  const missing = element("ul.problems");
  const read = () => (key ? draft.get(part)[key] : draft.get(part)) ?? [];
  const write = (rows) => draft.set(part, key ? { ...draft.get(part), [key]: rows } : rows);
  const fields = () =>
    (draft.guide?.fields ?? []).filter(({ steps }) => steps.length === 2 && steps[0] === argument);
  let markers = [];

  function row({ name, value = "", enabled = true, source, fileName }, at) {
    const label = `${title} ${at + 1}`;
    const change = (changed) => write(read().with(at, { ...read()[at], ...changed }));
    const [names, values] = [suggestions(), suggestions()];
    const text = (member, given, { id }) =>
      element("input", {
        type: "text",
        value: given,
        placeholder: member,
        list: id,
        spellcheck: "false",
        "aria-label": `${label} ${member}`,
        oninput: ({ target }) => change({ [member]: target.value }),
      });
    const box = element("input", {
      type: "checkbox",
      checked: enabled,
      "aria-label": `${label} is sent`,
      onchange: () => change({ enabled: box.checked ? undefined : false }),
    });
    const held = source ? element("span", fileName ?? source.path) : text("value", value, values);
    const remark = element("small");
    markers.push((problem) => {
      const { name: typed = "", description } = read()[at] ?? {};
      const field = fields().find(({ steps }) => steps[1].toLowerCase() === typed.toLowerCase());
      offer(names, fields().map(({ steps }) => steps[1]));
      offer(values, field?.allowed ?? []);
      held.ariaInvalid = Boolean(problem);
      const said = field ? factsOf(field) : description;
      fill(remark, problem && element("b.bad", `${problem.message} `), said);
    });
    const remove = button("✕", () => replace(read().toSpliced(at, 1)), {
      class: "quiet",
      "aria-label": `Remove ${label}`,
    });
    return element("div.pair", box, text("name", name, names), held, remove, remark, names, values);
  }

  function draw() {
    markers = [];
    fill(list, read().map(row));
    draft.watch(part, ({ [part]: problems = [] }) => {
      markers.forEach((mark, at) => mark(problems.find(({ line }) => line === at + 1)));
      const general = problems.filter(({ line }) => !line);
      fill(missing, general.map(({ message }) => element("li", message)));
    });
  }

  function replace(rows) {
    write(rows);
    draw();
    (list.lastChild?.querySelector("[type=text]") ?? adding).focus();
  }

  async function addFile() {
    const { name, type, content } = await chosenFile();
    const { source } = await call("attach", { content });
    const file = { kind: "file", name: "file", source, fileName: name };
    replace([...read(), { ...file, contentType: type || undefined }]);
  }

  const blank = { kind: hasFiles ? "text" : undefined, name: "", value: "" };
  const adding = button("Add row", () => replace([...read(), blank]));
  const attaching = hasFiles && button("Add file", () => addFile().catch(failed));
  draw();
  return element("div.scroller", list, missing, element("div.toolbar.below", adding, attaching));
}

function suggestions() {
  return element("datalist", { id: `suggestions-${(lists += 1)}` });
}

function offer(list, values) {
  if (String([...list.options].map((each) => each.value)) === String(values)) return;
  fill(list, values.map((value) => element("option", { value })));
}
