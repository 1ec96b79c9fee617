#pragma once

#include <string>
#include <vector>

#include "controllers/outcome.hpp"
#include "controllers/secret.hpp"
#include "daemon/commands/command.hpp"

namespace breakeven::client {

struct Endpoint {
  std::vector<std::string> urls;  // Tried in order.
  Secret token;
  std::string ca_file;
};

// `options` with --url, --token-file and --ca-file added.
std::vector<cli::Option> with_endpoint_options(std::vector<cli::Option> options);

// From the options, else the environment, else what a daemon on this host has published.
// Throws cli::CommandError.
Endpoint find_endpoint(const cli::Arguments& arguments);

}  // namespace breakeven::client
