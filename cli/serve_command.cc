#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <memory>

#include "checker/model/limits.h"
#include "cli/database_option.h"
#include "server/api/service.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace memreuse {
namespace {

constexpr double kMaxServeSeconds = 1e6;

double InSeconds(std::chrono::milliseconds time) {
  return static_cast<double>(time.count()) / 1000;
}

// The options as typed, where they differ in form from the service's own.
struct ServeArguments {
  api::ServiceOptions options{.store = {.path = kDefaultDatabase}};
  std::uint64_t port = options.server.port;
  std::string max_body = "512MiB";
  std::string max_input = "1GiB";
  std::string max_header = "128KiB";
  std::string upload_memory = "1GiB";
  std::string max_spool = "2GiB";
  std::string min_free = "128MiB";
  double idle_timeout = InSeconds(options.server.idle_timeout);
  double transfer_timeout = InSeconds(options.server.transfer_timeout);
  double lock_timeout = InSeconds(options.store.lock_wait);
  double job_lease = InSeconds(options.job_lease);
  bool quiet = false;
};

std::uint64_t InRange(const std::string& option, std::uint64_t value, std::uint64_t least,
                      std::uint64_t most = kMaxNumber) {
  if (value >= least && value <= most) return value;
  throw InputError(option, value < least ? "must be at least " + FormatNumber(least)
                                         : "must be at most " + FormatNumber(most));
}

std::uint64_t SizeOption(const std::string& option, const std::string& text, std::uint64_t most,
                         std::uint64_t least = 1) {
  try {
    return InRange(option, ParseSize(text), least, most);
  } catch (const InputError& error) {
    throw InputError(option, error.cause());
  }
}

std::chrono::milliseconds TimeOption(const std::string& option, double seconds) {
  if (!(seconds >= 0.001 && seconds <= kMaxServeSeconds)) {
    throw InputError(option, "must be from 0.001 to 1,000,000 seconds");
  }
  return std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
}

std::string CheckedBaseUrl(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  const bool web = url.starts_with("http://") || url.starts_with("https://");
  if (!url.empty() && (!web || url.find_first_of("?# ") != url.npos || Printable(url) != url)) {
    throw InputError("--base-url", Quote(url) + " is not such as https://ci.example.com/memreuse");
  }
  return url;
}

api::ServiceOptions ServiceOptionsOf(const ServeArguments& typed) {
  api::ServiceOptions options = typed.options;
  http::ServerOptions& server = options.server;
  server.port = InRange("--port", typed.port, 0, UINT16_MAX);
  if (server.tls_certificate.empty() != server.tls_key.empty()) {
    throw InputError("", "--tls-cert and --tls-key go together");
  }
  options.base_url = CheckedBaseUrl(options.base_url);
  options.max_body_bytes = SizeOption("--max-body", typed.max_body, kMaxInputBytes);
  options.max_input_bytes = SizeOption("--max-input", typed.max_input, kMaxInputBytes);
  InRange("--max-nesting", options.max_nesting, 1, kMaxJsonDepth);
  server.max_header_bytes = SizeOption("--max-header", typed.max_header, 16 << 20);
  server.max_upload_memory = SizeOption("--upload-memory", typed.upload_memory, kMaxNumber);
  options.max_body_bytes = std::min(options.max_body_bytes, server.max_upload_memory);
  server.max_spool_bytes = SizeOption("--max-spool", typed.max_spool, kMaxNumber, 0);
  options.store.min_free_bytes = SizeOption("--min-free", typed.min_free, kMaxNumber, 0);
  server.idle_timeout = TimeOption("--idle-timeout", typed.idle_timeout);
  server.transfer_timeout = TimeOption("--transfer-timeout", typed.transfer_timeout);
  options.store.lock_wait = TimeOption("--lock-timeout", typed.lock_timeout);
  options.job_lease = TimeOption("--job-lease", typed.job_lease);
  TimeOption("--max-job-time", options.max_job_seconds);
  InRange("--max-connections", server.max_connections, 1);
  InRange("--max-queue", options.max_queue, 0);
  InRange("--threads", options.threads, 0, 1024);
  InRange("--large-checks", options.large_checks, 1, 1024);
  options.log_requests = !typed.quiet;
  return options;
}

void PrepareProcess() {
  // A closed log pipe or a file size limit is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
#ifdef __GLIBC__
  // Each arena reserves 64 MiB of addresses, which counts against `ulimit -v`.
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    mallopt(M_ARENA_MAX, 1);
  }
  // Left alone, an ordinary check's buffers would go back to the system after each request.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
}

