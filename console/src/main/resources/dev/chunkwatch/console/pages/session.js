// Keeps the token in localStorage, which belongs to one origin, and sends it as a header.
// A cookie would also go to every other port of the host, where any user may listen.
"use strict";

/** Where storage is refused, the token lasts only as long as this page. */
let pageToken = "";

function keepToken(token) {
  pageToken = token;
  try {
    localStorage.setItem("token", token);
  } catch {
    // The next page asks for it again.
  }
}

function authorization() {
  let token = pageToken;
  try {
    token ||= localStorage.getItem("token");
  } catch {
    // There is none.
  }
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** As fetch, with the token. */
function ask(address, options = {}) {
  return fetch(address, { ...options, headers: { ...options.headers, ...authorization() } });
}

/**
 * Replaces the sign-in page with the page that was meant, since a link cannot send a header.
 * It blocks, so that the page is whole when the browser scrolls to an anchor or an earlier position.
 */
function loadWithToken() {
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("Authorization", authorization().Authorization);
  request.send();
  const page = new DOMParser().parseFromString(request.responseText, "text/html");
  document.title = page.title;
  document.body.replaceWith(page.body);
}

function showSignIn(card) {
  card.hidden = false;
  card.querySelector("input").focus();
  card.querySelector("form").onsubmit = (event) => {
    // A plain form would drop the rest of the link that was followed.
    event.preventDefault();
    const link = new URL(location.href);
    link.searchParams.set("token", event.target.elements.token.value.trim());
    location.replace(link);
  };
}

document.addEventListener("DOMContentLoaded", () => {
  const signIn = () => document.getElementById("sign-in");
  const link = new URL(location.href);
  const offered = link.searchParams.get("token")?.trim();
  if (link.searchParams.has("token")) {
    link.searchParams.delete("token");
    history.replaceState(null, "", link);
  }
  try {
    // A wrong token in a link must not displace a good one.
    if (offered && !signIn()) keepToken(offered);
    else if (!offered && signIn() && authorization().Authorization) loadWithToken();
  } finally {
    if (signIn()) showSignIn(signIn());
  }
});
