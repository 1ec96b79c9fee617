#include "connectors/aws/setup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "connectors/common/secret_file.hpp"
#include "connectors/common/values.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

struct Partition {
  std::string_view regions;  // How their names start.
  std::string_view name;
  std::string_view suffix;
  std::string_view dual_stack_suffix;
};

constexpr std::array<Partition, 8> aws_partitions{{
    {"cn-", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
    {"eusc-", "aws-eusc", "amazonaws.eu"},
    {"us-gov-", "aws-us-gov", "amazonaws.com", "api.aws"},
    {"us-iso-", "aws-iso", "c2s.ic.gov"},
    {"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
    {"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
    {"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
    {"", "aws", "amazonaws.com", "api.aws"},
}};

const Partition& partition_of(std::string_view region) {
  return *std::ranges::find_if(aws_partitions,
                               [&](const Partition& p) { return region.starts_with(p.regions); });
}

// People put quotes round a key. Round a path with spaces they belong to a command line.
std::string_view unquoted(std::string_view value) {
  const bool quoted =
      value.size() > 2 && value.find_first_of("\"'") == 0 && value.back() == value[0];
  return quoted && value.find(' ') == value.npos ? value.substr(1, value.size() - 2) : value;
}

Environment section_of(const IniFile& file, std::string_view name) {
  const auto found = file.find(name);
  return found == file.end() ? Environment{} : found->second;
}

}  // namespace

IniFile read_ini(std::string_view text) {
  IniFile file;
  Environment* section = nullptr;
  std::string parent;
  std::size_t parent_indent = 0;
  for (const std::string_view raw : split(text, "\r\n")) {
    const std::string_view line = trim(raw);
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      std::string name;
      for (const std::string_view word : split(line.substr(0, line.find(']')), "[ \t\"")) {
        name.append(name.empty() ? "" : " ").append(word);
      }
      section = &file[name];
      parent.clear();
    } else if (section != nullptr && equals != line.npos && line[0] != '#' && line[0] != ';') {
      const std::string key = to_lower(trim(line.substr(0, equals)));
      const std::string_view value = unquoted(trim(line.substr(equals + 1)));
      const std::size_t indent = raw.find_first_not_of(" \t");
      const bool nested = !parent.empty() && indent > parent_indent;
      (*section)[nested ? parent + "." + key : key] = value;
      if (nested) continue;
      parent = value.empty() ? key.substr(0, 64) : "";
      parent_indent = indent;
    }
  }
  return file;
}

AwsSetup::AwsSetup(Environment environment)
    : environment_(std::move(environment)),
      config_(load("AWS_CONFIG_FILE", "config")),
      credentials_(load("AWS_SHARED_CREDENTIALS_FILE", "credentials")),
      profile_(profile(profile_name())) {}

std::string AwsSetup::path(std::string_view path_variable, std::string_view name) const {
  std::string file = variable(path_variable);
  if (file.empty()) file = fmt::format("~/.aws/{}", name);
  if (file.starts_with("~/")) file.replace(0, 1, variable("HOME"));
  return file;
}

IniFile AwsSetup::load(std::string_view path_variable, std::string_view name) const {
  const Outcome<std::string> text = read_small_file(path(path_variable, name));
  return text ? read_ini(*text) : IniFile{};
}

std::string AwsSetup::variable(std::string_view name) const {
  return breakeven::variable(environment_, name);
}

std::string AwsSetup::profile_name() const {
  const std::string name = variable("AWS_PROFILE");
  return name.empty() ? "default" : name;
}

Environment AwsSetup::profile(const std::string& name) const {
  Environment keys = section_of(credentials_, name);
  keys.merge(section_of(config_, "profile " + name));
  if (name == "default") keys.merge(section_of(config_, name));
  return keys;
}

std::string AwsSetup::setting(std::string_view name) const {
  const std::string value = variable("AWS_" + to_upper(name));
  return value.empty() ? breakeven::variable(profile_, name) : value;
}

Outcome<std::string> AwsSetup::region(const std::string& configured) const {
  for (const std::string& name :
       {configured, variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), setting("region")}) {
    if (name.empty()) continue;
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == name.npos) return name;
    return Failure{Fault::rejected,
                   fmt::format("\"{}\" is not an AWS region, such as eu-west-1", excerpt(name))};
  }
  return Failure{Fault::rejected, "no AWS region is set; add `region`, or set AWS_REGION"};
}

std::string AwsSetup::configured_url(const AwsService& service) const {
  if (to_lower(setting("ignore_configured_endpoint_urls")) == "true") return {};
  const Environment services =
      section_of(config_, "services " + breakeven::variable(profile_, "services"));
  for (const std::string& url :
       {variable("AWS_ENDPOINT_URL_" + to_upper(service.id)), variable("AWS_ENDPOINT_URL"),
        breakeven::variable(services, fmt::format("{}.endpoint_url", service.id))}) {
    if (!url.empty()) return url;
  }
  return setting("endpoint_url");
}

std::string AwsSetup::url(const AwsService& service, const std::string& region) const {
  if (std::string url = configured_url(service); !url.empty()) return url;
  const Partition& partition = partition_of(region);
  const bool fips = to_lower(setting("use_fips_endpoint")) == "true";
  const bool dual_stack =
      to_lower(setting("use_dualstack_endpoint")) == "true" && !partition.dual_stack_suffix.empty();
  return fmt::format("https://{}{}.{}.{}", service.prefix, fips ? "-fips" : "", region,
                     dual_stack ? partition.dual_stack_suffix : partition.suffix);
}

std::string_view aws_partition(std::string_view region) { return partition_of(region).name; }

}  // namespace breakeven::connectors
