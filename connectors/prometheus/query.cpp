#include "connectors/prometheus/query.hpp"

#include <fmt/core.h>

#include "connectors/common/retry.hpp"
#include "connectors/common/secret_file.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {

Fallible<double> query_prometheus(const Call& call, const PrometheusSignal& signal) {
  const Outcome<Secret> token = read_secret({signal.token_file});
  if (!token) co_return token.error();
  http::ClientRequest request{.method = "POST",
                              .url = http::join_url(signal.url, "/api/v1/query"),
                              .body = "query=" + http::percent_encode(signal.query),
                              .max_reply = 1 << 20,
                              .ca_file = signal.ca_file,
                              .bearer = *token};
  request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  const Attempt attempt = [&](int) { return send_expecting_ok(call, "Prometheus", request); };
  const auto reply = co_await json_with_retries(call, "Prometheus", attempt);
  if (!reply) co_return reply.error();
  co_return prometheus_value(*reply, call.now().wall);
}

Outcome<double> prometheus_value(Json reply, WallTime now) {
  const std::string_view type = reply["data"]["resultType"].text();
  Json sample = reply["data"]["result"];
  if (reply["status"].text() != "success" || !sample.is_array()) {
    return unreadable("Prometheus", "it holds no result");
  }
  if (type == "vector") {
    if (sample.items().empty()) {
      return Failure{Fault::not_found, "the Prometheus query matches no series"};
    }
    if (sample.items().size() > 1) {
      return Failure{Fault::rejected,
                     fmt::format("the Prometheus query gives {} series; wrap it in sum() or avg()",
                                 sample.items().size())};
    }
    sample = sample.at(0)["value"];
  } else if (type != "scalar") {
    return Failure{Fault::rejected, "the Prometheus query must give one number, not a range"};
  }
  return signal_value("Prometheus", sample.at(1).number(),
                      from_epoch_seconds(sample.at(0).number()), now);
}

}  // namespace breakeven::connectors