void Announce(const api::Readiness& ready, const std::string& database) {
  std::cout << "memreuse is serving at " << ready.url << "/" << std::endl;
  if (ready.tokens_exist) return;
  std::cerr << fmt::format(
      "{}\n  memreuse token create --db {} --project '*' --scope admin\n",
      ready.loopback
          ? "There is no token yet, so anyone on this machine may use it. To require tokens:"
          : "There is no token yet, and this is not loopback, so only /healthz answers until:",
      store::IsPostgresUrl(database) ? "URL" : store::DatabaseName(database));
}

// "--max-body" also comes from MEMREUSE_MAX_BODY.
std::string VariableOf(const std::string& option) {
  std::string name = "MEMREUSE_";
  for (const char letter : option.substr(2)) name += letter == '-' ? '_' : std::toupper(letter);
  return name;
}

std::vector<Option> ServeOptions(ServeArguments& typed) {
  api::ServiceOptions& service = typed.options;
  http::ServerOptions& server = service.server;
  std::vector<Option> options = {
      DatabaseOption(service.store.path),
      {"--host", &server.host, "HOST", "The address to listen on; 0.0.0.0 for all"},
      {"--port", &typed.port, "N", "The port; 0 for any free one"},
      {"--base-url", &service.base_url, "URL", "Its address behind a proxy, with any path prefix"},
      {"--tls-cert", &server.tls_certificate, "FILE", "Speak HTTPS, with this PEM chain"},
      {"--tls-key", &server.tls_key, "FILE", "The certificate's PEM private key"},
      {"--max-body", &typed.max_body, "SIZE", "The largest request body"},
      {"--max-input", &typed.max_input, "SIZE", "The largest input, once decompressed"},
      {"--max-nesting", &service.max_nesting, "N", "The deepest JSON in a document's attrs"},
      {"--max-header", &typed.max_header, "SIZE", "The most for a request's headers and query"},
      {"--upload-memory", &typed.upload_memory, "SIZE", "The most for all uploads in flight"},
      {"--max-spool", &typed.max_spool, "SIZE", "The most temporary disk for slow downloads"},
      {"--max-connections", &server.max_connections, "N", "The most open connections"},
      {"--max-queue", &service.max_queue, "N", "The most requests waiting for one kind of work"},
      {"--idle-timeout", &typed.idle_timeout, "SECONDS", "The longest that a client may pause"},
      {"--transfer-timeout", &typed.transfer_timeout, "SECONDS", "The longest upload or download"},
      {"--min-free", &typed.min_free, "SIZE", "What uploads leave of the disk; at most a quarter"},
      {"--lock-timeout", &typed.lock_timeout, "SECONDS", "The longest wait for a locked database"},
      {"--threads", &service.threads, "N", "Checks at once; 0 for one a core, and at least 4"},
      {"--large-checks", &service.large_checks, "N", "Checks at once that take much memory"},
      {"--max-jobs", &service.max_jobs, "N", "The most unfinished tight and fix jobs"},
      {"--max-job-time", &service.max_job_seconds, "SECONDS", "The longest search of one job"},
      {"--job-lease", &typed.job_lease, "SECONDS",
       "The wait before a dead service's job runs again"},
      {"--quiet", &typed.quiet, "", "Log only failures, not every request"},
  };
  for (Option& option : options) option.environment = VariableOf(option.names);
  return options;
}

}  // namespace

Command ServeCommand() {
  const auto typed = std::make_shared<ServeArguments>();
  return {.name = "serve",
          .summary = "Run the service: the HTTP API, the history and the page",
          .examples = {"memreuse serve",
                       "memreuse serve --db /var/lib/memreuse/memreuse.db --host 0.0.0.0"},
          .options = ServeOptions(*typed),
          .run = [typed] {
            const api::ServiceOptions options = ServiceOptionsOf(*typed);
            PrepareProcess();
            return WithDatabase(options.store.path, [&] {
              api::Serve(options,
                         [&](const api::Readiness& ready) { Announce(ready, options.store.path); });
            });
          }};
}

}  // namespace memreuse
