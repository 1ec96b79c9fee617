#pragma once

#include "core/decision.hpp"

// The reasons that any kind of target can give.
namespace breakeven::reason {

inline constexpr Reason starting{"starting", Tone::hold, "waiting for the first reading"};
inline constexpr Reason reading_stale{"reading_stale", Tone::alert,
                                      "capacity holds until there is a usable reading: {problem}"};
inline constexpr Reason write_failed{"write_failed", Tone::alert,
                                     "a change failed: {problem}; trying again in {retry}"};
inline constexpr Reason monitor_blocked{
    "monitor_blocked", Tone::alert,
    "blocked by its resource monitor: {problem}; trying again in {retry}"};
inline constexpr Reason write_retried{
    "write_retried", Tone::change,
    "a change was not confirmed: {problem}; looking again in {retry}"};
inline constexpr Reason overridden{"overridden", Tone::hold,
                                   "{by} set {what} until {until}: {note}"};
inline constexpr Reason override_set{"override_set", Tone::notice,
                                     "{by} set {what} for {duration}: {note}"};
inline constexpr Reason override_cleared{"override_cleared", Tone::notice,
                                         "{by} cleared the override; control is automatic again"};
inline constexpr Reason override_expired{
    "override_expired", Tone::notice, "the override by {by} ran out; control is automatic again"};
inline constexpr Reason override_part_ended{"override_part_ended", Tone::notice,
                                            "the override of {what} {how}; still in force: {left}"};
inline constexpr Reason override_limited{
    "override_limited", Tone::notice,
    "the config no longer allows {what}, which {by} set without force; that leaves {left}"};
inline constexpr Reason override_enforced{
    "override_enforced", Tone::notice,
    "someone else changed {setting} to {value}, against an override; putting it back"};
inline constexpr Reason override_contested{
    "override_contested", Tone::alert,
    "someone else has again changed {setting} to {value}, against an override, so it is put back "
    "only every five minutes; look for a second daemon or another autoscaler"};
inline constexpr Reason frozen{
    "frozen", Tone::hold, "frozen by {by} until {until}, so nothing changes by itself: {note}"};
inline constexpr Reason lease_released{"lease_released", Tone::change,
                                       "{job} {outcome} after {runtime}"};
inline constexpr Reason lease_cancelled{
    "lease_cancelled", Tone::notice,
    "{by} ended the lease of {job} after {runtime}; the job itself is not stopped"};
inline constexpr Reason lease_expired{"lease_expired", Tone::change,
                                      "{job} was not renewed within {ttl}, so its lease ended"};
inline constexpr Reason lease_too_long{
    "lease_too_long", Tone::alert,
    "{job} reached max_lease ({limit}), so its lease ended; the job itself is not stopped"};
inline constexpr Reason lease_not_ready{
    "lease_not_ready", Tone::change,
    "{job} starts without waiting any longer for capacity: {problem}"};
inline constexpr Reason lease_resumed{"lease_resumed", Tone::hold,
                                      "{job} holds a lease from before the restart"};
inline constexpr Reason target_leaving{"target_leaving", Tone::hold,
                                       "no longer in the config, so it goes back to rest"};
inline constexpr Reason target_removed{"target_removed", Tone::notice,
                                       "no longer in the config, and left alone from now on"};
inline constexpr Reason target_replaced{
    "target_replaced", Tone::notice,
    "the config now gives this name to something else; the old one goes back to rest as {name}"};
inline constexpr Reason held_above_need{
    "held_above_need", Tone::alert,
    "for {duration} it has been at {what}, which adds {cost}: {cause}; {way_out}"};
inline constexpr Reason not_at_rest{"not_at_rest", Tone::hold, "{what}: {cause}"};
inline constexpr Reason restore_not_stored{
    "restore_not_stored", Tone::alert,
    "the store cannot be written, so it still holds the leases and overrides that were ended; they "
    "come back if the daemon restarts before the store works again"};
inline constexpr Reason restore_without_store{
    "restore_without_store", Tone::alert,
    "the store could not be used, so any leases and overrides in it were not ended, and come back "
    "when it works again: {problem}"};
inline constexpr Reason restore_in_dry_run{
    "restore_in_dry_run", Tone::alert,
    "there is also a live store, which a dry run does not open; to undo what a live daemon "
    "changed, run restore with dry_run off"};
inline constexpr Reason store_failed{
    "store_failed", Tone::alert,
    "the store cannot be written, so capacity holds and requests are refused"};

inline std::vector<const Reason*> common() {
  return {&starting,
          &reading_stale,
          &write_failed,
          &monitor_blocked,
          &write_retried,
          &overridden,
          &override_set,
          &override_cleared,
          &override_expired,
          &frozen,
          &lease_released,
          &lease_expired,
          &lease_too_long,
          &lease_not_ready,
          &lease_resumed,
          &target_leaving,
          &target_removed,
          &store_failed,
          &override_part_ended,
          &override_limited,
          &override_enforced,
          &override_contested,
          &lease_cancelled,
          &target_replaced,
          &held_above_need,
          &not_at_rest,
          &restore_not_stored,
          &restore_without_store,
          &restore_in_dry_run};
}

}  // namespace breakeven::reason
