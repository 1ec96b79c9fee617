#pragma once

#include "core/decision.hpp"

namespace breakeven::reason {

// Leases.
inline constexpr Reason upsize_pays{
    "upsize_pays", Tone::change,
    "{job}: {from} {from_time} {from_credits} credits; {to} {to_time} {to_credits} credits; "
    "{difference} sooner is worth {worth}"};
inline constexpr Reason downsize_pays{
    "downsize_pays", Tone::change,
    "{job}: {from} {from_time} {from_credits} credits; {to} {to_time} {to_credits} credits; "
    "{difference} later costs only {worth}"};
inline constexpr Reason upsize_does_not_pay{
    "upsize_does_not_pay", Tone::change,
    "{job}: {from} {from_time} {from_credits} credits; {to} {to_time} {to_credits} credits; "
    "{difference} sooner is worth only {worth}"};
inline constexpr Reason largest_size{
    "largest_size", Tone::change,
    "{job} takes {runtime} at {size}, the largest size allowed; no smaller one pays"};
inline constexpr Reason size_trial{
    "size_trial", Tone::change,
    "{job}: trying {to} ({to_time}, {to_credits} credits) for {extra} credits more than {from}, "
    "waiting included; what it shows should save {gain} over later runs"};
inline constexpr Reason first_run{"first_run", Tone::change,
                                  "{job} has no estimate and no history, so it runs at {size}"};
inline constexpr Reason size_requested{"size_requested", Tone::change,
                                       "{job} asked for {asked} and gets {size}"};
inline constexpr Reason deadline_size{
    "deadline_size", Tone::change,
    "{job} must end within {deadline}; at {size} it should take {runtime}, and {slowest} at worst"};
inline constexpr Reason size_kept{
    "size_kept", Tone::change,
    "{job} takes {runtime} at {size}, which is still up; that costs less than resizing twice"};
inline constexpr Reason size_fixed{"size_fixed", Tone::change,
                                   "{job} runs at {size}; the config allows no other size"};
inline constexpr Reason budget_limits_size{
    "budget_limits_size", Tone::change,
    "{job} runs at {size}; {wanted} would only buy time, and its budget is tight"};
inline constexpr Reason lease_held{"lease_held", Tone::hold,
                                   "{size} for {job}; leases held: {leases}"};
inline constexpr Reason lease_lingers{"lease_lingers", Tone::hold,
                                      "{size} stays for {left} more, in case another job follows"};
inline constexpr Reason size_prepaid{"size_prepaid", Tone::hold,
                                     "{size} stays for {left} more, since its minute is paid"};
inline constexpr Reason upsize_waits{
    "upsize_waits", Tone::hold,
    "{size} stays until it is suspended, since added nodes would bill a minute for nothing"};
inline constexpr Reason lease_over{"lease_over", Tone::change,
                                   "no lease needs {from} now, so back to {to}"};
inline constexpr Reason lease_concurrency{
    "lease_concurrency", Tone::change,
    "{job} has the warehouse to itself, so {level} statements at a time share its memory"};
inline constexpr Reason lease_clusters{
    "lease_clusters", Tone::change,
    "{job} runs {statements} statements at once, which need {clusters} clusters"};
inline constexpr Reason job_predicted{"job_predicted", Tone::change,
                                      "{job} is due at {due} and last took {runtime}"};
inline constexpr Reason job_absent{"job_absent", Tone::change,
                                   "{job} did not come within {waited}, so its lease is dropped"};

// Work that takes no lease.
inline constexpr Reason load_size{
    "load_size", Tone::change,
    "with {running} statements running on average, an hour costs {from_cost} credits at {from} and "
    "{to_cost} at {to}, waiting included"};
inline constexpr Reason load_would_queue{
    "load_would_queue", Tone::change,
    "with {running} statements running on average, work would queue at {from}, so {to}"};
inline constexpr Reason load_size_resumed{"load_size_resumed", Tone::change,
                                          "the load had moved it to {size} before the restart"};
inline constexpr Reason downsize_undone{
    "downsize_undone", Tone::change,
    "{queued} statements queue behind {running} at {from}, so back to {to}"};
inline constexpr Reason surge_expected{"surge_expected", Tone::change,
                                       "on earlier days the load needed {size} from {due}"};
inline constexpr Reason queue_wants_clusters{
    "queue_wants_clusters", Tone::change,
    "{queued} queued statements are worth {waiting} credits an hour and a cluster costs {price}, "
    "so {clusters} clusters run"};
inline constexpr Reason clusters_calm{"clusters_calm", Tone::change,
                                      "{running} statements fit on {clusters} clusters; each one "
                                      "fewer saves {price} credits an hour"};
inline constexpr Reason clusters_upsized{"clusters_upsized", Tone::change,
                                         "at {size}, the same load needs only {clusters} clusters"};
inline constexpr Reason scaling_policy{"scaling_policy", Tone::change,
                                       "a waiting statement is worth {waiting} credits an hour and "
                                       "a cluster costs {price}, so {policy}"};
inline constexpr Reason budget_shapes{"budget_shapes", Tone::change,
                                      "its budget is tight, so {what}"};
inline constexpr Reason scheduled{"scheduled", Tone::change, "a schedule asks for {what}"};
inline constexpr Reason back_to_rest{"back_to_rest", Tone::change,
                                     "nothing needs other settings, so back to the resting ones"};
inline constexpr Reason dry_run_undo{
    "dry_run_undo", Tone::notice,
    "it is in dry run now, so what was changed while it was live is really put back"};
inline constexpr Reason setting_kept{"setting_kept", Tone::change,
                                     "the config sets {what}, and the warehouse differs"};

// Idleness.
inline constexpr Reason idle_suspend{
    "idle_suspend", Tone::change,
    "idle for {idle} and its minute is paid; staying up costs {price} credits an hour"};
inline constexpr Reason suspension_undone{"suspension_undone", Tone::change,
                                          "{running} running and {queued} queued statements came "
                                          "as it was being suspended, so it resumes"};
inline constexpr Reason working{
    "working", Tone::hold,
    "{size}: {running} running, {queued} queued; if idle, it suspends in {left}"};
inline constexpr Reason suspended{"suspended", Tone::hold,
                                  "suspended at {size}, and costs nothing"};
inline constexpr Reason auto_resume_off{
    "auto_resume_off", Tone::hold,
    "AUTO_RESUME is off, so it is never suspended: nothing would wake it"};
inline constexpr Reason idle_control_off{
    "idle_control_off", Tone::hold,
    "{size}: {running} running, {queued} queued; not suspended because {cause}"};

// Other writers, and what cannot be managed.
inline constexpr Reason outside_increase{
    "outside_increase", Tone::notice,
    "someone else raised {setting} to {value}; it stays for an hour, and while work runs"};
inline constexpr Reason outside_increase_held{
    "outside_increase_held", Tone::hold,
    "{value} was set by someone else; it stays until {until}, and while work runs"};
inline constexpr Reason outside_decrease{
    "outside_decrease", Tone::notice,
    "someone else lowered {setting} to {value}, below the {need} needed; correcting it once"};
inline constexpr Reason setting_yielded{
    "setting_yielded", Tone::alert,
    "someone else lowered {setting} to {value} again, so it is left to them until {until}; stop "
    "that writer, then reload"};
inline constexpr Reason warehouse_missing{
    "warehouse_missing", Tone::alert,
    "SHOW WAREHOUSES does not list it; check the name, or GRANT MODIFY, OPERATE, MONITOR ON "
    "WAREHOUSE {identifier} to the daemon's role"};
inline constexpr Reason warehouse_recreated{
    "warehouse_recreated", Tone::notice,
    "it was dropped and made again, so all that was stored about the old one is forgotten"};
inline constexpr Reason unsupported_type{"unsupported_type", Tone::hold,
                                         "a warehouse of type {type} is left alone"};
inline constexpr Reason jobs_unreadable{
    "jobs_unreadable", Tone::alert,
    "Matillion's jobs cannot be listed, so they hold no leases: {problem}"};
inline constexpr Reason history_unavailable{
    "history_unavailable", Tone::hold,
    "query history cannot be read, so polls alone are used: {problem}"};

inline std::vector<const Reason*> for_warehouses() {
  return {&upsize_pays,
          &downsize_pays,
          &upsize_does_not_pay,
          &largest_size,
          &size_trial,
          &first_run,
          &size_requested,
          &deadline_size,
          &size_kept,
          &size_fixed,
          &budget_limits_size,
          &lease_held,
          &lease_lingers,
          &lease_over,
          &lease_concurrency,
          &lease_clusters,
          &job_predicted,
          &job_absent,
          &load_size,
          &downsize_undone,
          &surge_expected,
          &queue_wants_clusters,
          &clusters_calm,
          &scaling_policy,
          &budget_shapes,
          &scheduled,
          &back_to_rest,
          &setting_kept,
          &idle_suspend,
          &working,
          &suspended,
          &auto_resume_off,
          &idle_control_off,
          &outside_increase,
          &outside_increase_held,
          &outside_decrease,
          &setting_yielded,
          &warehouse_missing,
          &warehouse_recreated,
          &unsupported_type,
          &jobs_unreadable,
          &history_unavailable,
          &size_prepaid,
          &upsize_waits,
          &load_would_queue,
          &load_size_resumed,
          &clusters_upsized,
          &dry_run_undo,
          &suspension_undone};
}

}  // namespace breakeven::reason
