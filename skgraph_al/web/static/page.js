// Users' text only ever enters the page through textContent, so it stays text.
"use strict";

const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const KEYS = { y: "yes", n: "no", s: "skip", u: "undo", c: "other" };
const SAID = { yes: "yes to", no: "no to", unknown: "skipped", exact: "it is" };

let project = null;
let view = null;
let isBusy = false;
let isRecalled = false;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

function parent(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

async function call(name, body = {}) {
  const headers = { "Content-Type": "application/json" };
  if (localStorage.token) headers.Authorization = `Bearer ${localStorage.token}`;
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Error("The server cannot be reached. Try again: no answer is counted twice.");
  });
  const reply = await response.json().catch(() => ({ error: "The server failed; see its log." }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// One action at a time: a key pressed early must not answer a question that was never seen.
async function act(action) {
  if (isBusy) return;
  isBusy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    await action();
    $("error").hidden = true;
  } catch (error) {
    $("error").textContent = error.message;
    $("error").hidden = false;
  } finally {
    isBusy = false;
    document.body.removeAttribute("aria-busy");
  }
}

const send = (name, body) => act(async () => show(await call(name, { expert: view.expert, ...body })));
const answer = (word) => view.question && send("answer", { key: view.question.key, answer: word });

function show(next) {
  view = next;
  localStorage.expert = sessionStorage.expert = view.expert;
  const { question, last } = view;
  $("who").textContent = view.expert;
  $("welcome").hidden = true;
  $("work").hidden = $("who").hidden = false;
  $("asking").hidden = $("around").hidden = $("other").disabled = !question;
  $("done").hidden = Boolean(question);
  $("undo").disabled = !last;
  $("last").textContent = last ? `Saved: ${SAID[last.answer]} ${last.label} (${last.id})` : "";
  if (question) showQuestion(question, view.neighbours);
  showProgress(view.progress);
}

function showQuestion({ id, label, description, fields }, { degree, counts, closest }) {
  $("id").textContent = id;
  $("label").textContent = label;
  $("description").textContent = description;
  const filled = fields.filter(([, text]) => text);
  $("fields").replaceChildren(
    ...(filled.length ? filled : [["id", id]]).map(([name, text]) =>
      parent("div", element("dt", name), element("dd", text, text.length > 200 ? "long" : "")),
    ),
  );
  $("node").scrollTop = 0;
  window.scrollTo(0, 0);

  const tally = counts.map(([name, number]) => `${count(number)} ${name}`).join(", ");
  $("degree").textContent = degree
    ? `Of ${count(degree)} linked: ${tally || "none is labelled yet"}.`
    : "This node has no links.";
  $("neighbours").replaceChildren(
    ...closest.map(([name, text]) =>
      parent("li", element("span", text), element("span", name, name === label ? "tag same" : "tag")),
    ),
  );
}

function showProgress({ nodes, answers, yours, classes, conflicts, drift, audit }) {
  $("answers").textContent = count(answers);
  $("yours").textContent = count(yours);
  $("settled").textContent = count(classes.reduce((sum, [, yes, rest]) => sum + yes + rest, 0));
  $("nodes").textContent = `of ${count(nodes)} settled`;
  const most = Math.max(1, ...classes.map(([, confirmed]) => confirmed));
  $("coverage").replaceChildren(
    ...classes.map(([name, confirmed]) => {
      const bar = element("span", "", "bar");
      bar.style.setProperty("--share", confirmed / most);
      const figure = confirmed ? element("span", count(confirmed)) : element("span", "no yes yet", "gap");
      return parent("li", element("span", name), figure, bar);
    }),
  );
  const signs = [
    drift && `The last ${drift.window} answers changed ${(100 * drift.share).toFixed(1)}% of predictions.`,
    audit && `Audit: ${audit}.`,
    conflicts && `Nodes with conflicting answers: ${count(conflicts)}.`,
  ];
  $("signs").replaceChildren(...signs.filter(Boolean).map((text) => element("p", text, "note")));
}

async function welcome() {
  project = await call("project");
  $("names").replaceChildren(...project.experts.map(([name]) => new Option(name)));
  $("known").replaceChildren(
    ...project.classes.map((name) => {
      const box = Object.assign(element("input"), { type: "checkbox", value: name, checked: true });
      return parent("label", box, element("span", name));
    }),
  );
  $("name").value = localStorage.expert ?? "";
  recallClasses();
  $("work").hidden = $("who").hidden = true;
  $("welcome").hidden = false;
  $("name").focus();
}

// A returning expert keeps the classes that were set for them, and passes them to no one else.
function recallClasses() {
  const typed = $("name").value.trim().toLowerCase();
  const known = project.experts.find(([name]) => name.toLowerCase() === typed);
  if (!known && !isRecalled) return;
  isRecalled = Boolean(known);
  for (const box of $("known").querySelectorAll("input")) {
    box.checked = known?.[1]?.includes(box.value) ?? true;
  }
}

function pickClass() {
  if (isBusy) return;
  $("classes").replaceChildren(
    ...view.progress.classes.map(([name]) => {
      const button = element("button", name);
      button.onclick = () => {
        $("picker").close();
        answer(`is ${name}`);
      };
      return button;
    }),
  );
  $("picker").showModal();
}

// The second click of a double click would land on the next question.
for (const id of ["yes", "no", "skip"]) $(id).onclick = (event) => event.detail < 2 && answer(id);
$("undo").onclick = () => send("undo", { entry: view.last.entry });
$("again").onclick = () => send("next");
$("other").onclick = pickClass;
$("cancel").onclick = () => $("picker").close();
$("who").onclick = () => act(welcome);
$("name").oninput = recallClasses;
$("welcome").onsubmit = (event) => {
  event.preventDefault();
  const ticked = [...$("known").querySelectorAll(":checked")].map((box) => box.value);
  const classes = ticked.length === project.classes.length ? null : ticked;
  act(async () => show(await call("expert", { expert: $("name").value, classes })));
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || $("work").hidden || $("picker").open) return;
  const id = KEYS[event.key.toLowerCase()];
  // A held key, or a held Enter on a button, would answer a run of questions unread.
  if (event.repeat && (id || event.key === "Enter")) event.preventDefault();
  else if (id) $(id).click();
});

async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.token = token;
    history.replaceState(null, "", location.pathname);
  }
  project = await call("project");
  $("project").textContent = project.name;
  document.title = `${project.name} · skgraph-al`;
  // A reload goes straight on. A new tab asks, since someone else may be at the keyboard.
  const expert = sessionStorage.expert;
  if (project.experts.some(([name]) => name === expert)) show(await call("next", { expert }));
  else await welcome();
}

window.onhashchange = () => act(start);
act(start);
