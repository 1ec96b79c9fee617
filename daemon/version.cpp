#include "daemon/version.hpp"

namespace breakeven {

std::string_view version() { return BREAKEVEN_VERSION; }

}  // namespace breakeven
