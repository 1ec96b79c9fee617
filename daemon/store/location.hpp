#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "core/secret.hpp"

namespace breakeven::store {

struct Location {
  std::filesystem::path file;  // SQLite; empty when `url` is set.
  std::string url;             // PostgreSQL.
  Secret password;
  std::string account;  // Snowflake's; empty if the config names none.
  bool dry_run = false;

  [[nodiscard]] bool is_shared() const { return !url.empty(); }
  // For messages. It holds no secret.
  [[nodiscard]] std::string name() const {
    return is_shared() ? url.substr(0, url.find('?')) : file.string();
  }
};

// The message says what happened and what to do. It holds no secret and no stored value.
struct Error : std::runtime_error {
  enum class Kind : std::uint8_t {
    failing,  // Full, damaged or out of reach: worth trying again.
    in_use,
    forbidden,  // This user cannot open its lock file.
    foreign     // Newer, or another account's.
  };
  explicit Error(const std::string& message, Kind cause = Kind::failing)
      : std::runtime_error(message), kind(cause) {}
  Kind kind;
};

inline Error damaged(const Location& location, const std::string& how) {
  return Error(
      "the store " + location.name() + " is damaged (" + how +
      "); stop the daemon, then put a backup in its place, or move it away to start afresh");
}

}  // namespace breakeven::store
