#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/decision.hpp"

// The daemon's log, on stderr, from any thread. One call is always one line, whatever the text,
// and never waits for the reader.

namespace breakeven::logging {

enum class Format : std::uint8_t {
  text,
  journal,  // No time, and a priority prefix that journald reads.
  json
};

enum class Level : std::uint8_t { info, warning, error };

// JSON if asked; else journal if stderr is the journal; else text, which is also the default.
void start(bool json, Level least = Level::info);

// For the demo, whose log is its output.
void use_stdout();

// A warning or error that repeats is written once a minute, with a count.
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

void decision(const Decision& decision);

// A write that was sent, as its statement or API call.
void sent(WallTime at, std::string_view target, std::string_view statement);
// A write that a dry run would have sent. This alone goes to stdout.
void intent(WallTime at, std::string_view target, std::string_view statement);

// A line on stderr as it is, for a command that must not block on it.
void print(std::string line);

// Gives the readers up to a second to take what is buffered. This also happens at exit.
void flush();
// Lines that stderr or stdout did not take.
std::int64_t dropped_lines();

struct Entry {
  WallTime at;
  Level level = Level::info;
  std::string_view target;
  std::string_view reason;
  std::string_view message;
};

std::string line_of(const Entry& entry, Format format);

}  // namespace breakeven::logging
