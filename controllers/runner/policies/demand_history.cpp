#include "controllers/runner/policies/demand_history.hpp"

#include <cmath>
#include <utility>

#include "core/fields.hpp"

namespace breakeven::runner {
namespace {

// A takeover loads every page of every runner at once, so records are kept small.
constexpr std::size_t cells_per_number = 3;
constexpr std::size_t shift_of(std::size_t cell) { return 16 * (cell % cells_per_number); }

}  // namespace

void DemandHistory::record(Minute minute, double demand, bool foreseen) {
  constexpr double largest_demand = 32'000;
  const auto value = static_cast<std::uint16_t>(
      2 * (std::lround(std::clamp(demand, 0.0, largest_demand)) + 1) + (foreseen ? 1 : 0));
  Page& page = open(start_of(minute));
  std::uint16_t& cell = page.cells[(minute - page.start).count()];
  page.changed |= value > cell;
  cell = std::max(cell, value);
}

std::optional<int> DemandHistory::at(Minute minute) const {
  const Page* page = find(start_of(minute));
  const int cell = page == nullptr ? 0 : page->cells[(minute - page->start).count()];
  return cell == 0 ? std::nullopt : std::optional(demand_of(cell));
}

std::vector<std::pair<std::string, Fields>> DemandHistory::take_changed() {
  std::vector<std::pair<std::string, Fields>> changed;
  for (Page& page : pages_) {
    if (!std::exchange(page.changed, false)) continue;
    Fields fields;
    stored::Writer write(fields);
    write("start", WallTime(page.start));
    std::vector<std::int64_t> packed(page.cells.size() / cells_per_number);
    for (std::size_t i = 0; i < page.cells.size(); ++i) {
      packed[i / cells_per_number] |= std::int64_t{page.cells[i]} << shift_of(i);
    }
    write("minutes", packed);
    changed.emplace_back(std::to_string(place_of(page.start)), std::move(fields));
  }
  return changed;
}

void DemandHistory::restore(const Fields& fields) {
  stored::Reader read(fields);
  WallTime start;
  read("start", start);
  Page& page = open(start_of(std::chrono::floor<std::chrono::minutes>(start)));
  std::vector<std::int64_t> packed;
  read("minutes", packed);
  packed.resize(page.cells.size() / cells_per_number);
  for (std::size_t i = 0; i < page.cells.size(); ++i) {
    page.cells[i] = static_cast<std::uint16_t>(packed[i / cells_per_number] >> shift_of(i));
  }
}

Minute DemandHistory::start_of(Minute minute) {
  return minute - (minute.time_since_epoch() % page_span + page_span) % page_span;
}

std::size_t DemandHistory::place_of(Minute start) {
  return static_cast<std::size_t>(start.time_since_epoch() / page_span) % page_count;
}

const DemandHistory::Page* DemandHistory::find(Minute start) const {
  const Page& page = pages_[place_of(start)];
  return page.start == start && !page.cells.empty() ? &page : nullptr;
}

DemandHistory::Page& DemandHistory::open(Minute start) {
  Page& page = pages_[place_of(start)];
  if (find(start) == nullptr) page = {start, std::vector<std::uint16_t>(page_span.count())};
  return page;
}

}  // namespace breakeven::runner
