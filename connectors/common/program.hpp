#pragma once

#include <string>
#include <vector>

#include "connectors/common/call.hpp"

namespace breakeven::connectors {

struct ProgramOutput {
  int status = 0;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

// Runs a program with no shell, and with no variables but a few that hold no secret. It is killed,
// with its children, at the deadline or once it has printed 64 KiB.
Fallible<ProgramOutput> run_program(const Call& call, std::vector<std::string> command);

}  // namespace breakeven::connectors
