#pragma once

#include <deque>
#include <optional>
#include <span>

#include "controllers/warehouse/history/statement.hpp"

namespace breakeven::warehouse {

// Marks the statements that came after a resume or a resize, and whether the daemon was the cause.
class CacheLosses {
 public:
  // From polls. `ours` says that we had suspended it.
  void on_resume(WallTime at, bool ours);
  // `auto_suspend` is zero for never.
  void mark(std::span<Statement> statements, Duration auto_suspend);

 private:
  struct Resume {
    WallTime at;
    bool ours;
  };

  std::deque<Resume> resumes_;  // That history has yet to reach.
  WallTime busy_until_;
  WallTime woken_at_;
  std::optional<Size> size_;
  bool disturbed_ = false;
};

}  // namespace breakeven::warehouse
