#include "cli/service_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>
#include <thread>

#include "checker/reports/source_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "cli/client/revision.h"
#include "cli/files.h"
#include "server/history/timestamp.h"

namespace memreuse {
namespace {

struct ListArguments {
  ServiceArguments service;
  std::vector<ListFilter> filters;
  client::ListRequest request{.limit = 50, .format = "table", .causes = 10};
  std::string output;
  std::vector<std::string> given;
};

// "No regressions" would be false comfort about a commit that was never submitted.
bool IsOfUnknownCommit(const client::ServiceClient& service, client::ListRequest request) {
  std::erase_if(request.filters, [](const auto& filter) { return filter.first != "commit"; });
  if (request.what != client::Listed::kRegressions || request.filters.empty()) return false;
  const client::ListRequest runs{
      .project = request.project, .filters = request.filters, .limit = 1, .format = "json"};
  return client::List(service, runs).count == 0;
}

int RunList(const ListArguments& arguments) {
  client::ListRequest request = arguments.request;
  request.project = arguments.service.project;
  request.rename = RepositoryPaths();
  // A script should not make the service load plans unless it asks for that.
  if (request.format != "table" && std::ranges::count(arguments.given, "--causes") == 0)
    request.causes = 0;
  for (const ListFilter& filter : arguments.filters) {
    if (filter.value.empty()) continue;
    request.filters.emplace_back(
        filter.name, filter.name == "commit" ? client::FullCommitId(filter.value, client::Git("."))
                                             : filter.value);
  }
  RefuseMisleadingName(arguments.output, request.format == "json");
  const client::ServiceClient service = arguments.service.Client();
  const client::Listing listing = client::List(service, request);
  WriteOutput(arguments.output, [&](std::ostream& out) { out << listing.text; });
  if (listing.count == 0 && IsOfUnknownCommit(service, request)) {
    std::cerr << "That commit has no runs.\n";
  } else if (listing.count == 0 && request.format == "table") {
    std::cerr << (request.what == client::Listed::kRuns ? "No runs.\n" : "No regressions.\n");
  } else if (!listing.next.empty() && request.format != "json") {
    std::cerr << "There are more: use --limit 0 for all, or --cursor " << Printable(listing.next)
              << " for the next.\n";
  }
  if (listing.lacks_causes && request.causes > 0) {
    std::cerr << "Only the newest show their causes: --causes N shows more.\n";
  }
  return kExitPass;
}

}  // namespace

void ServiceArguments::FillIn(const Config& config) {
  takes_config = true;
  if (project.empty()) project = config.project;
  if (!server.empty() || config.server.empty()) return;
  server = config.server;
  // Whoever can edit the file can point it at any server, so the log says where a token went.
  const client::ServerUrl url = client::ParseServerUrl(server);
  if (url.IsLoopback() || client::ProcessEnvironment("MEMREUSE_TOKEN").empty()) return;
  std::cerr << "memreuse: note: the token goes to " << Printable(url.ToString()) << ", which "
            << Printable(config.path) << " names\n";
}

void ServiceArguments::FillInFromAnyConfig() {
  if (server.empty() || project.empty()) FillIn(FindConfig() ? ReadConfig({}, {}) : Config());
}

client::ServiceClient ServiceArguments::Client() const {
  const auto require = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) return;
    throw InputError("", fmt::format("--{} is required{}", key,
                                     takes_config ? ", or " + key + " in memreuse.toml" : ""));
  };
  require("server", server);
  require("project", project);
  constexpr double kMaxTimeoutSeconds = 86'400;
  if (!(timeout_seconds > 0 && timeout_seconds <= kMaxTimeoutSeconds)) {
    throw InputError("--timeout", "it must be above 0 and at most 86400 seconds");
  }
  const client::ConnectionOptions connection{
      .url = client::ParseServerUrl(server),
      .ca_file = ca_file,
      .proxy = proxy.empty() ? std::nullopt : std::optional(client::CheckedProxy(proxy)),
      .idle_timeout = std::chrono::milliseconds(std::lround(std::ceil(timeout_seconds * 1000)))};
  const std::string token = client::ProcessEnvironment("MEMREUSE_TOKEN");
  if (!token.empty() && !connection.url.tls && !connection.url.IsLoopback()) {
    std::cerr << "memreuse: warning: the token travels unencrypted; use https://\n";
  }
  return {connection, token, retries,
          [](const std::string& failure, std::chrono::milliseconds delay) {
            std::cerr << fmt::format("memreuse: {}; trying again in {:.1f} s\n", failure,
                                     std::chrono::duration<double>(delay).count());
            std::this_thread::sleep_for(delay);
          }};
}

