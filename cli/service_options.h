// What the subcommands that call a service share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/client/listing.h"
#include "cli/client/service_client.h"
#include "cli/command.h"
#include "cli/config_file.h"

namespace memreuse {

struct ServiceArguments {
  std::string server;
  std::string project;
  std::string ca_file;
  std::string proxy;
  std::uint64_t retries = 4;
  double timeout_seconds = 120;
  bool takes_config = false;

  // These take the server and the project from memreuse.toml, unless they were given.
  void FillIn(const Config& config);
  void FillInFromAnyConfig();

  // With the token in MEMREUSE_TOKEN. Retries are announced on standard error. Throws InputError.
  client::ServiceClient Client() const;
};
void AddServiceOptions(ServiceArguments& target, std::vector<Option>& options);

// Throws InputError if `text` is given and is no time, so that it is wrong usage, not a refusal by
// the service.
void CheckTimeOption(const std::string& option, const std::string& text);

// A query parameter that `history` or `regressions` offers as the option --NAME.
struct ListFilter {
  std::string name;
  std::string value_name;
  std::string help;
  std::vector<std::string> choices;
  std::string value;
};

// Gives `command` the options and the body of one that lists `what`. Series, branch, commit and
// time are filters of both lists.
Command ListCommand(Command command, client::Listed what, std::vector<ListFilter> more_filters);

}  // namespace memreuse
