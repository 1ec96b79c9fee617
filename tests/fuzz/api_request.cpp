#include "connectors/http/server_wire.hpp"
#include "connectors/json/read.hpp"
#include "daemon/api/parse.hpp"
#include "daemon/api/relay.hpp"
#include "daemon/api/render.hpp"
#include "tests/fuzz/fuzz.hpp"

// Bytes from a client, through every parser that they meet before the engine.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace breakeven;
  using fuzz::require;
  std::string input(data, size);
  http::RequestReader reader({});
  if (reader.read(input) || !reader.done()) return 0;
  http::ServerRequest request = reader.take();
  // So that a mutated body need not agree with its Content-Length.
  request.body += input;
  try {
    const api::Matched matched = api::match_route(request.method, request.target);
    if (!matched.route->changes()) {
      const auto query = api::parse_journal_query(matched.query, WallTime(1h));
      require(query.limit >= 1 && query.limit <= api::longest_journal_page);
      require(api::parse_timeline_span(matched.query) <= 24h);
      return 0;
    }
    const auto change = api::parse_change(matched, request.body);
    if (const auto* lease = std::get_if<TakeLease>(&change)) {
      require(lease->terms.ttl > 0s && lease->terms.job.size() <= longest_name);
    }
    // Whatever a standby accepts, the leader receives whole.
    const auto relayed =
        api::unpack_request(api::pack_request({{}, request.method, request.target, request.body}));
    require(relayed && relayed->target == request.target && relayed->body == request.body);
  } catch (const api::Rejection& rejection) {
    require(rejection.status / 100 == 4);
    require(static_cast<bool>(connectors::parse_reply("", api::response_to(rejection).body)));
  }
  return 0;
}
