#include <algorithm>
#include <iostream>
#include <thread>

#include "cli/client/api.hpp"
#include "cli/client/views.hpp"
#include "cli/commands/table.hpp"
#include "connectors/json/write.hpp"

namespace breakeven::cli {
namespace {

constexpr int journal_page = 1'000;

std::string journal_path(const Arguments& arguments) {
  std::string path = "/v1/decisions?";
  for (const auto& [option, parameter] : {std::pair{"TARGET", "target"},
                                          {"--reason", "reason"},
                                          {"--tone", "tone"},
                                          {"--since", "since"},
                                          {"--until", "until"}}) {
    if (const auto value = arguments.text(option)) {
      path += std::string(parameter) + "=" + http::percent_encode(*value) + "&";
    }
  }
  return path;
}

// Oldest first.
boost::json::array latest_decisions(const client::Endpoint& endpoint, const std::string& path,
                                    int wanted, bool& more) {
  boost::json::array decisions;
  for (more = true; more && std::ssize(decisions) < wanted;) {
    const auto limit = std::min<std::ptrdiff_t>(journal_page, wanted - std::ssize(decisions));
    std::string query = "limit=" + std::to_string(limit);
    if (!decisions.empty()) query += "&before=" + client::Node(decisions.back())["id"].text();
    const auto page = client::call(endpoint, {.path = path + query});
    const auto items = client::Node(page)["decisions"].items();
    for (const client::Node item : items) decisions.push_back(item.json());
    more = client::Node(page)["more"] && !items.empty();
  }
  std::ranges::reverse(decisions);
  return decisions;
}

// Runs until it is interrupted, through restarts of the daemon.
int follow_journal(const client::Endpoint& endpoint, const std::string& path, std::string last_id,
                   const std::function<void(client::Node)>& print) {
  for (bool connected = true; std::cout.flush();) {
    const auto page = client::try_call(
        endpoint, {.path = path + "limit=" + std::to_string(journal_page) + "&after=" + last_id});
    if (!page && !page.error().is_passing()) throw CommandError(page.error().message);
    if (connected != static_cast<bool>(page)) {
      std::cerr << "breakeven: "
                << (page ? "Connected again." : page.error().message + " Still trying.") << '\n';
      connected = !connected;
    }
    if (page) {
      for (const client::Node decision : client::Node(*page)["decisions"].items()) {
        print(decision);
        last_id = decision["id"].text();
      }
      if (!std::cout.flush() || client::Node(*page)["more"]) continue;
    }
    std::this_thread::sleep_for(500ms);
  }
  return exit_failure;
}

int show_log(const Arguments& arguments) {
  const bool follow = arguments.has("--follow");
  const bool json = arguments.has("--json");
  const int wanted = arguments.count("--limit").value_or(arguments.has("--since") ? 10'000 : 20);
  const client::Endpoint endpoint = client::find_endpoint(arguments);
  const std::string path = journal_path(arguments);

  // Even with --limit 0, the last decision shows where to follow from.
  bool more = false;
  boost::json::array decisions = latest_decisions(endpoint, path, std::max(wanted, 1), more);
  const std::string last_id = decisions.empty() ? "0" : client::Node(decisions.back())["id"].text();
  if (wanted == 0) decisions.clear();
  if (json && !follow) {
    std::cout << to_pretty_json({{"decisions", decisions}, {"more", more}}) << '\n';
    return exit_ok;
  }

  client::JournalView view(terminal::Style::of_stdout());
  const auto print = [&](client::Node decision) {
    std::cout << (json ? to_json(decision.json()) + "\n" : view.add(decision));
  };
  if (more && arguments.has("--since") && !arguments.has("--limit")) {
    std::cerr << "breakeven: These are the latest " << wanted << ". Raise --limit for more.\n";
  }
  for (const auto& decision : decisions) print(client::Node(decision));
  if (follow) return follow_journal(endpoint, path, last_id, print);
  if (decisions.empty()) std::cout << "No decisions match.\n";
  return exit_ok;
}

}  // namespace

Subcommand log_command() {
  return {.name = "log",
          .summary = "Show past decisions, with their arithmetic",
          .options = client::with_endpoint_options(
              {{.name = "TARGET", .help = "Only this target or budget"},
               {.name = "--follow", .help = "Go on printing new decisions", .letter = 'f'},
               {.name = "--limit",
                .value = "N",
                .help = "The latest N (default: 20; 10000 with --since)",
                .letter = 'n'},
               {.name = "--since",
                .value = "WHEN",
                .help = "A duration back from now, or an RFC 3339 time"},
               {.name = "--until", .value = "WHEN", .help = "Likewise"},
               {.name = "--reason", .value = "CODE", .help = "Only this reason"},
               {.name = "--tone",
                .value = "TONE",
                .help = "At least this: hold, change, notice or alert"},
               {.name = "--json", .help = "Print JSON; with --follow, one decision on each line"}}),
          .examples = {"breakeven log --follow", "breakeven log TRANSFORM_WH --since 2h",
                       "breakeven log --tone alert --since 1d"},
          .run = show_log};
}

}  // namespace breakeven::cli
