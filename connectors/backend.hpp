#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "connectors/environment.hpp"
#include "core/accounts.hpp"
#include "core/command.hpp"

namespace boost::asio {
class io_context;
}

namespace breakeven {

// One attempt at a write, so that it ends well inside a leader's ten seconds. A Snowflake statement
// has this long to be sent, and may then run on.
inline constexpr Duration write_attempt_limit = 4s;
// Snowflake is told to cancel a write that runs longer.
inline constexpr Duration longest_statement = 65s;
// Whole commands, with their retries.
inline constexpr Duration write_deadline = 8s;  // Also for starting an attempt at a statement.
inline constexpr Duration read_deadline = 20s;
inline constexpr Duration statement_deadline = 80s;  // Snowflake's writes and SHOWs.
static_assert(write_deadline + write_attempt_limit + longest_statement < statement_deadline);
inline constexpr Duration history_deadline = 3min;  // Also for metering and Matillion's schedules.

struct BackendOptions {
  // Asked before every attempt at a write. False answers Fault::withheld, or unknown_outcome if an
  // earlier attempt may have landed. Also asked while a Snowflake write runs: false cancels it.
  std::function<bool()> may_send = [] { return true; };
  // For schedules, the age of readings and pacing; the real time if empty. Signatures and deadlines
  // always use the real time.
  std::function<Now()> clock;
  Environment environment = process_environment();
};

// Carries out the engine's commands against the real services. Use it on the loop's thread only.
class Backend {
 public:
  Backend(boost::asio::io_context& io, const Accounts& accounts, BackendOptions options = {});
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  // Abandons what is under way without calling back. It blocks, for 2 s at most, to cancel the
  // writes that still run in Snowflake. It must come before the end of `io`.
  ~Backend();

  // `done` runs exactly once, within the command's deadline, and never inside this call.
  void execute(Command command, std::function<void(Result)> done);

  // Commands under way finish with the old accounts.
  void reconfigure(const Accounts& accounts);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The SQL statement or API call that an action sends, on one line.
std::string describe(const Action& action);

// What is wrong with the keys and tokens, as far as can be told without connecting.
std::optional<std::string> credentials_problem(const Accounts& accounts);

}  // namespace breakeven
