#pragma once

#include <memory>
#include <string>

#include "core/schedule.hpp"

namespace breakeven {

// The shifts of an IANA zone, such as "Europe/London", from 2000 to 2100. Null if there is none.
std::shared_ptr<const TimeZone> load_time_zone(const std::string& name);

// From TZ or /etc/localtime; UTC if neither can be read.
std::shared_ptr<const TimeZone> host_time_zone();

}  // namespace breakeven
