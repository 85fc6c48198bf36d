#include "checker/analysis/mindspore/ancestors.h"

#include <algorithm>

namespace memreuse::best_fit {

std::vector<KernelId> Ancestors::Of(KernelId kernel) {
  Start(kernel);
  std::vector<KernelId> ancestors;
  while (!frontier_.empty()) ancestors.push_back(ExpandLatest());
  std::ranges::sort(ancestors);
  return ancestors;
}

bool Ancestors::Includes(KernelId kernel, KernelId ancestor) {
  constexpr std::uint64_t kStepsPerKernel = 500;
  if (kernel_ != kernel) {
    Start(kernel);
    steps_left_ += kStepsPerKernel;
  }
  for (; steps_left_ > 0 && !frontier_.empty() && frontier_.top() > ancestor; --steps_left_) {
    ExpandLatest();
  }
  return reached_[ancestor] == walk_;
}

void Ancestors::Start(KernelId kernel) {
  kernel_ = kernel;
  reached_[kernel] = ++walk_;
  frontier_ = {};
  frontier_.push(kernel);
}

KernelId Ancestors::ExpandLatest() {
  const KernelId kernel = frontier_.top();
  frontier_.pop();
  for (const TensorId input : analysis_.graph().kernels[kernel].inputs) {
    for (const KernelId producer : analysis_.Producers(analysis_.MadeWith(input))) {
      if (reached_[producer] != walk_) frontier_.push(producer);
      reached_[producer] = walk_;
    }
  }
  return kernel;
}

}  // namespace memreuse::best_fit
