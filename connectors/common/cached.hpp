#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "connectors/common/call.hpp"

namespace breakeven::connectors {

template <class T>
struct Perishable {
  T value;
  Duration fresh_for{};
  Duration usable_for{};  // Until then, it stands in when a new one cannot be had.
};

// A value that is costly to fetch. Callers that want it at the same time share one fetch.
template <class T>
class Cached {
 public:
  using Fetch = std::function<Fallible<Perishable<T>>()>;

  Fallible<T> get(const Call& call, const Fetch& fetch, Duration oldest = Duration::max()) {
    if (held_ && age(call) < std::min(held_->fresh_for, oldest)) co_return held_->value;
    std::shared_ptr<Flight> flight = flight_.lock();
    if (flight) {
      co_await call.wait(flight->landed);
    } else {
      flight_ = flight = std::make_shared<Flight>();
      const SteadyTime asked = call.now().steady;
      flight->outcome = co_await fetch();
      flight->landed.open();
      if (flight_.lock() == flight) keep(flight->outcome, asked);
    }
    if (flight->outcome) co_return flight->outcome->value;
    if (held_ && age(call) < held_->usable_for) co_return held_->value;
    co_return flight->outcome.error();
  }

  // What a fetch that is under way brings is not kept either.
  void forget() {
    held_.reset();
    flight_.reset();
  }

  // When many requests are refused with one credential, only the first asks for a new one.
  void forget_if(const T& refused) {
    if (held_ && held_->value == refused) held_.reset();
  }

 private:
  struct Flight {
    Latch landed;
    Outcome<Perishable<T>> outcome = out_of_time();
  };

  [[nodiscard]] Duration age(const Call& call) const { return call.now().steady - fetched_; }

  void keep(const Outcome<Perishable<T>>& outcome, SteadyTime asked) {
    flight_.reset();
    if (!outcome) return;
    held_ = *outcome;
    fetched_ = asked;
  }

  std::optional<Perishable<T>> held_;
  SteadyTime fetched_;
  std::weak_ptr<Flight> flight_;
};

}  // namespace breakeven::connectors
