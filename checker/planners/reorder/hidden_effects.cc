#include "checker/planners/reorder/hidden_effects.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <unordered_map>

#include "checker/analysis/hints.h"

namespace memreuse::reorder {
namespace {

// Anywhere in the name, once all but its letters and digits are dropped.
constexpr std::string_view kEffectStems[] = {
    "custom",     "callback",    "delegate",  "pyfunc",      "random",        "dropout",
    "bernoulli",  "multinomial", "poisson",   "stateful",    "variable",      "varhandle",
    "hashtable",  "resource",    "allreduce", "allgather",   "reducescatter", "alltoall",
    "collective", "nccl",        "hccl",      "hcom",        "c10d",          "infeed",
    "outfeed",    "barrier",     "enqueue",   "tensorarray", "getnext",       "lstm",
    "svdf",       "droppath",    "stochastic"};
// Only as whole words, since "operand" and "normalize" hold two of them.
constexpr std::string_view kEffectWords[] = {
    "rand",    "randn",       "randint", "randperm", "rng",  "seed",  "normal",
    "uniform", "exponential", "rrelu",   "assign",   "rnn",  "gru",   "send",
    "recv",    "receive",     "isend",   "irecv",    "psum", "pmean", "ppermute",
    "print",   "assert",      "call",    "wait",     "save", "queue"};

std::vector<std::string> WordsOfName(std::string_view name) {
  std::vector<std::string> words(1);
  const auto at = [&](std::size_t i) {
    return i < name.size() ? static_cast<unsigned char>(name[i]) : 0;
  };
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool hump = i > 0 && std::isupper(at(i)) != 0 &&
                      (std::isupper(at(i - 1)) == 0 || std::islower(at(i + 1)) != 0);
    if (hump || std::isalnum(at(i)) == 0) words.emplace_back();
    if (std::isalnum(at(i)) != 0) words.back() += static_cast<char>(std::tolower(at(i)));
  }
  return words;
}

bool HasHintedEffects(const Kernel& kernel) {
  const KernelHints hints = HintsOf(kernel);
  return hints.communication || hints.atomic || hints.atomic_clean;
}

}  // namespace

bool NameSuggestsEffects(std::string_view op) {
  std::string joined;
  for (const std::string& word : WordsOfName(op)) {
    if (std::ranges::count(kEffectWords, std::string_view(word)) > 0) return true;
    joined += word;
  }
  // Alone it is the collective; in a longer name it only changes a shape.
  return joined == "broadcast" || std::ranges::any_of(kEffectStems, [&](std::string_view stem) {
           return joined.find(stem) != std::string::npos;
         });
}

std::vector<bool> FindHiddenEffects(const Graph& graph) {
  std::unordered_map<std::string_view, bool> by_op;
  const auto is_container = [&](TensorId id) { return graph.tensors[id].container; };
  std::vector<bool> hidden;
  for (const Kernel& kernel : graph.kernels) {
    const auto [named, fresh] = by_op.try_emplace(kernel.op);
    if (fresh) named->second = NameSuggestsEffects(kernel.op);
    hidden.push_back(named->second || kernel.opaque || kernel.outputs.empty() ||
                     HasHintedEffects(kernel) ||
                     std::ranges::any_of(kernel.workspaces, is_container));
  }
  for (const UnverifiedNote& note : graph.unverified) {
    for (const KernelId kernel : note.kernels) hidden[kernel] = true;
  }
  return hidden;
}

}  // namespace memreuse::reorder
