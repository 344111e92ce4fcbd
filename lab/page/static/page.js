const [list, suggestions, composer, problem] = ["messages", "suggestions", "composer", "problem"]
  .map((id) => document.getElementById(id));
const scroller = list.parentElement;
const STOPPED = "The demo has stopped. Run oncall demo to start it again.";
const drawn = new Map();
let following = true;

async function send(path, fields) {
  const response = await fetch(path, { method: "POST", body: new URLSearchParams(fields) })
    .catch(() => new Response(STOPPED, { status: 503 }));
  problem.textContent = await response.text();
  return response.ok;
}

function say(text) {
  following = true;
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
    if (drawn.get(ts)?.html !== html) node.innerHTML = html; // The server has escaped it.
    drawn.set(ts, { node, html });
  });
}

function suggestion(text) {
  const button = Object.assign(document.createElement("button"), { textContent: text });
  button.addEventListener("click", () => say(text));
  return button;
}

const channel = new EventSource("/channel");
channel.addEventListener("open", () => (problem.textContent = ""));
channel.addEventListener("error", () => (problem.textContent = STOPPED));
channel.addEventListener("message", (event) => {
  const state = JSON.parse(event.data);
  draw(state.messages);
  if (!suggestions.children.length) suggestions.append(...state.suggestions.map(suggestion));
});

list.addEventListener("click", ({ target }) => {
  if ("confirm" in target.dataset) target.nextElementSibling.showModal();
  if ("block" in target.dataset) send("/click", { ...target.dataset, ...target.closest("[data-ts]").dataset });
});

composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await say(composer.text.value)) composer.reset();
});

// The newest message stays in view, also as images load, unless the reader has scrolled up.
let lastTop = 0;
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  following = atEnd || (following && scroller.scrollTop >= lastTop);
  lastTop = scroller.scrollTop;
});
new ResizeObserver(() => following && scroller.scrollTo(0, scroller.scrollHeight)).observe(list);
