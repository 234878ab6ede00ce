// How the server is.

import { get, request } from "../api.js";
import { badge, h, loading, note } from "../dom.js";
import { say } from "../words.js";

const REFRESH_MS = 2000; // durations and leases change with no event

export default function status(me) {
  const page = h(".stack");
  const maySeeMetrics = ["auditor", "admin"].includes(me.role);
  const load = loading(page, async () => statusView(await get("/ibbot/status"), maySeeMetrics ? await lag() : null));
  setInterval(load, REFRESH_MS);
  return page;
}

async function lag() {
  const metrics = await (await request("GET", "/metrics")).text();
  return Math.max(0, ...[...metrics.matchAll(/^ibbot_follower_lag_events\S* (\S+)/gm)].map((found) => Number(found[1])));
}

function statusView(server, lag) {
  const [runs, tasks] = [server.rtagent_task_stats, server.ibbot_task_stats];
  const figure = (key, value) => h(".panel.figure", h("b", value), h("span.soft", say(key)));
  const longRunning = new Set(runs.long_running_tasks_list.map(({ task_id }) => task_id));
  const run = (each) =>
    h(
      "li.spread",
      h("span.clip", each.instruction),
      h("span.soft", each.user_id),
      badge(each.status),
      h(longRunning.has(each.task_id) ? "span.warning" : "span.soft", say("seconds", { count: each.duration })),
    );
  return [
    h(
      "section.panel.stack.tight",
      h("h1", server.model ? say("by_model", { model: server.model }) : say("by_rules")),
      !server.model && h("p.soft", say("by_rules_hint")),
      h("p.soft", say("running_for", { version: server.version, time: server.uptime_formatted, memory: server.performance.memory_usage_mb })),
    ),
    h(
      ".figures",
      figure("requests", tasks.total),
      figure("completed", tasks.completed),
      figure("failed", tasks.failed),
      figure("active_runs", runs.active_tasks),
      figure("long_runs", runs.long_running_tasks),
      figure("users", server.user_count),
      figure("nodes", server.nodes),
      lag === null ? figure("skills", server.skill_count) : figure("lag", lag),
    ),
    h(
      "section.panel.stack",
      h("h2", say("active_runs")),
      runs.active_tasks_list.length ? h("ul.plain", runs.active_tasks_list.map(run)) : note(say("no_active_runs")),
    ),
  ];
}
