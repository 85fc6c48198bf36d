// Which uploads repeat an earlier run, and what they change in it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/store/records.h"

namespace memreuse::store {

// A run with the upload's bytes, series and branch.
struct EarlierRun {
  RunId id = 0;
  std::string format;
  bool passed = false;
  std::string options;  // JSON
};

enum class Among : std::uint8_t {
  kAtCommit,
  kWithKey,     // The upload's key.
  kJustBefore,  // The last on the branch up to the upload's time, if it has no commit.
};

// Without a commit, a plan that returns to an earlier state is a new run. So only the run just
// before can be repeated, or the one that an earlier attempt with the same key stored.
std::optional<RunId> FindRepeated(const NewRun& upload,
                                  const std::function<std::vector<EarlierRun>(Among)>& find);

// A repeat that gives a base or ancestors replaces those of `run`. False if nothing changed.
bool Restate(history::Run& run, std::optional<history::NodeId> parent, const std::string& base);

}  // namespace memreuse::store
