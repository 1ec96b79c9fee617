#include "daemon/loop/local_files.hpp"

#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>
#include <sstream>

#include "config/files.hpp"
#include "connectors/http/url.hpp"
#include "core/text.hpp"
#include "daemon/monitoring/log.hpp"
#include "daemon/random_text.hpp"

namespace breakeven {
namespace {

namespace fs = std::filesystem;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

// Replaces the file atomically, so that no reader sees part of it.
void publish_file(const fs::path& file, const std::string& text, mode_t mode = 0644) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  std::string draft = file.string() + ".XXXXXX";
  const int descriptor = ::mkostemp(draft.data(), O_CLOEXEC);
  const bool written = descriptor >= 0 && ::fchmod(descriptor, mode) == 0 &&
                       ::write(descriptor, text.data(), text.size()) == std::ssize(text) &&
                       ::fsync(descriptor) == 0 && ::rename(draft.c_str(), file.c_str()) == 0;
  const int cause = errno;
  if (descriptor >= 0) ::close(descriptor);
  if (written) return;
  fs::remove(draft, ignored);
  throw std::system_error(cause, std::generic_category(), "cannot write " + file.string());
}

Certificate first_certificate_in(const std::string& file) {
  const Bio source(BIO_new_file(file.c_str(), "r"), BIO_free);
  return {source ? PEM_read_bio_X509(source.get(), nullptr, nullptr, nullptr) : nullptr, X509_free};
}

// Written afresh and not copied, because the file may hold the private key too.
std::string pem_of(const Certificate& certificate) {
  const Bio sink(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(sink.get(), certificate.get());
  char* text = nullptr;
  const auto size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::string covered_host(const Certificate& certificate, const std::string& address) {
  if (X509_check_ip_asc(certificate.get(), address.c_str(), 0) == 1) return address;
  if (http::is_loopback(address) &&
      X509_check_host(certificate.get(), "localhost", 0, 0, nullptr) == 1) {
    return "localhost";
  }
  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), index);
    if (name->type != GEN_DNS) continue;
    std::string host(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.dNSName)),
                     static_cast<std::size_t>(ASN1_STRING_length(name->d.dNSName)));
    if (!host.starts_with('*')) return host;
  }
  return address;
}

fs::path runtime_folder(const DaemonConfig& config) {
  const std::string runtime = config::environment("RUNTIME_DIRECTORY");
  return runtime.empty() ? config.state_directory : fs::path(runtime);
}

bool is_announced(const fs::path& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked = ::flock(descriptor, LOCK_EX | LOCK_NB) != 0;
  ::close(descriptor);
  return locked;
}

}  // namespace

void make_local_token(const fs::path& state_directory) {
  const fs::path file = state_directory / "token";
  if (std::error_code unreadable; !fs::exists(file, unreadable)) {
    publish_file(file, random_hex(32) + "\n", 0640);
    logging::info("made an operator token in " + file.string());
  }
}

Token local_token(const fs::path& state_directory) {
  const fs::path file = state_directory / "token";
  const auto text = config::read_file(file);
  if (!text) throw std::runtime_error("cannot read " + file.string() + ": " + text.error().message);
  Token token{.name = "local", .role = Role::operator_};
  std::istringstream lines(*text);
  for (std::string line; std::getline(lines, line);) {
    if (!trim(line).empty()) token.secrets.emplace_back(std::string(trim(line)));
  }
  if (token.secrets.empty()) {
    throw std::runtime_error(file.string() + " is empty; remove it, and a new token is made");
  }
  return token;
}

std::string local_url(const DaemonConfig& config, int port) {
  std::string host = config.listen_host;
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "::") host = "::1";
  if (config.tls_cert_file.empty()) return "http://" + http::authority(host, std::to_string(port));
  if (const auto certificate = first_certificate_in(config.tls_cert_file)) {
    host = covered_host(certificate, host);
  }
  return "https://" + http::authority(host, std::to_string(port));
}

std::string announced_url(const DaemonConfig& config) {
  const auto text = config::read_file(runtime_folder(config) / "url");
  return text ? std::string(trim(*text)) : "";
}

fs::path reload_answer_file(const DaemonConfig& config) {
  return runtime_folder(config) / "reload";
}

fs::path running_config_file() {
  const fs::path runtime = config::environment("RUNTIME_DIRECTORY");
  return runtime.empty() ? runtime : runtime / "running.toml";
}

Announcement::Announcement(const Config& config, const std::string& url) {
  const fs::path folder = runtime_folder(config.daemon);
  const bool beside_live = config.settings.dry_run && is_announced(folder / "url");
  file_ = folder / (beside_live ? "dry-run.url" : "url");
  publish_certificate(config.daemon);
  keep_config(config);
  try {
    publish_file(file_, url + "\n");
    descriptor_ = ::open(file_.c_str(), O_RDONLY | O_CLOEXEC);
    ::flock(descriptor_, LOCK_SH | LOCK_NB);
  } catch (const std::system_error& error) {
    logging::warning(std::string(error.what()) + "; clients on this host will need --url");
  }
}

void Announcement::publish_certificate(const DaemonConfig& config) const try {
  if (config.tls_cert_file.empty() || file_.filename() != "url") return;
  const auto certificate = first_certificate_in(config.tls_cert_file);
  if (certificate) publish_file(file_.parent_path() / "ca.pem", pem_of(certificate));
} catch (const std::system_error& error) {
  logging::warning(std::string(error.what()) + "; clients on this host will need --ca-file");
}

void Announcement::keep_config(const Config& config) try {
  if (const fs::path copy = running_config_file(); !copy.empty()) {
    publish_file(copy, config.text, 0600);
  }
} catch (const std::system_error& error) {
  ::unlink(running_config_file().c_str());  // An older config must not come back.
  logging::warning(error.what());
}

void Announcement::answer_reload(const DaemonConfig& config, const std::string& refusal) try {
  publish_file(reload_answer_file(config), refusal, 0640);
} catch (const std::system_error& error) {
  logging::warning(error.what());
}

Announcement::~Announcement() {
  if (std::uncaught_exceptions() == 0) ::unlink(running_config_file().c_str());
  if (descriptor_ < 0) return;
  // With no link left, another daemon has put its own file there.
  struct stat status{};
  if (::fstat(descriptor_, &status) == 0 && status.st_nlink > 0) ::unlink(file_.c_str());
  ::close(descriptor_);
}

}  // namespace breakeven
