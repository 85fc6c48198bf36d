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
  std::string kind;  // "tight", "fix" or "reorder".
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

// All that a job keeps of a new document: its JSON. A reordered model is kept as the model, since
// JSON does not tell which operator went where.
std::string KeptForm(const Document& document, std::string_view kind);

// What was kept, as JSON, or else in the input's own format if that can be written.
PlannedFile FileOfKept(const StoredDocument& old, std::string_view kind, std::string kept,
                       bool own_format);

// NewPlan of the OpenAPI description. `kept` is KeptForm() of the plan, which must have a document.
std::string DescribeNewPlan(const StoredDocument& old, std::string_view kind, const NewPlan& plan,
                            std::string kept);

}  // namespace memreuse::api
