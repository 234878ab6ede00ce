// The board. Each column holds its newest cards and loads more when asked, so its size does not matter.

import { MAX_PAGE, call, get, page, post, watch } from "../api.js";
import { button, form, h, loading, note, select, submit } from "../dom.js";
import { say } from "../words.js";
import { STATUSES, assignees, openCard } from "./card.js";

const PAGE = 40;
const CARD_ID = /^t_[0-9a-f]{8}$/;
const LINKS_MS = 5000; // a link that drops writes no event

export default async function board() {
  const agents = await get("/api/agents");
  const search = h("input", { type: "search", placeholder: say("search_cards"), "aria-label": say("search_cards") });
  let dragged = null;
  let focused = null;

  const move = (id, status) => call("PATCH", `/api/kanban/${id}`, { status }).then(refresh);

  function cardView(card) {
    const onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const status = event.shiftKey && STATUSES[STATUSES.indexOf(card.status) + step];
      if (event.key === "Enter") {
        event.preventDefault(); // or the same key would press the dialog's first button, which closes it
        event.target.click();
      }
      return status && move(card.id, status);
    };
    const ondragstart = (event) => event.dataTransfer.setData("text/plain", (dragged = card.id));
    const ondragend = () => {
      dragged = null;
      refresh();
    };
    const events = { onkeydown, ondragstart, ondragend, onclick: () => openCard(card.id, agents) };
    const element = h(
      `.card.${card.status}`,
      { role: "button", tabindex: 0, draggable: "true", "data-id": card.id, ...events },
      h("span.clip", card.title),
      h("span.spread.soft", card.assignee ? `@${card.assignee}` : say("unassigned"), card.priority !== 0 && h("b", `P${card.priority}`)),
    );
    if (card.id === focused) setTimeout(() => focused === card.id && element.focus());
    return element;
  }

  function column(status) {
    const [count, cards] = [h("span.count"), h(".cards")];
    let limit = PAGE;
    const showMore = () => {
      limit = Math.min(limit + PAGE, MAX_PAGE);
      load();
    };
    const load = loading(cards, async () => {
      const { rows, total } = await page("/api/kanban", { status, limit, q: search.value });
      if (dragged) return undefined;
      count.textContent = total;
      const more = limit < MAX_PAGE ? button(say("more"), showMore, ".quiet") : note(say("search_for_more"));
      return total ? [rows.map(cardView), total > limit && more] : note(say(status === "todo" ? "no_cards" : "none"));
    });
    const ondrop = (event) => {
      event.preventDefault();
      return dragged && move(dragged, status);
    };
    const attributes = { "data-status": status, ondrop, ondragover: (event) => event.preventDefault() };
    return { load, element: h("section.column", attributes, h("h2", say(status), count), cards) };
  }

  const columns = STATUSES.map(column);
  const refresh = () => Promise.all(columns.map(({ load }) => load()));
  const team = h(".wrap");
  setInterval(loading(team, async () => (await get("/api/agents")).map(agentView)), LINKS_MS);
  watch(/^t_/, refresh);
  search.addEventListener("input", (event) => event.isComposing || refresh());
  search.addEventListener("compositionend", refresh);
  addEventListener("focusin", (event) => (focused = event.target.dataset.id)); // a card keeps the focus when redrawn

  const linkedCard = new URLSearchParams(location.search).get("card");
  if (CARD_ID.test(linkedCard)) openCard(linkedCard, agents);

  const create = async (fields, element) => {
    await post("/api/kanban", fields);
    element.reset();
    refresh();
  };
  const placed = (name, key) => ({ name, placeholder: say(key), "aria-label": say(key) });
  return h(
    ".stack.wide",
    form(
      ".panel.new-card",
      create,
      h("input", { ...placed("title", "card_title"), required: true }),
      h("input", placed("body", "card_body")),
      select({ name: "assignee", "aria-label": say("assignee") }, assignees(agents)),
      submit(say("create")),
    ),
    h(".spread.wrap", team, search),
    h(".columns", columns.map(({ element }) => element)),
    h("p.soft", say("board_keys")),
  );
}

function agentView(agent) {
  const isDown = Boolean(agent.link_error);
  const link = isDown ? say("link_down", { why: agent.link_error }) : agent.connected && "XMPP";
  return h(`span.badge.${isDown ? "failed" : agent.connected ? "done" : "todo"}`, { title: agent.description }, `@${agent.name}`, link && ` · ${link}`);
}
