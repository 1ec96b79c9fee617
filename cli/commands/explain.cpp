#include "analysis/explain.hpp"

#include <fmt/format.h>

#include <iostream>

#include "analysis/wording.hpp"
#include "cli/commands/table.hpp"
#include "cli/offline/input.hpp"
#include "cli/offline/json.hpp"
#include "cli/offline/output.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

analysis::JobQuestion question_in(const Arguments& arguments) {
  const Hardware hardware = generation_in(arguments).value_or(Hardware::gen1);
  analysis::JobQuestion question{.size = *arguments.size("--size"),
                                 .runtime = *arguments.duration("--runtime"),
                                 .speedup = speedup_in(arguments),
                                 .offered = sizes_of(hardware)};
  if (question.runtime < 1ms || question.runtime > std::chrono::days{7}) {
    throw UsageError("--runtime takes a time above zero and up to 7d, such as 10m");
  }
  if (!question.offered.contains(question.size)) {
    throw UsageError(
        fmt::format("Gen2 ends at {}; pass a smaller --size", name_of(question.offered.max)));
  }
  const CreditsPerHour per_node = Rates{}.per_node(hardware);
  question.prices = {per_node,
                     hour_value_in(arguments).value_or(default_hour_value(question.size, per_node)),
                     arguments.has("--running") ? nodes_of(question.size) : 0};
  return question;
}

analysis::TextTable break_even_table(const analysis::JobAnswer& answer) {
  analysis::TextTable table{{"Size", "Run time", "Credits", "Waiting", "Total", "Pays from", ""}};
  for (const auto& [quote, pays_from] : answer.sizes) {
    const bool larger = quote.size > answer.present.size;
    table.rows.push_back({std::string(name_of(quote.size)), describe_duration(quote.runtime),
                          format_fixed(quote.credits.value(), 2),
                          format_fixed(quote.waiting.value(), 2),
                          format_fixed(quote.total().value(), 2),
                          pays_from ? describe_duration(*pays_from) : (larger ? "never" : ""),
                          quote.size == answer.best.size ? "best" : ""});
  }
  return table;
}

std::string verdict_on(const analysis::JobAnswer& answer) {
  const Quote& present = answer.present;
  const Quote& best = answer.best;
  if (best.size == present.size) return fmt::format("Stay at {}.", name_of(present.size));
  const auto credits = [](Credits amount) { return format_fixed(std::abs(amount.value()), 2); };
  return fmt::format(
      "{} pays: it costs {} credits {}, and {} {} is worth {}.", name_of(best.size),
      credits(best.credits - present.credits), best.credits > present.credits ? "more" : "less",
      describe_duration(std::chrono::abs(present.runtime - best.runtime)),
      best.runtime > present.runtime ? "later" : "sooner", credits(present.waiting - best.waiting));
}

int run_explain(const Arguments& arguments) {
  const analysis::JobQuestion question = question_in(arguments);
  const analysis::JobAnswer answer = analysis::explain(question);
  if (arguments.has(json_option.name)) {
    std::cout << json_report(question, answer) << '\n';
    return exit_ok;
  }
  Printout out;
  out.paragraph(fmt::format(
      "A job of {} at {}, if each size is {} times as fast as the one below and an hour sooner is "
      "worth {} credits:",
      format_duration(question.runtime), name_of(question.size), question.speedup,
      analysis::figure(question.prices.hour_value.value())));
  out.gap();
  out.table(break_even_table(answer));
  out.gap();
  out.paragraph(verdict_on(answer), 0, terminal::Colour::bold);
  out.paragraph(
      fmt::format("Compute that starts is billed for 60 s at least. \"Pays from\" is the "
                  "shortest run time at {} that repays the larger size.",
                  name_of(question.size)));
  std::cout << out.text();
  return exit_ok;
}

}  // namespace

Subcommand explain_command() {
  return {.name = "explain",
          .summary = "Show the break-even table of a job for each size",
          .details =
              "Each size is priced as its credits, plus what the waiting is worth. A speed-up "
              "above 2 stands for a job that spills.",
          .options = {{"--size", "SIZE", "The size that the job runs at now", true},
                      {"--runtime", "DURATION", "How long it takes at that size", true},
                      hour_value_option,
                      speedup_option,
                      generation_option,
                      {"--running", "", "The warehouse is already up, so only added nodes start"},
                      json_option},
          .examples = {"breakeven explain --size M --runtime 10m",
                       "breakeven explain --size M --runtime 41m --speedup 1.9 --hour-value 4"},
          .run = run_explain};
}

}  // namespace breakeven::cli
