#include "server/store/policy/repeats.h"

#include <nlohmann/json.hpp>

namespace memreuse::store {
namespace {

// Neither of the two left out can change a verdict, given the format that was read.
nlohmann::json DecidingOptions(const std::string& options) {
  nlohmann::json json = nlohmann::json::parse(options);
  json.erase("max_findings");
  json.erase("input_format");
  return json;
}

bool IsSameCheck(const NewResult& result, const EarlierRun& earlier) {
  return result.format == earlier.format && result.passed == earlier.passed &&
         (result.options == earlier.options ||
          DecidingOptions(result.options) == DecidingOptions(earlier.options));
}

}  // namespace

std::optional<RunId> FindRepeated(const NewRun& upload,
                                  const std::function<std::vector<EarlierRun>(Among)>& find) {
  const auto among = [&](Among where) -> std::optional<RunId> {
    for (const EarlierRun& earlier : find(where)) {
      if (IsSameCheck(upload.result, earlier)) return earlier.id;
    }
    return std::nullopt;
  };
  if (!upload.commit.empty()) return among(Among::kAtCommit);
  const std::optional<RunId> attempt = upload.upload_key ? among(Among::kWithKey) : std::nullopt;
  return attempt ? attempt : among(Among::kJustBefore);
}

bool Restate(history::Run& run, std::optional<history::NodeId> parent, const std::string& base) {
  if (!parent && base.empty()) return false;
  if (!parent) parent = run.parent;
  if (parent == run.parent && base == run.base) return false;
  run.parent = parent;
  run.base = base;
  return true;
}

}  // namespace memreuse::store
