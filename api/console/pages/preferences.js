// A user's preferences, in a dialog.

import { get, post } from "../api.js";
import { dialog, field, form, h, note, submit, toast } from "../dom.js";
import { say } from "../words.js";

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export async function editPreferences(user_id) {
  const known = await get("/ibbot/preferences", { user_id });
  const input = (value, more) => h("input", { value: value ?? "", ...more });
  const pairs = [...Object.entries(known.metadata), ["", ""]].map(([key, value]) => ({
    was: asText(value),
    key: input(key, { readonly: key !== "", placeholder: say("new_setting"), "aria-label": say("new_setting") }),
    value: input(asText(value), { placeholder: say("its_value"), "aria-label": key || say("its_value") }),
  }));
  const save = async ({ email, address }) => {
    const changed = pairs.filter(({ was, key, value }) => key.value && value.value !== was);
    const metadata = Object.fromEntries(changed.map(({ key, value }) => [key.value, value.value || null]));
    await post("/ibbot/preferences/update", { user_id, email, address, metadata });
    box.addEventListener("close", () => toast(say("saved")));
    box.close();
  };
  const likings = known.preferences.filter(({ category }) => !["request", "chat"].includes(category));
  const box = dialog(
    say("preferences"),
    form(
      ".stack",
      save,
      field(say("email"), input(known.email, { name: "email", type: "email" })),
      field(say("address"), input(known.address, { name: "address" })),
      pairs.map(({ key, value }) => h(".line", key, value)),
      h("h3", say("likings")),
      likings.length ? h("ul", likings.map(({ summary }) => h("li", summary))) : note(say("no_likings")),
      submit(say("save")),
    ),
  );
}
