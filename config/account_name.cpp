#include "config/account_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "core/text.hpp"

namespace breakeven::config {
namespace {

constexpr std::string_view account_forms =
    R"(write ORG-ACCOUNT, as in "acme-prod", or a locator with its region, as in )"
    R"("xy123.eu-central-1" or "xy123.east-us-2.azure")";

// The groups of a whole match; none if there is no match.
std::vector<std::string> captured(const std::string& text, const char* pattern) {
  std::smatch match;
  std::regex_match(text, match, std::regex(pattern));
  return {match.begin(), match.end()};
}

bool fits(const std::string& text, const char* pattern) { return !captured(text, pattern).empty(); }

std::string with_replaced(std::string text, char from, char to, std::size_t start = 0) {
  std::replace(text.begin() + static_cast<std::ptrdiff_t>(start), text.end(), from, to);
  return text;
}

// An organisation's name has no hyphen, and an account's own name has _ where its host has -.
std::string joined_name(const std::string& organisation, const std::string& account) {
  return organisation + "-" + with_replaced(account, '-', '_');
}

struct AccountParts {
  explicit AccountParts(const std::string& account) : name(to_lower(account)) {
    const std::size_t dot = name.find('.');
    if (dot == name.npos) return;
    place = with_replaced(name.substr(dot + 1), '_', '-');
    name.resize(dot);
  }

  [[nodiscard]] bool is_locator() const { return fits(name, "[a-z]{1,3}[0-9]{3,}"); }
  [[nodiscard]] bool has_hyphen() const { return name.find('-') != name.npos; }
  [[nodiscard]] bool has_region() const { return !fits(place, "|privatelink|global"); }
  // Only AWS regions may go without their cloud.
  [[nodiscard]] bool has_valid_place() const {
    return !has_region() || fits(place, "[a-z]{2}(-[a-z]+)+-[0-9]+(-gov)?") ||
           fits(place, R"(([a-z]+\.)?[a-z]+(-[a-z0-9]+)+(\.(aws|azure|gcp|privatelink))+)");
  }

  std::string name;   // What is signed.
  std::string place;  // The rest of the host's name.
};

// The identifier in a host name or in an address of Snowsight; empty if it shows none.
std::string identifier_in(const std::string& address) {
  const auto page = captured(address, R"((?:\w+://)?app\.snowflake\.\w+/([\w.-]+)/([\w-]+).*)");
  if (!page.empty()) {
    const bool by_region = page[1].find('-') != std::string::npos;
    return by_region ? page[2] + "." + page[1] : joined_name(page[1], page[2]);
  }
  const auto host = captured(address, R"((?:[\w:]+://)?([\w.-]+)\.snowflakecomputing\b.*)");
  if (!host.empty()) return host[1];
  const auto bare = captured(address, R"((?:\w+://)?([\w-]+(?:\.[\w-]+)*)[./]?)");
  return bare.empty() || address.find(".snowflake.") != address.npos ? "" : bare[1];
}

std::optional<std::string> place_problem(const AccountParts& parts, bool has_url, bool signs) {
  if (parts.has_valid_place()) return std::nullopt;
  const auto own = captured(parts.place, R"(([a-z0-9-]+)(\.privatelink)?)");
  const bool is_region = fits(parts.place, ".*(east|west|north|south|central).*") &&
                         (parts.is_locator() || fits(parts.place, ".*-.*[0-9]"));
  if (!own.empty() && !parts.has_hyphen() && !is_region) {
    if (has_url && (!signs || parts.is_locator())) return std::nullopt;
    return fmt::format(R"(has a dot between organisation and account; write "{}{}")",
                       joined_name(parts.name, own[1]), own[2]);
  }
  if (has_url) return std::nullopt;
  return fmt::format("has {:?} where a host has its region and cloud; {}", parts.place,
                     account_forms);
}

}  // namespace

std::optional<std::string> account_syntax_problem(const std::string& account) {
  if (account.size() > 255) return fmt::format("is too long; {}", account_forms);
  const std::string text = to_lower(account);
  if (fits(text, R"([\w-]+(\.[\w-]+)*)") &&
      !fits(text, R"(.*(snowflakecomputing|\.snowflake\.).*)")) {
    return std::nullopt;
  }
  const std::string meant = identifier_in(std::string(trim(text)));
  return "must be the identifier alone, with no address or spaces; " +
         (meant.empty() ? std::string(account_forms) : fmt::format("write {:?}", meant));
}

std::optional<std::string> account_problem(const SnowflakeAccount& snowflake, bool signs) {
  if (auto problem = account_syntax_problem(snowflake.account)) return problem;
  const AccountParts parts(snowflake.account);
  if (auto problem = place_problem(parts, !snowflake.url.empty(), signs)) return problem;
  if (!signs || parts.place == "global" || std::ranges::count(parts.name, '-') < 2) {
    return std::nullopt;
  }
  return fmt::format(
      "is spelt as in its host, but a key signs for its own name, which has no hyphen; write {:?}",
      with_replaced(parts.name, '-', '_', parts.name.find('-') + 1) +
          snowflake.account.substr(parts.name.size()));
}

std::optional<std::string> account_doubt(const SnowflakeAccount& snowflake) {
  const AccountParts parts(snowflake.account);
  const bool gives_host = snowflake.url.empty();
  if (!parts.has_hyphen() && !parts.has_region()) {
    if (!gives_host && (snowflake.private_key.empty() || parts.is_locator())) return std::nullopt;
    std::string hint(account_forms);
    if (const std::size_t at = parts.name.find('_'); at != std::string::npos) {
      hint +=
          fmt::format(R"(; perhaps "{}-{}")", parts.name.substr(0, at), parts.name.substr(at + 1));
    }
    return "has no organisation or region, which is right only for a locator in AWS us-west-2; " +
           hint;
  }
  if (gives_host && parts.has_hyphen() && parts.has_region()) {
    return fmt::format("has a region, which the host of ORG-ACCOUNT has not; write {:?}",
                       parts.name + (parts.place.ends_with("privatelink") ? ".privatelink" : ""));
  }
  if (gives_host && fits(parts.place, R"(us-west-2(\.aws)?)")) {
    return fmt::format("names us-west-2, whose hosts have no region; write {:?}", parts.name);
  }
  return std::nullopt;
}

}  // namespace breakeven::config
