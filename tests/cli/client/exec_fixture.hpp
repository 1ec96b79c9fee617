#pragma once

#include "tests/cli/client/scripted_api.hpp"

namespace breakeven::test {

using Words = std::vector<std::string>;

inline http::ServerResponse grant_leases(const http::ServerRequest& request) {
  if (request.method == "DELETE") return {.status = 204};
  return {.body = R"({"id":"x","ready":true,"ttl_seconds":1,"sentence":"it pays"})"};
}

// `breakeven exec` and its twin in sh keep the same promises.
class Exec : public testing::TestWithParam<bool> {
 protected:
  static Words exec(const Words& options, const Words& command,
                    const std::string& job = "nightly") {
    Words words = GetParam() ? Words{"sh", source_file("packaging/breakeven-exec.sh")}
                             : breakeven_with({"exec"});
    for (const Words& part : {{"--target", "WH", "--job", job}, options, {"--"}, command}) {
      words.insert(words.end(), part.begin(), part.end());
    }
    return words;
  }

  std::string release() {
    const auto releases = api.requests("DELETE");
    return releases.size() == 1 ? releases.front().target : "not one release";
  }

  // A command that says when it has started, and then runs until the test lets it end.
  Words waiting_job(const std::string& prelude = ":") {
    return {"sh", "-c", prelude + "; echo started; until [ -e \"$0\" ]; do sleep 0.05; done",
            folder.file("go")};
  }
  static bool has_started(const Child& job) {
    return wait_until([&] { return job.out().find("started") != std::string::npos; });
  }

  ScriptedApi api{grant_leases};
  TempFolder folder;
};

inline std::string name_of_wrapper(const testing::TestParamInfo<bool>& info) {
  return info.param ? "sh" : "binary";
}

}  // namespace breakeven::test
