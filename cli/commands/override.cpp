#include <iostream>

#include "cli/client/api.hpp"
#include "cli/client/reply.hpp"
#include "cli/commands/table.hpp"
#include "cli/terminal.hpp"
#include "connectors/json/write.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

Duration override_duration(const Arguments& arguments) {
  return arguments.duration("--for").value_or(1h);
}

void check_override_usage(const Arguments& arguments) {
  const bool all = arguments.has("--all");
  const bool freezes = arguments.has("--freeze");
  const bool pins =
      arguments.has("--size") || arguments.has("--clusters") || arguments.has("--count");
  if (all == arguments.has("TARGET")) {
    throw UsageError("Name one target, or give --all. `breakeven status` lists the targets.");
  }
  if (all && pins)
    throw UsageError("--all goes with --freeze or --clear. Name one target instead.");
  if (arguments.has("--clear")) {
    if (pins) throw UsageError("--clear ends the whole override. Give it alone.");
    return;
  }
  if (!pins && !freezes) {
    throw UsageError("Say what to do: --size, --clusters, --count, --freeze or --clear.");
  }
  if (trim(arguments.text("--reason").value_or("")).empty()) {
    throw UsageError("Add --reason \"...\", so that the next person knows why.");
  }
}

boost::json::object override_body(const Arguments& arguments) {
  boost::json::object body{{"for", format_duration(override_duration(arguments))},
                           {"reason", *arguments.text("--reason")}};
  if (arguments.has("--all")) return body;
  if (const auto size = arguments.size("--size")) body["size"] = name_of(*size);
  if (const auto clusters = arguments.range("--clusters")) {
    body["min_clusters"] = clusters->min;
    body["max_clusters"] = clusters->max;
  }
  if (const auto count = arguments.count("--count")) body["count"] = *count;
  if (arguments.has("--freeze")) body["freeze"] = true;
  if (arguments.has("--force")) body["force"] = true;
  return body;
}

std::string held_state(const Arguments& arguments) {
  std::vector<std::string> parts;
  if (const auto size = arguments.size("--size")) parts.emplace_back(name_of(*size));
  if (const auto clusters = arguments.text("--clusters")) parts.push_back(*clusters + " clusters");
  if (const auto count = arguments.text("--count")) parts.push_back(*count + " instances");
  if (parts.empty()) return "frozen";
  std::string state = "set to " + parts.front();
  for (std::size_t index = 1; index < parts.size(); ++index) state += " and " + parts[index];
  return state;
}

std::string added_cost(client::Node amount, const std::string& prefix, const std::string& suffix) {
  if (amount.number() == 0) return "";
  return (amount.number() > 0 ? " That adds " : " That saves ") + prefix +
         format_fixed(std::abs(amount.number()), 2) + suffix;
}

std::string receipt_text(const Arguments& arguments, client::Node receipt) {
  std::string text =
      arguments.text("TARGET").value_or("Every target") + " is " + held_state(arguments) + " for " +
      format_duration(override_duration(arguments)) + ", until " +
      format_time(receipt["expires"].time()) + "." +
      added_cost(receipt["added_credits_per_hour"], "", " credits an hour while it runs.") +
      added_cost(receipt["added_dollars_per_hour"], "$", " an hour.");
  if (const client::Node running = receipt["unaffected_statements"]; running.number() > 0) {
    text += running.number() == 1 ? " 1 statement is" : " " + running.text() + " statements are";
    text += " already running and will not benefit.";
  }
  return text;
}

boost::json::value send_override(const client::Endpoint& endpoint,
                                 const client::ApiRequest& change) {
  try {
    return client::call(endpoint, change);
  } catch (const CommandError& error) {
    const std::string message = error.what();
    throw CommandError(message.find(" force") != message.npos ? message + " Add --force."
                                                              : message);
  }
}

int change_override(const Arguments& arguments) {
  check_override_usage(arguments);
  const auto target = arguments.text("TARGET");
  const bool clear = arguments.has("--clear");
  const client::ApiRequest change{
      .method = clear ? "DELETE" : "PUT",
      .path = target ? client::target_path(*target) + "/override" : "/v1/freeze",
      .body = clear ? "" : to_json(override_body(arguments))};
  const client::Endpoint endpoint = client::find_endpoint(arguments);
  const auto receipt = send_override(endpoint, change);
  if (arguments.has("--json")) {
    std::cout << to_pretty_json(clear ? boost::json::object{{"cleared", true}} : receipt) << '\n';
    return exit_ok;
  }

  const auto style = terminal::Style::of_stdout();
  const auto say = [&](terminal::Colour colour, const std::string& text) {
    std::cout << style.paragraph(colour, text) << '\n';
  };
  if (clear) {
    say(terminal::Colour::plain, target ? *target + " has no override now."
                                        : "The freeze is over. Overrides of single targets stay.");
  } else {
    say(terminal::Colour::plain, receipt_text(arguments, client::Node(receipt)));
    std::cout << "To end it sooner: breakeven override "
              << (target ? printable(terminal::shell_word(*target)) : "--all") << " --clear\n";
  }
  std::cout.flush();
  const auto state = client::try_call(
      endpoint, {.path = target ? client::target_path(*target) : "/v1/targets", .timeout = 2s});
  if (state && client::Node(*state)["dry_run"]) {
    say(terminal::Colour::yellow, "DRY RUN: it is recorded, but no change is sent.");
  }
  if (state && clear && client::Node(*state)["frozen"]) {
    say(terminal::Colour::yellow,
        "Every target is still frozen. To end that: breakeven override --all --clear");
  }
  return exit_ok;
}

}  // namespace

Subcommand override_command() {
  return {
      .name = "override",
      .summary = "Set a target's capacity by hand, or freeze it, for a time",
      .details =
          "An override always expires, and records who made it and why. What it does not set stays "
          "automatic. A resize does not help statements that are already running.",
      .options = client::with_endpoint_options(
          {{.name = "TARGET", .help = "A warehouse or a runner"},
           {.name = "--size", .value = "SIZE", .help = "A warehouse's size, from XS to 6XL"},
           {.name = "--clusters", .value = "MIN-MAX", .help = "A warehouse's cluster range"},
           {.name = "--count", .value = "N", .help = "A runner's instances; busy ones drain first"},
           {.name = "--freeze", .help = "Stop automatic changes"},
           {.name = "--clear", .help = "End the override or the freeze"},
           {.name = "--all", .help = "With --freeze or --clear: the freeze of every target"},
           {.name = "--for", .value = "DURATION", .help = "How long, up to 7d (default: 1h)"},
           {.name = "--reason", .value = "TEXT", .help = "Why; required except with --clear"},
           {.name = "--force", .help = "Allow a value outside the target's limits"},
           json_option}),
      .examples = {"breakeven override TRANSFORM_WH --size XL --for 2h --reason \"late load\"",
                   "breakeven override etl --count 6 --reason backfill",
                   "breakeven override --all --freeze --for 30m --reason \"incident\"",
                   "breakeven override TRANSFORM_WH --clear"},
      .run = change_override};
}

}  // namespace breakeven::cli
