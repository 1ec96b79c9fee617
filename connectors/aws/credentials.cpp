#include "connectors/aws/credentials.hpp"

#include <fmt/core.h>

#include <iomanip>
#include <sstream>

#include "connectors/common/program.hpp"
#include "connectors/common/retry.hpp"
#include "connectors/common/secret_file.hpp"
#include "connectors/common/values.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

Failure no_keys(std::string message) { return {Fault::unauthorized, std::move(message)}; }

Failure no_keys_anywhere() {
  return no_keys(
      "no AWS credentials were found; give this host a role, or set AWS_PROFILE, or set "
      "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

// The variables and the files spell these alike, but for their case.
Outcome<AwsKeys> written_keys(const std::function<std::string(std::string_view)>& find) {
  AwsKeys keys{find("aws_access_key_id"), Secret(find("aws_secret_access_key")),
               Secret(find("aws_session_token"))};
  if (!keys.id.empty() && !keys.secret.empty()) return keys;
  return no_keys("the AWS access key id and its secret must both be set");
}

http::ClientRequest local_request(std::string url) {
  return {.url = std::move(url), .timeout = 2s, .max_reply = 64 << 10, .direct = true};
}

std::string role_form(std::string_view action, const std::string& role,
                      const std::string& session) {
  return fmt::format("Action={}&Version=2011-06-15&RoleArn={}&RoleSessionName={}", action,
                     http::percent_encode(role),
                     http::percent_encode(session.empty() ? "breakeven" : session));
}

}  // namespace

class KeyChain {
 public:
  KeyChain(const Call& call, const AwsSetup& setup, const std::string& region)
      : call_(call), setup_(setup), region_(region) {}

  Fallible<AwsKeys> find() {
    if (!setup_.variable("AWS_ACCESS_KEY_ID").empty()) co_return from_variables();
    const std::string name = setup_.profile_name();
    const Environment profile = setup_.profile(name);
    if (profile.empty() && name != "default") {
      co_return no_keys(fmt::format("AWS_PROFILE is \"{}\", which no readable file defines", name));
    }
    const std::string token_file = setup_.variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    if (!token_file.empty() && !profile.contains("role_arn")) {
      co_return co_await from_web_identity(token_file, setup_.variable("AWS_ROLE_ARN"),
                                           setup_.variable("AWS_ROLE_SESSION_NAME"));
    }
    co_return co_await from_profile(name, 0);
  }

  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  Outcome<AwsKeys> from_variables() {
    source_ = "the variable AWS_ACCESS_KEY_ID";
    return written_keys([&](std::string_view key) { return setup_.variable(to_upper(key)); });
  }

  Fallible<AwsKeys> from_profile(const std::string& name, int depth) {
    const Environment profile = setup_.profile(name);
    source_ = fmt::format("the profile \"{}\" in {} or {}", name,
                          setup_.path("AWS_SHARED_CREDENTIALS_FILE", "credentials"),
                          setup_.path("AWS_CONFIG_FILE", "config"));
    // A profile that is another's source gives its own keys before its role's.
    const bool has_keys = profile.contains("aws_access_key_id");
    if (profile.contains("role_arn") && (depth == 0 || !has_keys)) {
      co_return co_await from_role(profile, depth);
    }
    if (has_keys) {
      co_return written_keys([&](std::string_view key) { return variable(profile, key); });
    }
    if (profile.contains("credential_process")) {
      co_return co_await from_program(profile.at("credential_process"));
    }
    if (profile.contains("sso_session") || profile.contains("sso_start_url")) {
      co_return no_keys(fmt::format(
          "the AWS profile \"{0}\" uses SSO; name one with credential_process = aws configure "
          "export-credentials --profile {0} --format process",
          name));
    }
    if (depth > 0) co_return no_keys(fmt::format("the AWS profile \"{}\" has no keys", name));
    co_return co_await from_host();
  }

  Fallible<AwsKeys> from_role(const Environment& profile, int depth) {
    const std::string role = variable(profile, "role_arn");
    const std::string session = variable(profile, "role_session_name");
    if (profile.contains("web_identity_token_file")) {
      co_return co_await from_web_identity(profile.at("web_identity_token_file"), role, session);
    }
    Outcome<AwsKeys> source = no_keys(
        "an AWS profile with role_arn needs a credential_source, or a source_profile with keys");
    if (variable(profile, "credential_source") == "Environment") {
      source = from_variables();
    } else if (profile.contains("credential_source")) {
      source = co_await from_host();
    } else if (profile.contains("source_profile") && depth < 5) {
      source = co_await from_profile(profile.at("source_profile"), depth + 1);
    }
    if (!source) co_return source;
    source_ = fmt::format("the role {}, assumed with {}", role, source_);
    http::ClientRequest request = aws_request(setup_, aws_sts, region_);
    request.body = role_form("AssumeRole", role, session);
    if (profile.contains("external_id")) {
      request.body += "&ExternalId=" + http::percent_encode(profile.at("external_id"));
    }
    sign_with(*source, aws_sts, region_, request);
    co_return co_await ask_sts(std::move(request));
  }

  Fallible<AwsKeys> from_web_identity(const std::string& token_file, const std::string& role,
                                      const std::string& session) {
    if (role.empty()) co_return no_keys("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    source_ = fmt::format("the role {}, assumed with the token in {}", role, token_file);
    const Outcome<Secret> token = read_secret({token_file});
    if (!token) co_return token.error();
    http::ClientRequest request = aws_request(setup_, aws_sts, region_);
    request.body = role_form("AssumeRoleWithWebIdentity", role, session) +
                   "&WebIdentityToken=" + http::percent_encode(token->reveal());
    co_return co_await ask_sts(std::move(request));
  }

  Fallible<AwsKeys> ask_sts(http::ClientRequest request) {
    request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
    const Outcome<http::ClientReply> reply = co_await call_.send(std::move(request));
    if (!reply) co_return failure_of("STS", reply.error());
    if (!reply->ok()) co_return aws_failure("STS", *reply);
    co_return keys_in_sts_reply(reply->body);
  }

  Fallible<AwsKeys> from_program(const std::string& line) {
    std::vector<std::string> command;
    std::istringstream words(line);
    for (std::string word; words >> std::quoted(word);) command.push_back(word);
    const Outcome<ProgramOutput> output = co_await run_program(call_, std::move(command));
    if (!output) co_return no_keys("credential_process: " + output.error().message);
    if (output->status != 0) {
      co_return no_keys(fmt::format("credential_process exited with status {}", output->status));
    }
    co_return keys_in_json("credential_process", output->out);
  }

  Fallible<AwsKeys> from_host() {
    const Outcome<std::string> url = container_keys_url(setup_);
    if (!url) co_return url.error();
    if (!url->empty()) co_return co_await from_container(*url);
    if (to_lower(setup_.variable("AWS_EC2_METADATA_DISABLED")) == "true") {
      co_return no_keys_anywhere();
    }
    co_return co_await from_instance();
  }

  Fallible<AwsKeys> from_container(const std::string& url) {
    source_ = "the container's role";
    const Outcome<Secret> token =
        read_secret({setup_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
                     Secret(setup_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"))});
    if (!token) co_return token.error();
    http::ClientRequest request = local_request(url);
    if (!token->empty()) request.headers.emplace_back("Authorization", token->reveal());
    co_return co_await fetch_keys("the container's credential service", std::move(request));
  }

  Fallible<AwsKeys> from_instance() {
    constexpr std::string_view service = "the instance metadata service";
    std::string base = setup_.setting("ec2_metadata_service_endpoint");
    if (base.empty()) base = "http://169.254.169.254";
    http::ClientRequest request = local_request(http::join_url(base, "/latest/api/token"));
    request.method = "PUT";
    request.headers.emplace_back("x-aws-ec2-metadata-token-ttl-seconds", "21600");
    const auto token = co_await send_expecting_ok(call_, service, request);
    if (!token) co_return no_keys_anywhere();

    request = local_request(http::join_url(base, "/latest/meta-data/iam/security-credentials/"));
    request.headers.emplace_back("x-aws-ec2-metadata-token", trim(token->body));
    const auto role = co_await send_expecting_ok(call_, service, request);
    if (!role) co_return role.error().fault == Fault::not_found ? no_keys_anywhere() : role.error();
    source_ = "the instance's role " + excerpt(trim(role->body));
    request.url += trim(role->body);
    co_return co_await fetch_keys(service, std::move(request));
  }

  Fallible<AwsKeys> fetch_keys(std::string_view service, http::ClientRequest request) {
    const auto reply = co_await send_expecting_ok(call_, service, std::move(request));
    if (!reply) co_return reply.error();
    co_return keys_in_json(service, reply->body);
  }

  const Call& call_;
  const AwsSetup& setup_;
  const std::string& region_;
  std::string source_;
};

Fallible<AwsKeys> find_aws_keys(const Call& call, const AwsSetup& setup,
                                const std::string& region) {
  KeyChain chain(call, setup, region);
  Outcome<AwsKeys> keys = co_await chain.find();
  if (keys) keys->source = chain.source();
  co_return keys;
}

Outcome<std::string> container_keys_url(const AwsSetup& setup) {
  const std::string path = setup.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string url = path.empty() ? setup.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                       : "http://169.254.170.2" + path;
  const std::string host = http::host_of(url);
  if (url.empty() || url.starts_with("https://") || http::is_loopback(host) ||
      host == "169.254.170.2" || host == "169.254.170.23" || host == "fd00:ec2::23") {
    return url;
  }
  return no_keys("AWS_CONTAINER_CREDENTIALS_FULL_URI must be https, or an address on this host");
}

http::ClientRequest aws_request(const AwsSetup& setup, const AwsService& service,
                                const std::string& region) {
  return {.method = "POST",
          .url = http::join_url(setup.url(service, region), "/"),
          .timeout = 6s,
          .ca_file = setup.ca_file()};
}

void sign_with(const AwsKeys& keys, const AwsService& service, const std::string& region,
               http::ClientRequest& request) {
  request.user = keys.id;
  request.password = keys.secret;
  request.aws_scope = fmt::format("{}:{}", region, service.prefix);
  if (keys.session_token.empty()) return;
  request.headers.emplace_back("X-Amz-Security-Token", keys.session_token.reveal());
}

}  // namespace breakeven::connectors
