#include "controllers/warehouse/timeline.hpp"

namespace breakeven::warehouse {

void Timeline::observe(const Observation& seen) {
  const WallTime now = seen.at.wall;
  // The wall clock was set back, so what we hold lies in the future.
  if (!spans_.empty() && spans_.back().end > now + 1min) spans_.clear();
  if (last_) {
    const Duration since_last = seen.at.steady - last_->at.steady;
    const bool resumed = seen.resumed && *seen.resumed > last_->at.steady;
    const WallTime middle = now - since_last / 2;
    if (resumed) {
      const WallTime start = seen.at.wall_at(*seen.resumed);
      add({start, seen.busy() ? now : start + (now - start) / 2});
    } else if (last_->busy()) {
      add({now - since_last, seen.busy() ? now : middle});
    } else if (seen.busy()) {
      add({middle, now});
    }
  }
  last_ = seen;
}

void Timeline::correct(std::vector<Span> work, WallTime since) {
  if (work.empty()) return;
  const WallTime covered = std::ranges::max(work, {}, &Span::end).end;
  for (const Span& span : spans_) {
    if (span.start < since) work.push_back({span.start, std::min(span.end, since)});
    // A statement that still runs is not in the history yet.
    if (span.end > covered) work.push_back(span);
  }
  std::ranges::sort(work, {}, &Span::start);
  spans_.clear();
  for (const Span& span : work) add(span);
}

void Timeline::add(Span span) {
  if (!spans_.empty() && span.start <= spans_.back().end + 500ms) {
    spans_.back().end = std::max(spans_.back().end, span.end);
    return;
  }
  if (spans_.size() >= most_spans) spans_.erase(spans_.begin(), spans_.begin() + most_spans / 8);
  if (spans_.size() == spans_.capacity())
    spans_.reserve(std::min(most_spans, 2 * spans_.size() + 8));
  spans_.push_back(span);
  ++revision_;
}

}  // namespace breakeven::warehouse
