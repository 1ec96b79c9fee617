#pragma once

#include <map>
#include <string>
#include <string_view>

#include "connectors/environment.hpp"
#include "core/outcome.hpp"

namespace breakeven::connectors {

struct AwsService {
  std::string_view label;    // For messages.
  std::string_view id;       // In endpoint variables and the config file.
  std::string_view prefix;   // In its host name and in signatures.
  std::string_view target;   // In X-Amz-Target.
  std::string_view dialect;  // Its version of the JSON protocol.
};

inline constexpr AwsService aws_ecs{"ECS", "ecs", "ecs", "AmazonEC2ContainerServiceV20141113",
                                    "1.1"};
inline constexpr AwsService aws_sqs{"SQS", "sqs", "sqs", "AmazonSQS", "1.0"};
inline constexpr AwsService aws_cloudwatch{"CloudWatch", "cloudwatch", "monitoring",
                                           "GraniteServiceVersion20100801", "1.0"};
inline constexpr AwsService aws_autoscaling{"Application Auto Scaling", "application_auto_scaling",
                                            "application-autoscaling", "AnyScaleFrontendService",
                                            "1.1"};
inline constexpr AwsService aws_sts{"STS", "sts", "sts"};

// Keys by section. An indented key under "ecs =" is named "ecs.key".
using IniFile = std::map<std::string, Environment, std::less<>>;
IniFile read_ini(std::string_view text);

// What the AWS variables, ~/.aws/config and ~/.aws/credentials say.
class AwsSetup {
 public:
  explicit AwsSetup(Environment environment);

  [[nodiscard]] std::string variable(std::string_view name) const;
  [[nodiscard]] std::string profile_name() const;
  // Empty if neither file has it. The credentials file wins.
  [[nodiscard]] Environment profile(const std::string& name) const;

  // `configured` wins, unless it is empty.
  [[nodiscard]] Outcome<std::string> region(const std::string& configured) const;
  [[nodiscard]] std::string url(const AwsService& service, const std::string& region) const;
  [[nodiscard]] std::string ca_file() const { return setting("ca_bundle"); }
  // AWS_NAME, else `name` in the profile.
  [[nodiscard]] std::string setting(std::string_view name) const;
  // The file that the variable names, else ~/.aws/NAME.
  [[nodiscard]] std::string path(std::string_view path_variable, std::string_view name) const;

 private:
  [[nodiscard]] IniFile load(std::string_view path_variable, std::string_view name) const;
  [[nodiscard]] std::string configured_url(const AwsService& service) const;

  Environment environment_;
  IniFile config_;
  IniFile credentials_;
  Environment profile_;
};

// "aws", "aws-cn" and so on, for ARNs.
std::string_view aws_partition(std::string_view region);

}  // namespace breakeven::connectors
