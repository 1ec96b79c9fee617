#include "cli/client/lease_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <boost/nowide/convert.hpp>

#include "core/request.hpp"
#include "core/text.hpp"

namespace breakeven::client {
namespace {

std::uint32_t posix_checksum(const std::string& text) {
  boost::crc_optimal<32, 0x04C11DB7, 0, 0xFFFFFFFF> crc;
  crc.process_bytes(text.data(), text.size());
  for (std::size_t length = text.size(); length > 0; length >>= 8) crc.process_byte(length & 0xFF);
  return crc.checksum();
}

}  // namespace

std::string lease_name(const std::string& text) {
  const bool is_utf8 = boost::nowide::narrow(boost::nowide::widen(text)) == text;
  const bool has_control = std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; });
  if (is_utf8 && !has_control && !trim(text).empty() && text.size() <= longest_name) return text;
  std::string start = text.substr(0, 240);
  std::ranges::replace_if(start, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return fmt::format("{}~{}", start, posix_checksum(text));
}

}  // namespace breakeven::client
