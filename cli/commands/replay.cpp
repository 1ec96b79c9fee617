#include "analysis/replay/replay.hpp"

#include <algorithm>
#include <iostream>

#include "analysis/report/html.hpp"
#include "analysis/wording.hpp"
#include "cli/commands/table.hpp"
#include "cli/offline/input.hpp"
#include "cli/offline/json.hpp"
#include "cli/offline/output.hpp"

namespace breakeven::cli {
namespace {

// What holds for every warehouse is said once.
std::vector<std::string> common_notes(const analysis::Replay& replay) {
  std::vector<std::string> notes = replay.warehouses.front().notes;
  for (const analysis::WarehouseReplay& one : replay.warehouses) {
    std::erase_if(notes,
                  [&](const auto& note) { return std::ranges::count(one.notes, note) == 0; });
  }
  return replay.warehouses.size() > 1 ? notes : std::vector<std::string>{};
}

std::string replay_text(const analysis::QueryHistory& history, const analysis::Replay& replay) {
  Printout out;
  std::vector<std::string> notes = common_notes(replay);
  out.paragraph(describe_rows(history));
  for (const analysis::WarehouseReplay& one : replay.warehouses) {
    out.gap();
    out.paragraph(one.name + ": " + analysis::describe(one.today), 0, terminal::Colour::bold);
    out.paragraph("breakeven controls " + analysis::describe_control(one.limits) + ".");
    out.table(comparison_table(one));
    out.paragraph(describe_slowdown(one));
    for (const std::string& note : one.notes) {
      if (std::ranges::count(notes, note) == 0) out.paragraph(note, 0, terminal::Colour::yellow);
    }
  }
  out.paragraph(analysis::comparison_key, 0, terminal::Colour::dim);
  if (!notes.empty()) notes.front().insert(0, "For each warehouse: ");
  notes.insert(notes.end(), replay.notes.begin(), replay.notes.end());
  out.notes(notes);

  out.gap();
  out.paragraph("Credits, and how many each kind of control saves:");
  out.table(credits_table(replay));
  out.gap();
  out.paragraph(describe_saving(replay), 0, terminal::Colour::bold);
  const std::string sizes = describe_size_saving(replay);
  out.paragraph(sizes.empty()
                    ? "Sizes were left alone; --min-size, --max-size or -c allows a range."
                    : sizes);
  return out.text();
}

int run_replay(const Arguments& arguments) {
  const auto page = report_file_in(arguments);
  ProgressLine progress;
  analysis::ReplayOptions options{.min_size = arguments.size("--min-size"),
                                  .max_size = arguments.size("--max-size"),
                                  .hour_value = hour_value_in(arguments),
                                  .max_slowdown = max_slowdown_in(arguments),
                                  .speedup = speedup_in(arguments),
                                  .timelines = page.has_value(),
                                  .progress = std::ref(progress)};
  if (options.max_size && options.min_size > options.max_size) {
    throw UsageError("--min-size is above --max-size; swap them");
  }
  const auto input = read_offline_input(arguments, page.has_value(), options.progress);
  if (!input) return exit_ok;
  options.settings = input->settings;
  const analysis::QueryHistory& history = input->history;
  const analysis::Replay replay = analysis::replay(history, input->account, options);
  if (page) {
    const auto advice = advise(history, input->account, input->settings, options.progress);
    write_output_file(*page,
                      [&](std::ostream& out) { out << report_html(history, &replay, advice); });
  }
  progress.clear();
  std::cout << (arguments.has(json_option.name) ? json_report(history, replay) + '\n'
                                                : replay_text(history, replay));
  return exit_ok;
}

}  // namespace

Subcommand replay_command() {
  return {
      .name = "replay",
      .summary = "Show what the daemon would have saved on past queries",
      .details =
          "Runs a QUERY_HISTORY export through a model of each warehouse, as it is set "
          "up today and under the daemon's real engine. It changes nothing. With no "
          "limits, the daemon controls idle time alone.",
      .options = offline_options({{"--min-size", "SIZE", "Let the daemon go down to this size"},
                                  {"--max-size", "SIZE", "Let the daemon go up to this size"},
                                  max_slowdown_option,
                                  hour_value_option,
                                  speedup_option}),
      .examples = {"breakeven replay history.csv --auto-suspend 60s --generation 2",
                   "breakeven replay history.csv --warehouses warehouses.csv --html report.html",
                   "breakeven replay --from-account --run-on LOAD_WH --min-size XS"},
      .run = run_replay};
}

}  // namespace breakeven::cli
