#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "controllers/forecast/recurrence.hpp"
#include "controllers/warehouse/history/statement.hpp"
#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

// A long stretch of work that took no lease, with quiet before and after it.
struct Episode {
  std::string job;
  WallTime start;
  Duration length{};
  std::optional<Size> size;  // None if it changed meanwhile.
  bool is_task = false;

  static void fields(auto& self, auto& field) {
    field("job", self.job);
    field("start", self.start);
    field("length", self.length);
    field("size", self.size);
    field("is_task", self.is_task);
  }
};

struct Prediction {
  std::string job;
  WallTime due;
  Duration runtime{};
};

// Finds long jobs that come back: at the same time of the hour, day or week twice before, or when
// SHOW TASKS says that the task which began one is due again.
class RecurringJobs {
 public:
  static constexpr Duration quiet = 60s;      // This long without work ends an episode.
  static constexpr Duration shortest = 3min;  // A shorter job rarely repays a resize.

  struct Memory {
    std::vector<Episode> episodes;  // Oldest first.

    static void fields(auto& self, auto& field) { field("episodes", self.episodes); }
  };

  // Each returns the episodes that it has found. `leased` work is not an episode; `predicted` names
  // the job that is expected now, if one is.
  std::optional<Episode> observe(const Observation& seen, bool leased,
                                 const std::string* predicted);
  std::vector<Episode> learn(std::span<const Statement> rows, WallTime now);
  void set_zone(std::shared_ptr<const TimeZone> zone) { zone_ = std::move(zone); }
  bool forget(const std::string& job);
  void set_tasks(std::vector<TaskRun> tasks, WallTime now);

  // The first job due after `time`.
  [[nodiscard]] std::optional<Prediction> next_after(WallTime time,
                                                     std::string_view only_job = {}) const;

  [[nodiscard]] const Memory& memory() const { return memory_; }
  void restore(Memory memory) { memory_ = std::move(memory); }
  // True once after each change to its memory.
  bool take_changed() { return std::exchange(changed_, false); }

 private:
  Episode keep(Episode episode);

  std::shared_ptr<const TimeZone> zone_ = std::make_shared<TimeZone>();
  Memory memory_;
  bool changed_ = false;
  std::vector<TaskRun> tasks_;
  std::optional<Episode> current_;
  Duration current_busy_{};
  bool current_leased_ = false;
  bool current_predicted_ = false;
  std::optional<WallTime> watching_since_;
  std::optional<WallTime> last_look_;
};

}  // namespace breakeven::warehouse
