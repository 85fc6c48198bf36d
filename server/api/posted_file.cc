#include "server/api/posted_file.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "checker/formats/xla/dump_files.h"
#include "checker/support/compression.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"
#include "checker/support/work_scope.h"
#include "server/api/admission.h"

namespace memreuse::api {
namespace {

// What is left is the file as the user had it, which may itself be compressed.
std::string UndoContentEncoding(const http::Request& request, std::string body,
                                std::uint64_t max_bytes) {
  const std::string coding = http::LowerCase(request.Header("content-encoding").value_or(""));
  if (coding.empty() || coding == "identity") return body;
  if (coding != "gzip" && coding != "x-gzip" && coding != "zstd") {
    throw Refusal(415, "unsupported", "Content-Encoding may be gzip or zstd, not " + Quote(coding));
  }
  if (!IsCompressed(body)) throw InputError("", "the body is not " + coding + ", as it says it is");
  return Decompress(body, max_bytes);
}

// Each is "SIZE:NAME", of one file of an XLA module. The body is those files, one after another.
std::string JoinParts(const std::vector<std::string>& parts, std::string_view body,
                      std::uint64_t max_bytes) {
  constexpr std::size_t kMaxParts = 8;
  if (parts.size() > kMaxParts) Query::Refuse("part", "no module has so many files");
  std::string text;
  for (const std::string& part : parts) {
    const std::size_t colon = part.find(':');
    const std::optional<std::int64_t> size = ParseId(part.substr(0, colon));
    if (colon == part.npos || !size) Query::Refuse("part", Quote(part) + " is not SIZE:NAME");
    if (std::cmp_greater(*size, body.size())) Query::Refuse("part", "the body is shorter");
    const std::string bytes(body.substr(0, *size));
    xla::AppendPart(part.substr(colon + 1), bytes, max_bytes, text);
    body.remove_prefix(bytes.size());
  }
  if (!body.empty()) Query::Refuse("part", "the body is longer");
  return text;
}

OpenedFile OpenFile(const Call& call, std::string body, std::uint64_t max_bytes) {
  if (body.empty())
    throw InputError(
        "", "the body is empty; send the file itself, as curl does with --data-binary @FILE");
  body = UndoContentEncoding(call.request(), std::move(body), max_bytes);
  if (const std::vector<std::string> parts = call.query.All("part"); !parts.empty()) {
    body = JoinParts(parts, body, max_bytes);
  }
  OpenedFile file;
  if (!call.project.empty()) file.packed = store::Pack(body);
  file.plain = Unwrap(std::move(body), max_bytes);
  return file;
}

OpenedFile OpenBody(Call& call) {
  const std::uint64_t max_bytes = call.context.options.max_input_bytes;
  if (!call.on_trial) return OpenFile(call, std::move(call.body), max_bytes);
  if (call.body.size() > ThreadPools::kLargeBytes) throw TooCostly{Cost::kMemory};
  try {
    return OpenFile(call, call.body, std::min(max_bytes, ThreadPools::kLargeBytes));
  } catch (const TooLargeError&) {
    if (max_bytes <= ThreadPools::kLargeBytes) throw;
    throw TooCostly{Cost::kMemory};
  }
}

}  // namespace

void WithFile(const CallPtr& call, ThreadPool& large_pool, const FileAction& action) {
  RunByCost(call, large_pool, [action](const CallPtr& same) { action(same, OpenBody(*same)); });
}

RunOptions OptionsOf(const Call& call) {
  RunOptions options = RunOptions::FromQuery(call.query);
  options.read.max_bytes = call.context.options.max_input_bytes;
  options.read.max_nesting = call.context.options.max_nesting;
  return options;
}

}  // namespace memreuse::api
