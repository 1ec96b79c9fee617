#include <unistd.h>

#include <iostream>

#include "cli/client/api.hpp"
#include "cli/client/views.hpp"
#include "cli/commands/table.hpp"
#include "connectors/json/write.hpp"

namespace breakeven::cli {
namespace {

int show_status(const Arguments& arguments) {
  const client::Endpoint endpoint = client::find_endpoint(arguments);
  const auto name = arguments.text("TARGET");
  const auto reply =
      client::call(endpoint, {.path = name ? client::target_path(*name) : "/v1/targets"});
  const auto style = terminal::Style::of_stdout();
  if (arguments.has("--json")) {
    std::cout << to_pretty_json(reply) << '\n';
  } else if (name) {
    const auto fleet = client::call(endpoint, {.path = "/v1/targets"});
    std::cout << target_view(style, client::Node(fleet), client::Node(reply));
  } else {
    // On a terminal, a long list would push the worst targets off the screen.
    const bool all = arguments.has("--all") || isatty(STDOUT_FILENO) == 0;
    std::cout << fleet_view(style, client::Node(reply), all ? SIZE_MAX : 15);
  }
  return exit_ok;
}

}  // namespace

Subcommand status_command() {
  return {.name = "status",
          .summary = "Show each target and the reason for its state, worst first",
          .details =
              "RUN and WAIT count running and queued statements or tasks; ~ marks an estimate and "
              "? an unknown. AN HOUR is the cost of what runs now, in credits or dollars.",
          .options = client::with_endpoint_options(
              {{.name = "TARGET", .help = "Show this target alone, with its guardrails and leases"},
               {.name = "--all", .help = "On a terminal, list more than the worst 15"},
               json_option}),
          .examples = {"breakeven status", "breakeven status TRANSFORM_WH"},
          .run = show_status};
}

}  // namespace breakeven::cli
