const [list, suggestions, demos, composer, problem] = ["messages", "suggestions", "demos", "composer", "problem"]
  .map((id) => document.getElementById(id));
const scroller = list.parentElement;
const STOPPED = "The demo has stopped. Run oncall demo to start it again.";
const drawn = new Map();
// The page opens at the top, on the findings. It follows new messages once the visitor has acted,
// or has scrolled to the end, but keeps the start of `answer` in view.
let following = false;
let awaiting = false;
let answer = null;

async function send(path, fields) {
  following = awaiting = true;
  const response = await fetch(path, { method: "POST", body: new URLSearchParams(fields) })
    .catch(() => new Response(STOPPED, { status: 503 }));
  problem.textContent = await response.text();
  return response.ok;
}

function say(text) {
  return send("/say", { text });
}

// Only what changed is redrawn, so an open dialog or a selection survives other messages' edits.
function draw(messages) {
  for (const [ts, { node }] of drawn) {
    if (!(ts in messages)) {
      node.remove();
      drawn.delete(ts);
    }
  }
  Object.entries(messages).forEach(([ts, html], position) => {
    const node = drawn.get(ts)?.node ?? list.insertBefore(document.createElement("div"), list.children[position]);
    node.dataset.ts = ts;
    if (awaiting && !drawn.has(ts)) [answer, awaiting] = [node, false];
    if (drawn.get(ts)?.html !== html) node.innerHTML = html; // The server has escaped it.
    drawn.set(ts, { node, html });
  });
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function otherDemo([command, shows]) {
  return [element("dt", shows), element("dd", command)];
}

function suggestion(text) {
  const button = element("button", text);
  button.addEventListener("click", ({ detail }) => detail > 1 || say(text));
  return button;
}

const channel = new EventSource("/channel");
channel.addEventListener("open", () => (problem.textContent = ""));
channel.addEventListener("error", () => (problem.textContent = STOPPED));
channel.addEventListener("message", (event) => {
  const state = JSON.parse(event.data);
  draw(state.messages);
  if (!suggestions.children.length) suggestions.append(...state.suggestions.map(suggestion));
  if (!demos.children.length) demos.append(...Object.entries(state.otherDemos).flatMap(otherDemo));
});

list.addEventListener("click", ({ target }) => {
  if ("confirm" in target.dataset) target.nextElementSibling.showModal();
  if ("block" in target.dataset) send("/click", { ...target.dataset, ...target.closest("[data-ts]").dataset });
});

composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  // Emptied at once, so that a second click has nothing to send.
  const text = composer.text.value;
  composer.reset();
  if (!(await say(text))) composer.text.value ||= text;
});

let lastTop = 0;
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  following = atEnd || (following && scroller.scrollTop >= lastTop);
  if (answer && scroller.scrollTop > answer.offsetTop + 1) answer = null;
  lastTop = scroller.scrollTop;
});
// Images change the height too, as they load.
new ResizeObserver(() => {
  if (following) scroller.scrollTo(0, answer?.isConnected ? answer.offsetTop : scroller.scrollHeight);
}).observe(list);
