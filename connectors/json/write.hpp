#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace breakeven {

// Boost.JSON writes 2.73 as 2.73E0. These write plain numbers, to six decimals at most, and null
// for one that is not finite. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const boost::json::value& value);
std::string to_pretty_json(const boost::json::value& value);

}  // namespace breakeven
