import { h } from "./dom.js";
import { amount, count, duration } from "./format.js";
import { freezeAllButton } from "./frame.js";
import {
  arithmetic,
  badges,
  breakable,
  budgetMeter,
  capacityOf,
  costOf,
  loadOf,
  needsAttention,
  rankOf,
  savingMethod,
  segments,
  targetLink,
  total,
} from "./parts.js";

export const rowsAtOnce = 50;

/** @type {Record<string, (target: Target) => boolean>} */
const filters = {
  all: () => true,
  attention: needsAttention,
  warehouse: (target) => target.kind === "warehouse",
  runner: (target) => target.kind === "runner",
};

const byName = new Intl.Collator("en", { numeric: true });

/** @param {Target[]} targets */
export const worstFirst = (targets) =>
  targets
    .map((target) => ({
      name: target.name,
      rank: rankOf(target),
      cost: target.warehouse?.credits_per_hour ?? 0,
    }))
    .sort((a, b) => a.rank - b.rank || b.cost - a.cost || byName.compare(a.name, b.name))
    .map(({ name }) => name);

/** @param {string} label @param {string} value @param {string} unit @param {string} note @param {string} [mood] */
const tile = (label, value, unit, note, mood = "plain") =>
  h(
    `div.card.tile.${mood}`,
    {},
    h("h2", {}, label),
    h("p.figure", {}, value, h("small", {}, ` ${unit}`)),
    h("p.hint", {}, note),
  );

/** @param {Fleet} fleet */
function tiles({ targets, dry_run: dryRun }) {
  const troubled = targets.filter(needsAttention).length;
  const read = targets.filter((target) => target.health !== "stale" && target.age_seconds !== null);
  const unread = targets.length - read.length;
  const running = total(read, (target) => loadOf(target).running ?? 0);
  const waiting = total(read, (target) => loadOf(target).queued ?? 0);
  const credits = total(read, (target) => target.warehouse?.credits_per_hour);
  const dollars = total(read, (target) => target.runner?.dollars_per_hour);
  const saved = total(targets, (target) => target.warehouse?.saved_credits);

  /** A figure about the present, which unread targets make partial or unknown. @type {typeof tile} */
  const liveTile = (label, value, unit, note) =>
    unread && !read.length
      ? tile(label, "?", "", "No target can be read")
      : tile(label, value, unit, unread ? `${note}; ${count(unread)} unread` : note);
  return h(
    "section.tiles",
    { "aria-label": "Summary" },
    tile(
      "Needs attention",
      count(troubled),
      `of ${count(targets.length)}`,
      troubled ? "Listed first below" : "None failing or stale",
      troubled ? "bad" : "plain",
    ),
    liveTile("Running", count(running), "at once", `${count(waiting)} waiting`),
    liveTile(
      "Spending",
      amount(credits),
      "credits/h",
      dollars ? `and $${amount(dollars)}/h on runners` : "On what runs now",
    ),
    tile("Saved", amount(saved), "credits", dryRun ? "A dry run saves nothing" : "Estimated *"),
  );
}

/** @param {string} column @param {string} main @param {import("./dom.js").Child} note */
const cell = (column, main, note) =>
  h(`td.${column}`, {}, h("span", {}, main), h("small", {}, note));

/** @param {Target} target @param {Page} page */
function row(target, page) {
  const capacity = capacityOf(target);
  const { running, queued } = loadOf(target);
  const waiting = `${target.runner?.observed.queue_estimated && queued ? "about " : ""}${count(queued)} waiting`;
  const stale = target.health === "stale";
  const cost = costOf(target);
  const unread = typeof running !== "number" && !queued;
  return h(
    stale ? "tr.stale" : "tr",
    {},
    h(
      "th.name",
      { scope: "row" },
      h("a", { href: targetLink(target.name) }, breakable(target.name)),
      badges(target, page.fleet),
    ),
    cell("capacity", capacity.main, capacity.note),
    unread
      ? cell("load", "–", "")
      : cell("load", `${count(running)} running`, queued ? h("em", {}, waiting) : waiting),
    cost === "?"
      ? cell("cost", "–", "")
      : cell(
          "cost",
          cost,
          stale && target.age_seconds ? `${duration(target.age_seconds)} ago` : "an hour",
        ),
    h("td.why", {}, h("p.sentence", {}, arithmetic(target.decision.sentence))),
    h(
      "td.act",
      {},
      page.caller.role === "operator" &&
        h(
          "button",
          {
            "data-action": "override",
            value: target.name,
            "aria-label": `Override ${target.name}`,
          },
          "Override",
        ),
    ),
  );
}

/** @param {Page} page */
function targetList(page) {
  const targets = new Map(page.fleet.targets.map((target) => [target.name, target]));
  const search = page.search.trim().toLowerCase();
  const matching = page.order
    .flatMap((name) => targets.get(name) ?? [])
    .filter((target) => filters[page.filter](target) && target.name.toLowerCase().includes(search));
  const hidden = matching.length - page.rows;
  return h(
    "section.card.flush",
    { "aria-label": "Targets" },
    h(
      "div.toolbar",
      {},
      h("input", {
        id: "search",
        type: "search",
        placeholder: "Find a target",
        "aria-label": "Find a target",
        "aria-keyshortcuts": "/",
        value: page.search,
      }),
      segments("filter", "Show", page.filter, {
        all: "All",
        attention: "Attention",
        warehouse: "Warehouses",
        runner: "Runners",
      }),
    ),
    matching.length
      ? h(
          "table",
          { id: "targets" },
          h(
            "thead",
            {},
            h(
              "tr",
              {},
              ["Target", "Capacity", "Load", "Cost", "Why"].map((text) =>
                h("th", { scope: "col" }, text),
              ),
              h("td"),
            ),
          ),
          h(
            "tbody",
            {},
            matching.slice(0, page.rows).map((target) => row(target, page)),
          ),
        )
      : h(
          "p.empty",
          {},
          targets.size
            ? "No target matches."
            : "No targets yet. Add them to the config, then reload the daemon.",
        ),
    hidden > 0 &&
      h(
        "div.toolbar.more",
        {},
        h("span.hint", {}, `The worst ${count(page.rows)} of ${count(matching.length)}`),
        h("button", { "data-action": "more" }, `Show ${count(Math.min(hidden, rowsAtOnce))} more`),
      ),
  );
}

/** @param {Page} page */
export function fleetView(page) {
  const { budgets } = page.fleet;
  const budgetCard =
    budgets.length > 0 &&
    h("section.card", {}, h("h2", {}, "Budgets"), h("div.budgets", {}, budgets.map(budgetMeter)));
  const overspending = budgets.some(
    (budget) => Math.max(budget.spent_credits, budget.forecast_credits ?? 0) > budget.quota_credits,
  );
  return [
    h("div.heading", {}, h("h1", {}, "Fleet"), freezeAllButton(page)),
    tiles(page.fleet),
    overspending && budgetCard,
    targetList(page),
    !overspending && budgetCard,
    h("p.hint", {}, `* ${savingMethod}`),
  ];
}
