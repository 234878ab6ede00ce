// The narrator's side of the socket. What they type is kept in the browser until the server is seen to have it.

import { get, newId, pause, post, token } from "../api.js";

const RETRY_MS = 1500;
const REFUSED_MS = 10000;
const SILENCE_MS = 30000;

export class Interview {
  messages = [];
  state = "connecting"; // or waiting, ready, reconnecting, ending, ended
  problem = null;
  #socket;
  #conversation;
  #watchdog;

  constructor(userId, onChange) {
    this.key = `unsent:${userId}`;
    this.onChange = onChange;
  }

  get unsent() {
    return JSON.parse(localStorage.getItem(this.key) ?? "[]");
  }

  set unsent(messages) {
    localStorage.setItem(this.key, JSON.stringify(messages));
  }

  tell(text) {
    const message = { id: newId(), role: "user", text };
    this.unsent = [...this.unsent, message];
    this.send("text", { text, message_id: message.id });
  }

  send(type, data) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return this.onChange();
    this.#socket.send(JSON.stringify({ type, data }));
    this.#become(type === "end_conversation" ? "ending" : "waiting");
    this.#reconnectIn(SILENCE_MS); // a dead connection can look open for minutes
  }

  /** Unless the server speaks first. Reconnecting is harmless, and sends again what is unsent. */
  #reconnectIn(milliseconds) {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#socket.dispatchEvent(new Event("silence")), milliseconds);
  }

  /** Until the conversation is ended. */
  async run() {
    while (this.state !== "ended") {
      try {
        const open = (await get("/api/conversations")).find(({ status }) => status === "active");
        this.#conversation = (open ?? (await post("/api/conversations"))).conversation_id;
        await this.#connect();
      } catch (error) {
        this.problem = error.message;
      }
      if (this.state === "ended") return;
      this.#become("reconnecting", this.problem);
      await pause(RETRY_MS);
    }
  }

  async #connect() {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/conversation/${this.#conversation}?token=${token()}`);
    let handled = Promise.resolve();
    this.#socket = socket;
    socket.onmessage = ({ data }) => (handled = handled.then(() => this.#take(JSON.parse(data))).catch(() => socket.close()));
    await new Promise((resolve) => ["close", "silence"].forEach((name) => socket.addEventListener(name, resolve)));
    socket.onmessage = null;
    socket.close();
    await handled;
  }

  async #take({ type, data }) {
    clearTimeout(this.#watchdog);
    if (type === "agent_response" && data.index + 1 < data.total) {
      await this.#load(data.total - data.index - 1);
      return this.#become("waiting");
    }
    await this.#load();
    this.#become(type === "end_conversation" ? "ended" : "ready", data.message);
    if (type === "end_conversation") this.#socket.close();
    if (type !== "connect") return this.unsent.length && this.#reconnectIn(type === "error" ? REFUSED_MS : SILENCE_MS);
    this.unsent.forEach(({ id, text }) => this.send("text", { text, message_id: id }));
    if (!this.unsent.length && this.messages.at(-1)?.role !== "agent") this.send("start");
  }

  /** `heldBack` is how many of the last reply's messages have yet to be spoken. */
  async #load(heldBack = 0) {
    const { messages } = await get(`/api/conversations/${this.#conversation}`);
    const end = messages.findLastIndex(({ role }) => role === "agent") + 1;
    this.messages = [...messages.slice(0, end - heldBack), ...messages.slice(end)];
    this.unsent = this.unsent.filter(({ id }) => !messages.some((message) => message.id === id));
  }

  #become(state, problem = null) {
    [this.state, this.problem] = [state, problem];
    this.onChange();
  }
}
