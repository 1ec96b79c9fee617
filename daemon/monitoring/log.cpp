#include "daemon/monitoring/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/json/serialize.hpp>
#include <cstdlib>
#include <mutex>

#include "core/text.hpp"
#include "daemon/monitoring/repeat_filter.hpp"

namespace breakeven::logging {
namespace {

std::atomic<Format> chosen_format = Format::text;
std::atomic<Level> least_level = Level::info;
std::atomic<bool> on_stdout = false;

// systemd names the journal's stream by device and inode, since a child may redirect its own.
bool is_journal(int descriptor) {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat file{};
  return stream && fstat(descriptor, &file) == 0 &&
         stream == fmt::format("{}:{}", file.st_dev, file.st_ino);
}

template <class Sink>
void write_entry(const Entry& entry) {
  static spdlog::logger logger = [] {
    spdlog::logger plain("breakeven", std::make_shared<Sink>());
    plain.set_pattern("%v");
    return plain;
  }();
  logger.log(spdlog::level::info, spdlog::string_view_t(line_of(entry, chosen_format)));
}

void log_entry(const Entry& entry) {
  if (entry.level < least_level) return;
  on_stdout ? write_entry<spdlog::sinks::stdout_sink_mt>(entry)
            : write_entry<spdlog::sinks::stderr_sink_mt>(entry);
}

void write_message(Level level, std::string_view message) {
  static std::mutex mutex;
  static RepeatFilter repeats;
  const std::lock_guard lock(mutex);
  const SteadyTime now = std::chrono::floor<Duration>(std::chrono::steady_clock::now());
  const std::optional<int> skipped = level == Level::info ? 0 : repeats.admit(message, now);
  if (!skipped) return;
  const std::string text =
      *skipped == 0 ? std::string(message) : fmt::format("{} ({} more times)", message, *skipped);
  log_entry({.at = std::chrono::floor<Duration>(std::chrono::system_clock::now()),
             .level = level,
             .message = text});
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

}  // namespace

void start(bool json, Level least) {
  least_level = least;
  chosen_format = json ? Format::json : is_journal(STDERR_FILENO) ? Format::journal : Format::text;
}

void use_stdout() { on_stdout = true; }

void info(std::string_view message) { write_message(Level::info, message); }
void warning(std::string_view message) { write_message(Level::warning, message); }
void error(std::string_view message) { write_message(Level::error, message); }

void decision(const Decision& decision) {
  const Reason* reason = find_reason(decision.reason);
  const Level level = reason && reason->tone == Tone::alert ? Level::warning : Level::info;
  log_entry({decision.at, level, decision.target, decision.reason, sentence_of(decision)});
}

void sent(WallTime at, std::string_view target, std::string_view statement) {
  log_entry({.at = at, .target = target, .message = statement});
}

void intent(WallTime at, std::string_view target, std::string_view statement) {
  write_entry<spdlog::sinks::stdout_sink_mt>({.at = at, .target = target, .message = statement});
}

std::string line_of(const Entry& entry, Format format) {
  const auto level = static_cast<std::size_t>(entry.level);
  const std::string_view level_name = std::array{"info", "warning", "error"}.at(level);
  if (format == Format::json) {
    std::string line =
        fmt::format(R"({{"time":"{}","level":"{}")", format_time(entry.at), level_name);
    if (!entry.target.empty()) line += R"(,"target":)" + json_string(entry.target);
    if (!entry.reason.empty()) line += R"(,"reason":)" + json_string(entry.reason);
    return line + R"(,"message":)" + json_string(entry.message) + "}";
  }

  std::string line = format == Format::journal ? std::array{"<6>", "<4>", "<3>"}.at(level)
                                               : format_time(entry.at) + " ";
  if (format == Format::text && entry.level != Level::info) line += fmt::format("{}: ", level_name);
  for (const std::string_view label : {entry.target, entry.reason}) {
    if (!label.empty()) line += fmt::format("{}  ", label);
  }
  // journald would start a new entry, with a priority of the text's choosing, after 48 KiB.
  constexpr std::size_t longest_message = 8'000;
  line += entry.message.substr(0, longest_message);
  return printable(line);
}

}  // namespace breakeven::logging
