// Turns a failing plan into a safe one with few changes. The graph is never changed.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/document.h"
#include "checker/model/report.h"
#include "checker/rules/check.h"

namespace memreuse {

struct FixOptions {
  bool syncs = true;            // It may add syncs.
  bool moves = true;            // It may move tensors that have a place.
  std::vector<Budget> budgets;  // The repaired plan must meet them, as it must the capacities.
  // Bounds the whole repair, but for the cost of some checks. It is counted in work, so that the
  // same input always gets the same repair.
  double time_limit_seconds = 10;
  const std::atomic<bool>* cancel = nullptr;
};

enum class FixStatus : std::uint8_t {
  kAlreadySafe,
  kFixed,
  kGraphFault,  // No plan can make this graph safe.
  kNotFixed,    // Not by the means allowed, or not within a capacity or budget.
  kCancelled,
};

// "already-safe", "fixed", "graph-fault", "not-fixed" or "cancelled".
std::string_view FixStatusName(FixStatus status);

struct ArenaResize {
  std::string id;
  Bytes before = 0;
  Bytes after = 0;
};

struct FixResult {
  FixStatus status = FixStatus::kFixed;
  std::optional<Document> document;  // If kAlreadySafe or kFixed. It passes the check.
  Report report;                     // The check of `document`, or else of the input.

  std::vector<std::string> changes;  // One line for each, such as: moved "a" from 0 to 64
  std::uint64_t tensors_moved = 0;
  Bytes bytes_moved = 0;
  std::uint64_t tensors_placed = 0;  // They had no place before.
  std::uint64_t syncs_added = 0;
  std::uint64_t events_renumbered = 0;
  std::vector<ArenaResize> resized;

  std::string reason;                // Without a document: why not, in whole sentences.
  std::vector<std::string> tensors;  // Without a document: the ids of those to blame.
};

// Throws InputError if the document cannot be understood or has no plan, or if a budget names no
// arena of it.
FixResult Fix(const Document& document, const FixOptions& options = {});

// What it came to and what that cost, in a sentence or two: "Fixed: moved 1 tensor (64 B), added 1
// sync. No arena grew."
std::string SummarizeFix(const FixResult& result);

}  // namespace memreuse
