#pragma once

#include <filesystem>
#include <string>

#include "config/config.hpp"

namespace breakeven::config {

inline constexpr std::size_t largest_file = std::size_t{16} << 20U;

// The error is the reason alone, with no path: a secret is sometimes pasted where a path belongs.
Outcome<std::string, ConfigError> read_file(const std::filesystem::path& file);

// Empty if it is not set.
std::string environment(const std::string& name);

}  // namespace breakeven::config
