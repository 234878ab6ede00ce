// One card, in a dialog: its comments, its runs and its notices.

import { call, get, post, watch } from "../api.js";
import { badge, composer, dialog, field, form, h, linked, loading, note, select, submit, when } from "../dom.js";
import { say } from "../words.js";

export const STATUSES = ["todo", "ready", "running", "blocked", "done", "archived"];
export const assignees = (agents) => [["", say("unassigned")], ...agents.map(({ name }) => [name, `@${name}`])];

export function openCard(id, agents) {
  const path = `/api/kanban/${id}`;
  const onchange = ({ target }) => call("PATCH", path, { [target.name]: target.value }).finally(load);
  const status = select({ name: "status", onchange }, STATUSES.map((each) => [each, say(each)]));
  const assignee = select({ name: "assignee", onchange }, assignees(agents));
  const body = h(".stack");
  const load = loading(body, async () => {
    const card = await get(path);
    [status.value, assignee.value] = [card.status, card.assignee ?? ""];
    return cardView(card);
  });
  const comment = async (fields, element) => {
    await post(`${path}/comments`, fields);
    element.reset();
    await load();
  };
  const box = dialog(
    id,
    h(".stack", h(".line", field(say("card_status"), status), field(say("assignee"), assignee)), body),
    form(".line.end", comment, composer("body", say("write_comment")), submit(say("comment"))),
  );
  box.addEventListener("close", watch(new RegExp(`^(${id}|rtagent_)`), load));
}

function cardView(card) {
  const comment = ({ author, body, created_at }) => h(".comment", h(".spread", h("b", author), when(created_at)), linked(body));
  const run = (each) => h("li", badge(each.status), " ", h("code", each.task_id), each.error && h("p.warning", each.error));
  const notice = (each) =>
    h(
      "li",
      badge(each.state),
      ` ${say(each.type)} → @${each.to} `,
      when(each.created_at),
      (each.error || each.waiting_for) && h("p.warning", each.error || each.waiting_for),
    );
  return [
    h("h1", card.title),
    card.body && h("p.text", card.body),
    card.parents.length > 0 && h("p.soft", say("after_cards", { cards: card.parents.join(", ") })),
    card.runs.length > 0 && [h("h3", say("runs")), h("ul.plain", card.runs.map(run))],
    card.notices.length > 0 && [h("h3", say("notices")), h("ul.plain", card.notices.slice(-5).map(notice))],
    h("h3", say("comments")),
    card.comments.length ? card.comments.map(comment) : note(say("no_comments")),
  ];
}
