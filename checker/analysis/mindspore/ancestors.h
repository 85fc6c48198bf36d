// MindSpore's ancestor sets: a kernel, and the ancestors of the producers of its inputs. Streams
// and syncs do not count. Only one kernel's set is held, and only as far back as was asked.
#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <vector>

#include "checker/analysis/analysis.h"

namespace memreuse::best_fit {

class Ancestors {
 public:
  explicit Ancestors(const Analysis& analysis)
      : analysis_(analysis), reached_(analysis.graph().kernels.size()) {}

  // Rising.
  std::vector<KernelId> Of(KernelId kernel);
  // Each kernel asked about allows a fixed number of steps more; without any left, the answer is
  // no.
  bool Includes(KernelId kernel, KernelId ancestor);

 private:
  void Start(KernelId kernel);
  KernelId ExpandLatest();

  const Analysis& analysis_;
  std::optional<KernelId> kernel_;
  std::uint64_t walk_ = 0;
  std::vector<std::uint64_t> reached_;  // The last walk that reached each kernel.
  std::priority_queue<KernelId> frontier_;
  std::uint64_t steps_left_ = std::uint64_t{1} << 24;
};

}  // namespace memreuse::best_fit
