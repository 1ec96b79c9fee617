#pragma once

#include <cstdint>

#include "core/decision.hpp"

namespace breakeven {

// On whose word a write is made. The Writer says what each may pass.
enum class Authority : std::uint8_t {
  automatic,  // A policy's.
  person,     // An override's, or a restore's.
  safety      // It ends something of ours that holds up work: a pause, a protection, a suspension.
};

// A value that something asks for, with its reason.
template <class T>
struct Proposal {
  T value{};
  Why why;
  Authority authority = Authority::automatic;
};

// Every setting is to go back to its resting value: for a restore, or on leaving the config.
struct RestOrder {
  Why why;
  Authority authority = Authority::automatic;

  template <class T>
  [[nodiscard]] Proposal<T> to(T resting) const {
    return {resting, why, authority};
  }
};

}  // namespace breakeven
