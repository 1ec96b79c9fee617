#pragma once

#include <string>

namespace breakeven::client {

// `text` as a job, a variant or a lease's id. Text that the daemon would refuse is cut to 240 bytes
// of printable ASCII, then "~" and its `cksum`, just as breakeven-exec.sh does it.
std::string lease_name(const std::string& text);

}  // namespace breakeven::client
