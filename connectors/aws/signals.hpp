#pragma once

#include "connectors/aws/api.hpp"
#include "controllers/runner_address.hpp"

namespace breakeven::connectors {

enum class Messages : std::uint8_t { waiting, in_flight };

Fallible<double> read_sqs(AwsApi& api, const Call& call, const SqsSignal& signal, Messages which);

// The latest point, if it is from the last five minutes.
Fallible<Perishable<double>> read_cloudwatch(AwsApi& api, const Call& call,
                                             const CloudWatchSignal& signal);

// As configured, else from the queue's URL; empty if neither has one.
std::string sqs_region(const SqsSignal& signal);

}  // namespace breakeven::connectors
