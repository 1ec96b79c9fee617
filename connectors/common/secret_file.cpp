#include "connectors/common/secret_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <fstream>

#include "core/text.hpp"

namespace breakeven::connectors {

Outcome<std::string> read_small_file(const std::string& path) {
  constexpr std::size_t largest = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  while (file && text.size() <= largest) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof() || text.size() > largest) {
    const char* why = text.size() > largest ? "it is over 1 MiB" : std::strerror(errno);
    return Failure{Fault::unauthorized, fmt::format("cannot read {}: {}", path, why)};
  }
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

Outcome<Secret> read_secret(const SecretSource& source) {
  if (source.file.empty()) return source.value;
  const Outcome<std::string> text = read_small_file(source.file);
  if (!text) return text.error();
  if (trim(*text).empty()) return Failure{Fault::unauthorized, source.file + " is empty"};
  return Secret(std::string(trim(*text)));
}

}  // namespace breakeven::connectors
