#include <iostream>

#include "cli/client/api.hpp"
#include "cli/client/views.hpp"
#include "cli/commands/table.hpp"
#include "connectors/json/write.hpp"

namespace breakeven::cli {
namespace {

int list_leases(const Arguments& arguments) {
  const auto reply = client::call(client::find_endpoint(arguments), {.path = "/v1/leases"});
  const client::Node list(reply);
  std::cout << (arguments.has("--json") ? to_pretty_json(reply) + "\n"
                                        : leases_view(terminal::Style::of_stdout(), list["leases"],
                                                      list["now"].time()));
  return exit_ok;
}

int release_lease(const Arguments& arguments) {
  const std::string id = *arguments.text("ID");
  using client::LeaseEnd;
  const LeaseEnd end = arguments.has("--succeeded") ? LeaseEnd::succeeded : LeaseEnd::cancelled;
  client::call(client::find_endpoint(arguments), client::release_call(id, end));
  std::cout << (arguments.has("--json") ? to_pretty_json(boost::json::object{{"released", id}})
                                        : "Released " + printable(id) + ". Its job is not stopped.")
            << '\n';
  return exit_ok;
}

}  // namespace

Subcommand leases_command() {
  return {.name = "leases",
          .summary = "List the jobs that hold capacity",
          .options = client::with_endpoint_options({json_option}),
          .run = list_leases};
}

Subcommand release_command() {
  return {
      .name = "release",
      .summary = "End a lease; its job is not stopped",
      .options = client::with_endpoint_options(
          {{.name = "ID", .help = "As `breakeven leases` shows it", .required = true},
           {.name = "--succeeded", .help = "The job has just finished, so learn from its run time"},
           json_option}),
      .run = release_lease};
}

}  // namespace breakeven::cli
