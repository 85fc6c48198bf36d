// A smaller or a repaired plan, for a job on a stored run or for a posted file.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/operations/convert.h"
#include "server/api/plan_cache.h"

namespace memreuse::api {

inline constexpr double kDefaultJobSeconds = 10;

struct NewPlanRequest {
  std::string kind;  // "tight" or "fix".
  double seconds = kDefaultJobSeconds;
  bool reproducible = false;  // A repair always is.
  const std::atomic<bool>* cancel = nullptr;
};

struct NewPlan {
  std::optional<Document> document;  // Without one, the last note says why.
  bool optimal = false;
  std::vector<std::string> notes;
};

NewPlan MakeNewPlan(const StoredDocument& old, const NewPlanRequest& request);

// The document's JSON, which is all that a job keeps.
std::string DocumentJson(const Document& document);

// The input with the plan in `json`, in its own format if that can be written.
PlannedFile InOwnFormat(const StoredDocument& old, std::string json);

// NewPlan of the OpenAPI description. `json` is DocumentJson() of the plan, which must have one.
std::string DescribeNewPlan(const StoredDocument& old, const NewPlan& plan, std::string json);

}  // namespace memreuse::api
