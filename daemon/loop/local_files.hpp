#pragma once

#include <filesystem>
#include <string>

#include "config/config.hpp"

// The files through which members of the daemon's group reach it on its host, with no flags.

namespace breakeven {

// The operator token that the daemon makes for itself, unless there is one already, and that its
// group can read. Both throw std::runtime_error.
void make_local_token(const std::filesystem::path& state_directory);
Token local_token(const std::filesystem::path& state_directory);

// Where a client on this host reaches the daemon, by a name that its certificate covers.
std::string local_url(const DaemonConfig& config, int port);

// What a running daemon has published; empty if there is none.
std::string announced_url(const DaemonConfig& config);

// Where the daemon answers each SIGHUP: with why it refused the file, or with nothing.
std::filesystem::path reload_answer_file(const DaemonConfig& config);

// A copy of the config in force, which only a crash leaves behind. Empty outside systemd.
std::filesystem::path running_config_file();

// Publishes that URL, and the certificate if there is one, for as long as it lives.
class Announcement {
 public:
  // A failure is only logged, since clients can be given --url.
  Announcement(const Config& config, const std::string& url);
  Announcement(const Announcement&) = delete;
  Announcement& operator=(const Announcement&) = delete;
  ~Announcement();

  void publish_certificate(const DaemonConfig& config) const;
  static void keep_config(const Config& config);
  static void answer_reload(const DaemonConfig& config, const std::string& refusal);

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;  // Locked, so that clients can tell that the daemon still runs.
};

}  // namespace breakeven
