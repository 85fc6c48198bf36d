// The native document; docs/document.md describes it.
#include <fmt/core.h>

#include <unordered_set>

#include "checker/analysis/validate.h"
#include "checker/formats/input.h"
#include "checker/formats/native/parser.h"
#include "checker/formats/native/plan_file.h"
#include "checker/formats/tflite/separate_plan.h"
#include "checker/formats/unsupported_files.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {

Format JsonFormat() {
  return {
      .name = "json",
      .summary = "memreuse document",
      .recognise =
          [](std::string_view bytes) {
            const std::size_t first = bytes.find_first_not_of(" \t\r\n");
            return first != std::string_view::npos && (bytes[first] == '{' || bytes[first] == '[');
          },
      .read =
          [](const Source& source, const ReadOptions& options) {
            return native::Parser(source, options.max_nesting).ReadDocument();
          },
  };
}

Plan ReadPlanFile(std::string bytes, const Document& document) {
  const Source source(Unwrap(std::move(bytes)));
  try {
    return native::Parser(source).ReadPlanFor(document);
  } catch (const InputError&) {
    ThrowIfUnsupportedPlan(source.bytes());
    throw;
  }
}

void ReplacePlan(Plan plan, Document& document) {
  RequireMovable(document.graph);
  plan.runtime.reset();  // It was worked out for the plan as it was then.
  if (document.runtime_model) {
    document = tflite::WithSeparatePlan(std::move(document), std::move(plan));
    return;
  }
  std::unordered_set<std::string_view> kept;
  for (const Arena& arena : plan.arenas) kept.insert(arena.id);
  for (const Arena& arena : document.plan.arenas) {
    if (!arena.capacity || kept.contains(arena.id)) continue;
    document.graph.unverified.push_back(
        {.reason = fmt::format("the graph's file gives arena {} a capacity of {}, but the plan has "
                               "no arena of that name",
                               Quote(arena.id), FormatCount(*arena.capacity, "byte"))});
  }
  document.plan = std::move(plan);
}

}  // namespace memreuse
