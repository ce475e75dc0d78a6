// Choosing files, and showing what was understood of them. Files stay in the browser, and go with each request.
import { address, clearProblems, element, forgetAnswers, form, offerColumns, post, questions, showProblem } from "./form.js";

const PREVIEW_BYTES = 100 * 2 ** 20;
const NO_TABLES = ["load", "assumptions"];
const READING = ["column", "unit", "timezone", "date_order", "heat_content", "target"];
const uploads = [...form.querySelectorAll(".upload")], latest = new Map();

export function setFiles(field, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  field.querySelector("input").files = transfer.files;
  return look(field);
}

async function look(field) {
  const input = field.querySelector("input"), files = [...input.files], place = field.querySelector(".preview");
  const more = files.length > 3 ? ` and ${files.length - 3} more` : "";
  field.querySelector(".chosen").textContent = files.slice(0, 3).map((file) => file.name).join(", ") + more;
  field.querySelector(".remove").hidden = !files.length;
  latest.get(field)?.abort();
  clearProblems(field);
  place.replaceChildren();
  if (field === uploads[0]) showPeriod([]);
  if (!files.length || NO_TABLES.includes(input.name)) return;
  if (files.reduce((sum, file) => sum + file.size, 0) > PREVIEW_BYTES) return place.append("Over 100 MiB, so there is no preview.");

  place.append("Reading…");
  const body = new FormData(), all = new FormData(form), control = new AbortController();
  for (const name of [input.name, ...READING]) for (const value of all.getAll(name)) body.append(name, value);
  latest.set(field, control);
  const answer = await post(`${address}/preview`, body, { signal: control.signal });
  if (!answer) return;
  place.innerHTML = answer.html ?? "";  // The server's templates have escaped it.
  place.classList.toggle("wide-table", place.querySelectorAll("thead th").length > 4);
  if (answer.asks?.length) place.append(...questions(answer.asks));
  if (answer.problem) showProblem({ ...answer.problem, field: input.name }, false);
  if (field !== uploads[0]) return;
  offerColumns(answer.titles ?? []);
  showPeriod(answer.period ?? []);
}

function showPeriod(days) {
  const note = document.getElementById("period");
  const inWords = (day) => new Date(day).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
  note.hidden = !days.length || !form.querySelector(".period");
  note.replaceChildren("Your readings run from ", element("b", {}, days.map(inWords).join(" to ")), ".");
}

for (const field of uploads) {
  const input = field.querySelector("input"), drop = field.querySelector(".drop");
  input.addEventListener("change", () => {
    forgetAnswers(field);
    look(field);
  });
  field.querySelector(".remove").addEventListener("click", () => {
    forgetAnswers(field);
    setFiles(field, []);
    input.focus();
    input.dispatchEvent(new Event("input", { bubbles: true }));
  });
  for (const kind of ["dragenter", "dragleave", "drop"]) {
    drop.addEventListener(kind, () => drop.classList.toggle("over", kind === "dragenter"));
  }
}
// A file that misses its box would otherwise replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.target.type !== "file" && event.dataTransfer.types.includes("Files") && event.preventDefault());
}
form.addEventListener("answered", () => uploads.forEach(look));
form.addEventListener("change", ({ target }) => {
  if (READING.includes(target.name) && (target.name !== "target" || target.options)) uploads.forEach(look);
});
