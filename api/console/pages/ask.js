// Asking for something, watching it being done, and earlier tasks.

import { MAX_PAGE, get, newId, post, watch } from "../api.js";
import { badge, button, composer, form, h, link, linked, loading, note, submit, when } from "../dom.js";
import { say } from "../words.js";
import { editPreferences } from "./preferences.js";

const PAGE = 20;

export default function ask(me) {
  const mayBeAnyone = ["admin", "service"].includes(me.role);
  const user = h("input", { value: mayBeAnyone ? "me" : me.user_id, "aria-label": say("user_id"), size: 8 });
  const [detail, list] = [h("section.panel"), h(".list")];
  let [chosen, shown, limit] = [null, null, PAGE];
  sessionStorage.session ??= newId();

  const showTask = loading(detail, async () => {
    if (!chosen) return note(say("ask_empty"));
    const task = await get("/ibbot/task", { task_id: chosen }).catch((error) => {
      shown = null;
      throw error;
    });
    if (JSON.stringify(task) === shown) return undefined; // or an answer that is being typed would be lost
    shown = JSON.stringify(task);
    return taskView(task);
  });

  const showList = loading(list, async () => {
    const { tasks, total } = await get("/ibbot/tasks", { user_id: user.value, task_type: "ibbot_task", limit });
    const row = (task) =>
      h(
        "button.row",
        { onclick: () => choose(task.task_id), "aria-current": task.task_id === chosen && "true" },
        h("span.clip", task.instruction),
        h("span.spread", badge(task.status), when(task.created_at)),
      );
    const showMore = () => {
      limit += PAGE;
      showList();
    };
    const more = total > limit && limit < MAX_PAGE && button(say("more"), showMore, ".quiet");
    return total ? [tasks.map(row), more] : note(say("no_tasks"));
  });

  const refresh = () => Promise.all([showTask(), showList()]);
  const choose = (id) => {
    chosen = id;
    return refresh();
  };
  const send = async ({ input }, element) => {
    const accepted = await post("/ibbot/process", { user_id: user.value, input, s_id: sessionStorage.session });
    element.reset();
    await choose(accepted.ibbot_task_id);
  };
  const newTopic = () => {
    sessionStorage.session = newId();
    shown = null;
    choose(null);
  };
  user.addEventListener("change", newTopic);
  watch(/^(ibbot|rtagent)_/, refresh);

  const actions = h(".spread", button(say("new_topic"), newTopic, ".quiet"), submit(say("send")));
  return h(
    ".split",
    h(".stack", form(".panel.stack", send, h("h1", say("ask_title")), composer("input", say("ask_hint")), actions), detail),
    h(
      "aside.panel.stack",
      h(".spread", h("h2", say("earlier_tasks")), button(say("preferences"), () => editPreferences(user.value))),
      mayBeAnyone && h("label.inline", h("span", say("user_id")), user),
      list,
    ),
  );
}

function taskView(task) {
  const { task_id } = task;
  const isActive = task.reply === null;
  const step = (phase, isDone) => h(isDone ? "li.done" : "li", say(phase));
  const answer = ({ answer }) => post("/ibbot/task/answer", { task_id, answer });
  return h(
    ".stack",
    h(".spread", h("h2.clip", task.input), badge(task.status)),
    h(
      "ol.steps",
      step("intent_analysis", task.history.length > 0),
      step(task.phase === "preference_recording" ? task.phase : "task_execution", task.status.endsWith("completed")),
      task.skill_names.map((name) => h("code", name)),
    ),
    isActive && !task.question && h("progress", { max: 100, value: task.progress || null }),
    isActive && task.progress_note && h("p.soft", task.progress_note),
    isActive && task.warnings.map((warning) => h("p.warning", warning)),
    task.question &&
      form(".question.stack", answer, h("p.text", task.question), composer("answer", say("your_answer")), submit(say("answer"))),
    task.reply && linked(task.reply),
    h(".wrap", task.result?.files.map((file) => h("span.file", link(file.url, file.name)))),
    h(
      ".spread",
      h("span.soft", task_id, task.usage.total_tokens > 0 && ` · ${say("tokens", { count: task.usage.total_tokens })}`),
      isActive && button(say("cancel_task"), () => post("/ibbot/task/cancel", { task_id })),
    ),
  );
}
