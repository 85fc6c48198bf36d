#include "server/history/run.h"

#include <algorithm>

namespace memreuse::history {

const ArenaSize* Run::FindArena(std::string_view arena_id) const {
  const auto found = std::lower_bound(
      arenas.begin(), arenas.end(), arena_id,
      [](const ArenaSize& entry, std::string_view wanted) { return entry.id < wanted; });
  return found != arenas.end() && found->id == arena_id ? &*found : nullptr;
}

ArenaPairs::ArenaPairs(const Run& run, const Run& other)
    : run_(run), other_(other), partners_(PairArenas(KeysOf(other.arenas), KeysOf(run.arenas))) {}

const ArenaSize* ArenaPairs::PartnerOf(const ArenaSize& arena) const {
  const std::optional<std::size_t> partner = partners_[&arena - run_.arenas.data()];
  return partner ? &other_.arenas[*partner] : nullptr;
}

Bytes ArenaPairs::PartnerSize(const ArenaSize& arena) const {
  const ArenaSize* partner = PartnerOf(arena);
  return partner != nullptr ? partner->size : 0;
}

Bytes Limits::Tolerance(Bytes size) const {
  // The nudge keeps 2.3% of 1,000 bytes from coming out as 22.
  const double share = static_cast<double>(size) * tolerance_percent.value_or(0) / 100 + 1e-6;
  return std::max(tolerance_bytes.value_or(0),
                  static_cast<Bytes>(std::min(share, static_cast<double>(kMaxNumber))));
}

std::optional<Bytes> Limits::BudgetOf(ArenaKey arena) const {
  auto found = arena.name.empty() ? budgets.end() : budgets.find(arena.name);
  if (found == budgets.end()) found = budgets.find(arena.id);
  if (found == budgets.end()) found = budgets.find(kEveryArena);
  return found == budgets.end() ? std::nullopt : std::optional(found->second);
}

Limits Settings::LimitsOf(const std::string& series_name) const {
  const auto own = series.find(series_name);
  if (own == series.end()) return limits;
  Limits merged = own->second;
  if (!merged.tolerance_bytes) merged.tolerance_bytes = limits.tolerance_bytes;
  if (!merged.tolerance_percent) merged.tolerance_percent = limits.tolerance_percent;
  if (!merged.pinned_commit) merged.pinned_commit = limits.pinned_commit;
  merged.budgets.insert(limits.budgets.begin(), limits.budgets.end());
  return merged;
}

}  // namespace memreuse::history
