#pragma once

#include "core/decision.hpp"

// No decision has these any more, but a stored journal may.

namespace breakeven::reason {

inline constexpr Reason size_kept{
    "size_kept", Tone::change,
    "{job} takes {runtime} at {size}, which is still up; that costs less than resizing twice"};
inline constexpr Reason lease_lingers{"lease_lingers", Tone::hold,
                                      "{size} stays for {left} more, in case another job follows"};
inline constexpr Reason size_prepaid{"size_prepaid", Tone::hold,
                                     "{size} stays for {left} more, since its minute is paid"};
inline constexpr Reason load_size{
    "load_size", Tone::change,
    "with {running} statements running on average, an hour costs {from_cost} credits at {from} and "
    "{to_cost} at {to}, waiting included"};
inline constexpr Reason surge_expected{"surge_expected", Tone::change,
                                       "on earlier days the load needed {size} from {due}"};
inline constexpr Reason queue_wants_clusters{
    "queue_wants_clusters", Tone::change,
    "{queued} queued statements are worth {waiting} credits an hour and a cluster costs {price}, "
    "so {clusters} clusters run"};
inline constexpr Reason scaling_policy{"scaling_policy", Tone::change,
                                       "a waiting statement is worth {waiting} credits an hour and "
                                       "a cluster costs {price}, so {policy}"};

inline std::vector<const Reason*> retired() {
  return {&size_kept,      &lease_lingers,        &size_prepaid,  &load_size,
          &surge_expected, &queue_wants_clusters, &scaling_policy};
}

}  // namespace breakeven::reason
