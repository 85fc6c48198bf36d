#include "checker/reports/diff/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <span>
#include <utility>

#include "checker/support/text.h"

namespace memreuse::diff {
namespace {

std::string LifePhrase(const TensorState& tensor, NameStyle name) {
  if (!tensor.live) return "never live";
  const std::string steps = fmt::format("steps [{}, {})", tensor.live->first, tensor.live->end);
  return tensor.last_kernel ? fmt::format("{} until {}", steps, name(*tensor.last_kernel)) : steps;
}

std::string ArenaPhrase(const TensorState& tensor, NameStyle name) {
  return tensor.arena ? name(*tensor.arena) : "outside the plan";
}

std::string PairDetail(Change change, const TensorState& before, const TensorState& after,
                       NameStyle name) {
  std::string size = (before.size != after.size ? FormatNumber(before.size) + " to " : "") +
                     FormatCount(after.size, "byte");
  switch (change) {
    case Change::kResized:
      return size;
    case Change::kLongerLived:
    case Change::kShorterLived:
      return fmt::format("{}, {}, was {}", size, LifePhrase(after, name), LifePhrase(before, name));
    case Change::kMoved:
      return fmt::format("{}, offset {} to {}, past the arena's old size", size,
                         FormatNumber(before.offset.value_or(0)),
                         FormatNumber(after.offset.value_or(0)));
    default:
      return fmt::format("{}, from {} to {}", size, ArenaPhrase(before, name),
                         ArenaPhrase(after, name));
  }
}

std::string KernelNames(const std::vector<KernelEntry>& kernels, std::uint64_t count,
                        NameStyle name) {
  constexpr std::size_t kNamed = 3;
  std::string names;
  for (std::size_t i = 0; i < std::min(kNamed, kernels.size()); ++i) {
    names += (i == 0 ? " (" : ", ") + name(kernels[i].id);
  }
  return names + (count > kNamed ? ", ...)" : ")");
}

void AddTally(std::string_view subject,
              std::initializer_list<std::pair<std::uint64_t, std::string>> parts,
              std::vector<std::string>& sentences) {
  std::string text;
  for (const auto& [count, what] : parts) {
    if (count > 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", FormatNumber(count), what);
  }
  if (!text.empty()) sentences.push_back(fmt::format("{}: {}.", subject, text));
}

void AddMoves(const OrderChange& order, NameStyle name, std::vector<std::string>& sentences) {
  constexpr std::size_t kNamed = 5;
  const std::size_t named = std::min(kNamed, order.moves.size());
  for (const KernelMove& move : std::span(order.moves).first(named)) {
    sentences.push_back(fmt::format("{} now runs {} {} (step {}, was {}): {} at the peak.",
                                    name(move.kernel.id), move.before_peak ? "before" : "after",
                                    name(order.peak_kernel), move.kernel.step, move.old_step,
                                    SizeChange(move.peak_delta_bytes, 0)));
  }
  if (order.move_count > named)
    sentences.push_back(FormatCount(order.move_count - named, "more kernel") + " changed sides.");
}

}  // namespace

std::string_view ChangeName(Change change) {
  constexpr std::array<std::string_view, 8> kNames = {
      "added",         "removed",       "resized",    "longer-lived",
      "shorter-lived", "entered-arena", "left-arena", "moved"};
  return kNames[static_cast<int>(change)];
}

std::string Signed(std::int64_t number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return number < 0 ? "-" + FormatNumber(0 - bits) : number > 0 ? "+" + FormatNumber(bits) : "0";
}

std::string SizeChange(std::int64_t delta_bytes, Bytes old_size) {
  std::string text =
      Signed(delta_bytes) + (delta_bytes == 1 || delta_bytes == -1 ? " byte" : " bytes");
  if (old_size == 0 || delta_bytes == 0) return text;
  const double percent = 100 * static_cast<double>(delta_bytes) / static_cast<double>(old_size);
  if (std::abs(percent) < 0.05) return text + " (under 0.1%)";
  return fmt::format("{} ({:+.1f}%)", text, percent);
}

std::string WasteChange(const ArenaDiff& arena) {
  return arena.waste_known ? Signed(arena.waste_delta_bytes()) : "unknown";
}

std::string_view WhatChanged(const PlanDiff& diff) {
  if (diff.graph_changed) return diff.plan_changed ? "both" : "graph";
  return diff.plan_changed ? "plan" : "nothing";
}

std::string Headline(const PlanDiff& diff) {
  std::string text;
  if (diff.order) {
    text = diff.plan_changed ? "Only the order of the kernels changed, and the plan with it."
                             : "Only the order of the kernels changed.";
  } else if (diff.graph_changed) {
    text = diff.plan_changed ? "The graph and the plan both changed."
                             : "The graph changed; the plan kept its addresses.";
  } else if (diff.plan_changed) {
    text = "The plan changed; the graph did not.";
  } else {
    const bool renamed = diff.kernels.renamed_count + diff.tensors.renamed > 0;
    text = fmt::format("The graph and the plan are unchanged{}.", renamed ? ", names aside" : "");
  }
  if (diff.old_passed != diff.new_passed) {
    text += diff.new_passed ? " It failed, and now passes." : " It passed, and now fails.";
  } else if (!diff.Unchanged() && ChangedArenas(diff).empty()) {
    text += " No arena changed in size.";
  }
  return text;
}

const Cause* LeadingCause(const ArenaDiff& arena) {
  if (arena.causes.empty()) return nullptr;
  const std::int64_t direction = arena.delta_bytes < 0 ? -1 : 1;
  const Cause& first = arena.causes.front();
  for (const Cause& cause : arena.causes) {
    if (2 * direction * cause.peak_delta_bytes < direction * first.peak_delta_bytes) break;
    if (cause.provenance.location) return &cause;
  }
  return &first;
}

std::string ArenaSentence(const ArenaDiff& arena, NameStyle name) {
  const std::string subject = name(arena.name.empty() ? arena.id : arena.name);
  std::string amount = HumanSize(static_cast<Bytes>(std::abs(arena.delta_bytes)));
  if (const std::size_t zeros = amount.find(".00 "); zeros != std::string::npos)
    amount.erase(zeros, 3);
  std::string text =
      !arena.old_arena   ? fmt::format("{} is new, with {}", subject, amount)
      : !arena.new_arena ? fmt::format("{} is gone, with {}", subject, amount)
      : arena.delta_bytes == 0
          ? subject + " kept its size"
          : fmt::format("{} {} by {}", subject, arena.delta_bytes > 0 ? "grew" : "shrank", amount);
  if (arena.causes.empty()) return text;
  const Cause& cause = *LeadingCause(arena);
  if (cause.provenance.location) return text + ": " + ProvenanceText(cause.provenance, name);
  return fmt::format("{}: {} {}{}{}", text, name(cause.tensor().id), ChangeName(cause.change),
                     cause.provenance.empty() ? "" : " ", ProvenanceText(cause.provenance, name));
}

std::string CauseDetail(const Cause& cause, NameStyle name) {
  if (!cause.old_tensor || !cause.new_tensor) return FormatCount(cause.tensor().size, "byte");
  std::string text = PairDetail(cause.change, *cause.old_tensor, *cause.new_tensor, name);
  if (cause.old_tensor->id != cause.new_tensor->id) {
    text += ", formerly " + name(cause.old_tensor->id);
  }
  return text;
}

std::vector<std::string> GraphChanges(const PlanDiff& diff, NameStyle name) {
  const KernelChanges& kernels = diff.kernels;
  const TensorCounts& tensors = diff.tensors;
  std::vector<std::string> sentences;
  AddTally("Kernels",
           {{kernels.added_count, "added" + KernelNames(kernels.added, kernels.added_count, name)},
            {kernels.removed_count,
             "removed" + KernelNames(kernels.removed, kernels.removed_count, name)},
            {kernels.reordered_count, "reordered"},
            {kernels.renamed_count, "renamed"}},
           sentences);
  AddTally("Tensors",
           {{tensors.added, "added"},
            {tensors.removed, "removed"},
            {tensors.resized, "resized"},
            {tensors.longer_lived, "longer-lived"},
            {tensors.shorter_lived, "shorter-lived"},
            {tensors.moved, "moved"},
            {tensors.renamed, "renamed"}},
           sentences);
  if (diff.order) AddMoves(*diff.order, name, sentences);
  return sentences;
}

std::vector<const ArenaDiff*> ChangedArenas(const PlanDiff& diff) {
  std::vector<const ArenaDiff*> arenas;
  for (const ArenaDiff& arena : diff.arenas) {
    if (arena.Differs()) arenas.push_back(&arena);
  }
  std::stable_sort(arenas.begin(), arenas.end(), [](const ArenaDiff* a, const ArenaDiff* b) {
    return std::pair(a->delta_bytes > 0, std::abs(a->delta_bytes)) >
           std::pair(b->delta_bytes > 0, std::abs(b->delta_bytes));
  });
  return arenas;
}

}  // namespace memreuse::diff
