// An override or a freeze takes two clicks: one opens its form, already filled in, and one sends it.

import { ApiError, call, targetPath } from "./api.js";
import { byId, h } from "./dom.js";
import { amount, asSentence, clock, plural, range, sizes } from "./format.js";
import { capacityOf } from "./parts.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {(message: string) => void} Done */

/** @param {string} label @param {Element} control */
const field = (label, control) => h("label", {}, label, control);

/** @param {string} label @param {string} name @param {number} min @param {import("./dom.js").Attributes} more */
const numberField = (label, name, min, more) =>
  field(label, h("input", { name, type: "number", min, ...more }));

/** @param {Warehouse} warehouse */
function warehouseFields({ observed, size_limits: limits, cluster_limits: clusterLimits }) {
  const current = sizes.indexOf(observed?.size ?? "");
  const [least, most] = limits
    ? [sizes.indexOf(limits.min), sizes.indexOf(limits.max)]
    : [0, sizes.length];
  const suggested = limits && current >= 0 ? Math.max(least, Math.min(current + 1, most)) : -1;
  /** @param {string} size @param {number} index */
  const option = (size, index) =>
    h(
      "option",
      { value: size, selected: index === suggested },
      size,
      index === current && " (now)",
      (index < least || index > most) && " (outside limits)",
    );
  const hint = clusterLimits ? ` (${range(clusterLimits)})` : "";
  // Where the size cannot grow, one more cluster is the likely wish.
  const more =
    clusterLimits &&
    suggested <= current &&
    Math.min((observed?.started_clusters || 1) + 1, clusterLimits.max);
  return [
    field(
      "Size",
      h("select", { name: "size" }, h("option", { value: "" }, "Unchanged"), sizes.map(option)),
    ),
    observed?.clusters &&
      h(
        "div.pair",
        {},
        numberField(`Min clusters${hint}`, "min_clusters", 1, {
          placeholder: "Unchanged",
          value: more,
        }),
        numberField(`Max clusters${hint}`, "max_clusters", 1, { placeholder: "Unchanged" }),
      ),
  ];
}

/** @param {Runner} runner */
const runnerFields = ({ observed, limits }) => [
  numberField(`Instances (limits: ${range(limits)})`, "count", 0, {
    required: true,
    value: Math.min((observed.desired ?? limits.min) + 1, limits.max),
  }),
];

const durationField = () =>
  h(
    "fieldset",
    {},
    h("legend", {}, "For"),
    h(
      "div.segments",
      {},
      ["30m", "1h", "2h", "4h", "12h", "24h"].map((value) =>
        h(
          "label",
          {},
          h("input", { type: "radio", name: "for", value, checked: value === "1h" }),
          value,
        ),
      ),
    ),
  );

/** @param {HTMLFormElement} form */
function bodyOf(form) {
  return Object.fromEntries(
    [...form.querySelectorAll("input, select")].flatMap((each) => {
      const { name, value, type, checked } = /** @type {HTMLInputElement} */ (each);
      if (!value || (["radio", "checkbox"].includes(type) && !checked)) return [];
      return [[name, type === "number" ? Number(value) : type === "checkbox" || value]];
    }),
  );
}

/** @param {OverrideReceipt} receipt */
function receiptText({
  expires,
  added_credits_per_hour: credits,
  added_dollars_per_hour: dollars,
  unaffected_statements: running,
  waits_for: obstacle,
  in_force: all,
}) {
  const change = credits || dollars;
  const size = amount(Math.abs(change ?? 0));
  return [
    `Set until ${clock(expires)} UTC.`,
    change &&
      `It ${change > 0 ? "adds" : "saves"} ${credits ? `${size} credits` : `$${size}`} an hour.`,
    running && `${plural(running, "statement")} already running will not benefit.`,
    obstacle && `But ${obstacle}.`,
    all.length > 1 && `${plural(all.length - 1, "earlier override")} still in force.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {{title: string, note: string, verb: string, path: string, dryRun: boolean,
 *          fields?: Child[], extra?: Child, fixed?: object}} request
 * @param {Done} done
 */
function ask({ title, note, verb, path, dryRun, fields = [], extra, fixed }, done) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));
  const problem = h("p.problem", { role: "alert" });
  const cancel = h("button", { type: "button" }, "Cancel");
  const submit = h("button.primary", { id: "confirm" }, verb);
  const form = /** @type {HTMLFormElement} */ (
    h(
      "form",
      {},
      h("div", {}, h("h2", { id: "dialog-title" }, title), h("p.hint", {}, note)),
      dryRun && h("p.banner.dry", {}, "Dry run: this is recorded, but no change is sent."),
      fields,
      durationField(),
      field(
        "Reason",
        h("input", {
          name: "reason",
          required: true,
          autofocus: true,
          maxlength: 1000,
          autocomplete: "off",
          placeholder: "So that the next person knows why",
        }),
      ),
      extra,
      problem,
      h("div.buttons", {}, cancel, submit),
    )
  );

  cancel.addEventListener("click", () => dialog.close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    submit.toggleAttribute("disabled", true);
    try {
      const receipt = await call("PUT", path, { ...bodyOf(form), ...fixed });
      dialog.close();
      done(receiptText(receipt));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      problem.textContent =
        asSentence(error.message) +
        (error.status ? "" : " It may or may not have been set; sending it again is safe.");
    } finally {
      submit.toggleAttribute("disabled", false);
    }
  });
  dialog.replaceChildren(form);
  dialog.showModal();
}

/** @param {Target} target @param {Done} done */
export function askOverride(target, done) {
  const { warehouse, runner } = target;
  const { main, note } = capacityOf(target);
  ask(
    {
      title: `Override ${target.name}`,
      note: `Now ${main}, ${note}. ${runner ? "Busy instances finish their work before they stop." : "A resize does not help statements that are already running."}`,
      verb: "Set override",
      path: `${targetPath(target.name)}/override`,
      dryRun: target.dry_run,
      fields: warehouse ? warehouseFields(warehouse) : runner && runnerFields(runner),
      extra: h(
        "label.check",
        {},
        h("input", { type: "checkbox", name: "force" }),
        "Allow values outside the configured limits",
      ),
    },
    done,
  );
}

/** @param {Target | undefined} target None for all. @param {Fleet} fleet @param {Done} done */
export function askFreeze(target, fleet, done) {
  ask(
    {
      title: `Freeze ${target?.name ?? "every target"}`,
      note: "Nothing is resized, suspended or scaled by the daemon, so whatever is large now goes on costing. Overrides still work.",
      verb: "Freeze",
      path: target ? `${targetPath(target.name)}/override` : "freeze",
      dryRun: (target ?? fleet).dry_run,
      fixed: target && { freeze: true },
    },
    done,
  );
}
