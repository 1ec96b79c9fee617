#include "config/files.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace breakeven::config {

Outcome<std::string, ConfigError> read_file(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string text;
  std::array<char, 8192> block{};
  while (in.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), in.gcount());
    if (text.size() > largest_file) return ConfigError{"it is larger than 16 MiB"};
  }
  if (!in.eof()) return ConfigError{std::generic_category().message(errno)};
  return text;
}

std::string environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

}  // namespace breakeven::config
