#pragma once

#include "connectors/snowflake/sql_api.hpp"
#include "core/command.hpp"

// Carries out each of the engine's Snowflake commands.

namespace breakeven::connectors {

Async<Answer> carry_out(SqlApi& api, const Call& call, const PollWarehouses& poll);
Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadParameters& read);
Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadHistory& read);
Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadTasks& read);
Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadMonitors& read);
Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadMetering& read);
Async<Answer> carry_out(SqlApi& api, const Call& call, const AlterWarehouse& alter);
Async<Answer> carry_out(SqlApi& api, const Call& call, const SuspendWarehouse& suspend);
Async<Answer> carry_out(SqlApi& api, const Call& call, const ResumeWarehouse& resume);

}  // namespace breakeven::connectors
