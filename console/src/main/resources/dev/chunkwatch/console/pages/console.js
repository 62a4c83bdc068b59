// Pages are whole as the server sends them. This keeps them live, and adds keys and actions.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

/** Storage is refused to some pages, such as a report that was opened from a mail. */
function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(name, value);
    return localStorage.getItem(name) ?? "";
  } catch {
    return "";
  }
}

function toggleTheme() {
  const root = document.documentElement;
  const now = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
  remembered("theme", root.dataset.theme);
}

let toastTimer;
function toast(text) {
  one("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (one("#toast").textContent = ""), 6000);
}

/** Changes only what differs, so that focus, selections, typed text and open details stay. */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) {
    old.replaceWith(fresh);
  } else if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.isEqualNode(fresh)) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    const before = [...old.childNodes];
    const after = [...fresh.childNodes];
    after.forEach((child, at) => (before[at] ? morph(before[at], child) : old.append(child)));
    before.slice(after.length).forEach((child) => child.remove());
  }
}

let heardAt = new Date();
async function refresh() {
  let trouble = "";
  try {
    const answer = await ask(location.href, { signal: AbortSignal.timeout(30000) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (answer.status === 401) {
      trouble = page.querySelector("#sign-in p")?.textContent ?? "You are signed out; reload this page.";
    } else if (!page.getElementById("freshness")) {
      trouble = `The console answers with status ${answer.status}.`;
    } else {
      // Rows change places, and the focus must stay with its link.
      const focused = document.activeElement?.matches("[data-row]") && document.activeElement.href;
      all("[data-live]").forEach((part) => morph(part, page.getElementById(part.id)));
      if (focused && document.activeElement.href !== focused) {
        all("[data-row]").find((row) => row.href === focused)?.focus({ preventScroll: true });
      }
      document.title = page.title;
      heardAt = new Date();
    }
  } catch {
    trouble = "The console does not answer.";
  }
  const banner = `${trouble} This is how things stood at ${heardAt.toLocaleTimeString()}.`;
  // A screen reader would read it out again at each rewrite.
  if (one("#offline").textContent !== banner) one("#offline").textContent = banner;
  one("#offline").hidden = !trouble;
  one("#freshness").hidden = Boolean(trouble);
}

/** A page that is slow to make is asked for less often. */
async function keepLive() {
  const start = performance.now();
  if (!document.hidden) await refresh();
  setTimeout(keepLive, Math.min(15000, Math.max(2000, 4 * (performance.now() - start))));
}

/** Returns what went wrong, or nothing. */
async function act(action, body) {
  try {
    const answer = await ask(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    return answer.ok ? "" : `Not done: ${(await answer.json()).error}.`;
  } catch {
    return "Not done: the console does not answer.";
  }
}

/** Asks for a name and a note, and then acknowledges or resolves an alert or an incident. */
function askForNote(action, id) {
  const dialog = document.getElementById(action);
  const form = dialog.querySelector("form");
  const error = dialog.querySelector(".error");
  form.reset();
  // A viewer whose name is proven is not asked for it.
  const name = form.elements.by ?? {};
  name.value = remembered("name");
  error.textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    const by = name.value;
    remembered("name", by);
    error.textContent = await act(action, { id, by, note: form.elements.note.value });
    if (!error.textContent) {
      dialog.close();
      toast("Sent. The alert shows it once the monitor has read it.");
    }
  };
  dialog.showModal();
}

async function copy(code) {
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    toast("Copied.");
  } catch {
    toast("Selected; copy it with the keyboard.");
  }
}

function moveFocus(by) {
  const rows = all("[data-row]");
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

const KEYS = {
  "/": () => (one("main input[type=search]") ?? one("#search"))?.focus(),
  "?": () => one("#keys")?.showModal(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  n: () => one("a[rel=next]")?.click(),
  p: () => one("a[rel=prev]")?.click(),
  t: toggleTheme,
};
for (const number of [1, 2, 3, 4, 5]) KEYS[number] = () => all(".top nav a")[number - 1]?.click();

document.documentElement.dataset.theme = remembered("theme");

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, select, dialog");
  if (event.key === "Escape" && typing?.matches("input")) {
    typing.blur();
  } else if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey && KEYS[event.key]) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  const wish = button?.dataset ?? {};
  if (button?.id === "theme") toggleTheme();
  else if ("acknowledge" in wish) askForNote("acknowledge", wish.acknowledge);
  else if ("resolve" in wish) askForNote("resolve", wish.resolve);
  else if ("copy" in wish) await copy(button.previousElementSibling);
  else if ("open" in wish) document.getElementById(wish.open).showModal();
  else if ("close" in wish) button.closest("dialog").close();
  else if ("revalidate" in wish) {
    toast((await act("revalidate", { key: wish.revalidate })) || "Asked. The new verdict appears here.");
  }
});

document.addEventListener("DOMContentLoaded", () => {
  if (one("#freshness")) setTimeout(keepLive, 1000);
});
