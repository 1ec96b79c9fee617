#include "daemon/monitoring/log.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <boost/json/serialize.hpp>
#include <cstdlib>
#include <mutex>

#include "core/text.hpp"
#include "daemon/monitoring/line_writer.hpp"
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

WallTime wall_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

bool same_file(int one, int other) {
  struct stat first{};
  struct stat second{};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

// Holds the burst of a start on a large account.
constexpr std::size_t log_buffer_bytes = 4 << 20;

void report_dropped(std::string_view stream, std::int64_t count) {
  const std::string message =
      fmt::format("{} lines were dropped because {} did not take them", count, stream);
  print(line_of({.at = wall_now(), .level = Level::warning, .message = message}, chosen_format));
}

struct Streams {
  Streams() { std::atexit(flush); }

  // One writer keeps the lines whole and in order where both streams lead to the same place.
  LineWriter& for_stdout() { return merged ? err : out; }

  bool merged = same_file(STDOUT_FILENO, STDERR_FILENO);
  LineWriter out{STDOUT_FILENO, log_buffer_bytes, std::bind_front(report_dropped, "stdout")};
  LineWriter err{STDERR_FILENO, log_buffer_bytes, std::bind_front(report_dropped, "stderr")};
};

// Never destroyed, since its threads may outlive main.
Streams& streams() {
  static auto* const only = new Streams;
  return *only;
}

void log_entry(const Entry& entry) {
  if (entry.level < least_level) return;
  (on_stdout ? streams().for_stdout() : streams().err).write(line_of(entry, chosen_format));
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
  log_entry({.at = wall_now(), .level = level, .message = text});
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
  streams().for_stdout().write(
      line_of({.at = at, .target = target, .message = statement}, chosen_format));
}

void print(std::string line) { streams().err.write(std::move(line)); }

void flush() {
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  streams().out.flush(deadline);
  streams().err.flush(deadline);
}

std::int64_t dropped_lines() { return streams().out.dropped() + streams().err.dropped(); }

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
