// The public API and the live feed, which are all that the console uses.

import { language, say } from "./words.js";

export const MAX_PAGE = 500;

const THROTTLE_MS = 250;
const RETRY_MS = 1500;

const stored = () => JSON.parse(localStorage.getItem("login") ?? "null");

export const token = () => stored()?.access_token;
export const logIn = (tokens) => localStorage.setItem("login", JSON.stringify(tokens));
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const newId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export function forgetLogin() {
  localStorage.removeItem("login");
  location.reload();
}

export async function request(method, path, body) {
  let response = await send(method, path, body);
  if (response.status === 401 && stored() && path !== "/api/auth/login") {
    await renew();
    response = await send(method, path, body);
  }
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).msg ?? say("unreachable"));
}

export async function call(method, path, body) {
  const reply = await (await request(method, path, body)).json();
  return reply.ret ? reply.data : reply;
}

const address = (path, query) => `${path}?${new URLSearchParams(query)}`;

export const get = (path, query = {}) => call("GET", address(path, query));
export const post = (path, body = {}) => call("POST", path, body);

export async function page(path, query = {}) {
  const response = await request("GET", address(path, query));
  return { rows: await response.json(), total: Number(response.headers.get("X-Total-Count")) };
}

function send(method, path, body) {
  const headers = { "Accept-Language": language, ...(token() && { Authorization: `Bearer ${token()}` }) };
  return fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error(say("unreachable"));
  });
}

async function renew() {
  const { refresh_token } = stored();
  const response = refresh_token && (await send("POST", "/api/auth/refresh", { refresh_token }));
  if (response?.ok) return logIn(await response.json());
  if (!response || response.status === 401) {
    sessionStorage.wasRefused = true;
    forgetLogin();
  }
  throw new Error(say("unreachable"));
}

const watchers = new Set();
let isListening = false;

/** Calls `refresh`, a few times a second at most, when a stream whose id matches changes. Gives a way to stop. */
export function watch(streams, refresh) {
  let [isStale, isBusy] = [false, false];
  const watcher = async (stream) => {
    isStale ||= !stream || streams.test(stream);
    if (isBusy) return;
    isBusy = true;
    while (isStale) {
      await pause(THROTTLE_MS);
      isStale = false;
      await refresh();
    }
    isBusy = false;
  };
  watchers.add(watcher);
  if (!isListening) listen();
  return () => watchers.delete(watcher);
}

async function listen() {
  isListening = true;
  while (true) {
    try {
      // Not EventSource, which cannot send a token.
      const feed = await request("GET", "/api/events");
      delete document.body.dataset.offline;
      watchers.forEach((watcher) => watcher()); // for whatever was missed
      for await (const line of linesOf(feed)) {
        if (!line.startsWith("data:")) continue;
        const { stream } = JSON.parse(line.slice("data:".length));
        watchers.forEach((watcher) => watcher(stream));
      }
    } catch {
      document.body.dataset.offline = say("reconnecting");
    }
    await pause(RETRY_MS);
  }
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const { done, value } = await reader.read();
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    yield* lines;
  }
}
