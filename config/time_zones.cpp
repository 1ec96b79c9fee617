#include "config/time_zones.hpp"

#include <cctz/time_zone.h>

#include <map>
#include <mutex>

namespace breakeven {
namespace {

std::shared_ptr<const TimeZone> list_shifts(const cctz::time_zone& rules, const std::string& name) {
  auto zone = std::make_shared<TimeZone>();
  zone->name = name;
  auto at = cctz::convert(cctz::civil_second(2000), rules);
  for (cctz::civil_year year(2000); year.year() < 2100;) {
    zone->shifts.push_back({at, std::chrono::seconds{rules.lookup(at).offset}});
    cctz::time_zone::civil_transition next;
    if (!rules.next_transition(at, &next)) break;
    at = rules.lookup(next.to).trans;
    year = cctz::civil_year(next.to);
  }
  return zone;
}

}  // namespace

std::shared_ptr<const TimeZone> load_time_zone(const std::string& name) {
  // cctz would also take a path, or the host's own zone, which a second host may not share.
  const bool is_name = name.find_first_of(".:") == std::string::npos && !name.starts_with('/') &&
                       name != "localtime";
  cctz::time_zone rules;
  if (!is_name || !cctz::load_time_zone(name, &rules)) return nullptr;

  // A thousand schedules in one zone share one table.
  static std::mutex guard;
  static std::map<std::string, std::shared_ptr<const TimeZone>> loaded;
  const std::scoped_lock lock(guard);
  auto& zone = loaded[name];
  if (!zone) zone = list_shifts(rules, name);
  return zone;
}

std::shared_ptr<const TimeZone> host_time_zone() {
  const cctz::time_zone rules = cctz::local_time_zone();
  return list_shifts(rules, rules.name());
}

}  // namespace breakeven