void AddServiceOptions(ServiceArguments& target, std::vector<Option>& options) {
  options.push_back({.names = "--server",
                     .target = &target.server,
                     .value_name = "URL",
                     .help = "The service's address; the token is read from MEMREUSE_TOKEN",
                     .environment = "MEMREUSE_SERVER"});
  options.push_back({.names = "--project",
                     .target = &target.project,
                     .value_name = "NAME",
                     .help = "The project",
                     .environment = "MEMREUSE_PROJECT"});
  options.push_back({.names = "--ca-file",
                     .target = &target.ca_file,
                     .value_name = "FILE",
                     .help = "Trust the authorities in this PEM file, in place of the system's",
                     .environment = "MEMREUSE_CA_FILE"});
  options.push_back({.names = "--proxy",
                     .target = &target.proxy,
                     .value_name = "URL",
                     .help = "Connect through this proxy, or \"none\", whatever https_proxy says",
                     .environment = "MEMREUSE_PROXY"});
  options.push_back({.names = "--retries",
                     .target = &target.retries,
                     .value_name = "N",
                     .help = "How often to try again if the service is down or busy",
                     .environment = "MEMREUSE_RETRIES"});
  options.push_back({.names = "--timeout",
                     .target = &target.timeout_seconds,
                     .value_name = "SECONDS",
                     .help = "Give up a try after so long a silence",
                     .environment = "MEMREUSE_TIMEOUT"});
}

void CheckTimeOption(const std::string& option, const std::string& text) {
  if (text.empty() || history::ParseTimestamp(text)) return;
  throw InputError(option, Quote(text) + " is not a date or an RFC 3339 time");
}

Command ListCommand(Command command, client::Listed what, std::vector<ListFilter> more_filters) {
  const auto arguments = std::make_shared<ListArguments>();
  arguments->request.what = what;
  arguments->filters = std::move(more_filters);
  arguments->filters.insert(
      arguments->filters.begin(),
      {{"series", "NAME", "Only this series"},
       {"branch", "NAME", "Only this branch"},
       {"commit", "COMMIT", "Only this commit; its first seven characters serve"},
       {"since", "TIME", "From this date or RFC 3339 time on"},
       {"until", "TIME", "Up to and including this date or time"}});
  std::vector<Option>& options = command.options;
  AddServiceOptions(arguments->service, options);
  for (ListFilter& filter : arguments->filters) {
    options.push_back({.names = "--" + filter.name,
                       .target = &filter.value,
                       .value_name = filter.value_name,
                       .help = filter.help,
                       .choices = filter.choices});
  }
  options.push_back({"--limit", &arguments->request.limit, "N", "The newest so many; 0 for all"});
  options.push_back(
      {"--cursor", &arguments->request.cursor, "CURSOR", "Go on with an earlier list"});
  if (what == client::Listed::kRegressions) {
    options.push_back({"--causes", &arguments->request.causes, "N", "Say where so many runs grew"});
  }
  options.push_back({.names = "--format",
                     .target = &arguments->request.format,
                     .value_name = "FORMAT",
                     .help = "How to write the list",
                     .choices = {"table", "json", "csv"}});
  options.push_back({"-o,--output", &arguments->output, "OUT", "Write to this file"});
  command.given = &arguments->given;
  command.run = [arguments] {
    for (const ListFilter& filter : arguments->filters) {
      if (filter.value_name == "TIME") CheckTimeOption("--" + filter.name, filter.value);
    }
    arguments->service.FillInFromAnyConfig();
    return RunList(*arguments);
  };
  return command;
}

}  // namespace memreuse
