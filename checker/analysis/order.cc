#include "checker/analysis/order.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <unordered_map>
#include <unordered_set>

#include "checker/support/radix_sort.h"

namespace memreuse {
namespace {

constexpr std::uint32_t kNoChain = UINT32_MAX;
constexpr std::size_t kSourcesPerPass = 512;
constexpr std::size_t kLeastAllowanceBytes = std::size_t{32} << 20;
constexpr std::size_t kAllowanceBytesPerKernel = 2048;

std::vector<KernelId> ListedBlockStarts(const Graph& graph, const ControlFlow& flow) {
  std::vector<KernelId> starts(graph.kernels.size());
  for (KernelId kernel = 0; kernel < starts.size(); ++kernel)
    starts[kernel] = flow.BlockStart(kernel);
  return starts;
}

}  // namespace

bool IsOneQueue(const Graph& graph) {
  return graph.ordered_by.streams && std::ranges::all_of(graph.kernels, [&](const Kernel& kernel) {
           return kernel.stream == graph.kernels.front().stream;
         });
}

Order::Order(const Graph& graph, const ControlFlow& flow, std::span<const Edge> edges,
             std::size_t clock_allowance_bytes)
    : Order(graph, {}, ListedBlockStarts(graph, flow), edges, clock_allowance_bytes) {}

Order::Order(const Graph& graph, std::span<const KernelId> kernels,
             std::vector<KernelId> block_starts, std::span<const Edge> edges,
             std::size_t clock_allowance_bytes)
    : block_starts_(std::move(block_starts)), chain_of_(block_starts_.size(), 0) {
  const bool by_stream = graph.ordered_by.streams;
  if (by_stream) ChainByStream(graph, kernels);
  ListPredecessors(by_stream, edges);
  for (KernelId kernel = 0; kernel < chain_of_.size() && sequential_; ++kernel) {
    const std::span<const KernelId> before = predecessors_[kernel];
    sequential_ =
        BlockStart(kernel) == kernel || std::ranges::find(before, kernel - 1) != before.end();
  }
  if (sequential_) {
    std::ranges::fill(chain_of_, 0);
    chain_count_ = 1;
    return;
  }
  const std::size_t allowance_bytes = std::min(
      clock_allowance_bytes, kLeastAllowanceBytes + kAllowanceBytesPerKernel * chain_of_.size());
  // How many chains a parallel executor needs shows only on the way, so try ever more.
  for (std::size_t width = 8; !by_stream && width <= Clocks::kWidestRow &&
                              width * chain_of_.size() * sizeof(KernelId) <= allowance_bytes;
       width *= 4) {
    chain_count_ = static_cast<std::uint32_t>(width);
    if (BuildClocks(/*choose_chains=*/true, allowance_bytes)) return;
  }
  if (!by_stream) ChainByPath();
  wide_ = !BuildClocks(/*choose_chains=*/false, allowance_bytes);
  if (wide_) clocks_ = {};
}

void Order::ChainByStream(const Graph& graph, std::span<const KernelId> kernels) {
  std::unordered_map<StreamId, std::uint32_t> chains;
  for (KernelId kernel = 0; kernel < chain_of_.size(); ++kernel) {
    const auto next = static_cast<std::uint32_t>(chains.size());
    const StreamId stream = graph.kernels[kernels.empty() ? kernel : kernels[kernel]].stream;
    chain_of_[kernel] = chains.try_emplace(stream, next).first->second;
  }
  chain_count_ = static_cast<std::uint32_t>(chains.size());
}

void Order::ChainByPath() {
  std::vector<KernelId> tails;
  for (KernelId kernel = 0; kernel < chain_of_.size(); ++kernel) {
    auto chain = static_cast<std::uint32_t>(tails.size());
    for (const KernelId before : predecessors_[kernel]) {
      if (tails[chain_of_[before]] == before) chain = chain_of_[before];
    }
    if (chain == tails.size()) tails.emplace_back();
    tails[chain] = kernel;
    chain_of_[kernel] = chain;
  }
  chain_count_ = static_cast<std::uint32_t>(tails.size());
}

void Order::ListPredecessors(bool by_stream, std::span<const Edge> edges) {
  predecessors_ = FlatLists<KernelId>(chain_of_.size(), [&](auto add) {
    std::vector<KernelId> tail_ends(chain_count_, 0);
    for (KernelId kernel = 0; by_stream && kernel < chain_of_.size(); ++kernel) {
      KernelId& tail_end = tail_ends[chain_of_[kernel]];
      if (tail_end > BlockStart(kernel)) add(kernel, tail_end - 1);
      tail_end = kernel + 1;
    }
    for (const Edge edge : edges) {
      assert(edge.from < edge.to && edge.to < chain_of_.size());
      if (by_stream && chain_of_[edge.from] == chain_of_[edge.to]) continue;
      if (BlockStart(edge.from) == BlockStart(edge.to)) add(edge.to, edge.from);
    }
  });
}

// A clock says nothing of its kernel's own chain, so a kernel shares its predecessor's unless
// an edge from another chain adds to it. With `choose_chains`, each kernel extends a chain whose
// last kernel is known to be done. Returns false if it runs out of chains or of memory.
bool Order::BuildClocks(bool choose_chains, std::size_t allowance_bytes) {
  const std::size_t width = chain_count_;
  clock_of_.assign(chain_of_.size(), Clocks::kZero);
  if (width <= Clocks::kWidestRow) {  // Each kernel then makes at most one row.
    allowance_bytes = std::min(allowance_bytes, (chain_of_.size() + 1) * width * sizeof(KernelId));
  }
  clocks_ = Clocks(width, allowance_bytes);
  std::vector<KernelId> tail_ends(width, 0);
  for (KernelId kernel = 0; kernel < chain_of_.size(); ++kernel) {
    std::uint32_t chain = choose_chains ? kNoChain : chain_of_[kernel];
    Clocks::Id clock = Clocks::kZero;
    for (const KernelId before : predecessors_[kernel]) {
      if (chain == kNoChain && tail_ends[chain_of_[before]] == before + 1)
        chain = chain_of_[before];
      if (chain == chain_of_[before] && tail_ends[chain] == before + 1) clock = clock_of_[before];
    }
    clocks_.Begin();
    for (const KernelId before : predecessors_[kernel]) {
      if (chain_of_[before] == chain || clocks_.Get(clock, chain_of_[before]) > before) continue;
      clock = clocks_.Raise(clocks_.Join(clock, clock_of_[before]), chain_of_[before], before + 1);
      if (clocks_.Exhausted()) return false;
    }
    for (std::uint32_t i = 0; chain == kNoChain && i < width; ++i) {
      if (tail_ends[i] <= std::max(BlockStart(kernel), clocks_.Get(clock, i))) chain = i;
    }
    if (chain == kNoChain) return false;
    chain_of_[kernel] = chain;
    tail_ends[chain] = kernel + 1;
    clock_of_[kernel] = clock;
  }
  return !clocks_.Exhausted();
}

bool Order::PlainlyBefore(KernelId a, KernelId b) const {
  return chain_of_[a] == chain_of_[b] || BlockStart(a) != BlockStart(b);
}

bool Order::Before(KernelId a, KernelId b, std::uint64_t* work) const {
  if (a >= b) return false;
  if (PlainlyBefore(a, b)) return true;
  if (wide_) return Search(a, b, work);
  return clocks_.Get(clock_of_[b], chain_of_[a]) > a;
}

bool Order::SurelyBefore(KernelId a, KernelId b) const {
  if (!wide_ || a >= b || PlainlyBefore(a, b)) return Before(a, b);
  constexpr std::size_t kMaxPredecessors = 8;
  const std::span<const KernelId> direct = predecessors_[b];
  return std::ranges::any_of(
      direct.first(std::min(direct.size(), kMaxPredecessors)),
      [&](KernelId before) { return a <= before && chain_of_[a] == chain_of_[before]; });
}

// Walks back from `b` until it meets `a`'s chain at or after `a`.
bool Order::Search(KernelId a, KernelId b, std::uint64_t* work) const {
  if (work != nullptr) ++*work;
  // A set, since most searches end after a few of very many kernels.
  std::unordered_set<KernelId> visited;
  std::vector<KernelId> pending = {b};
  while (!pending.empty()) {
    const KernelId kernel = pending.back();
    pending.pop_back();
    for (const KernelId before : predecessors_[kernel]) {
      if (work != nullptr) ++*work;
      if (before < a) continue;
      if (chain_of_[before] == chain_of_[a]) return true;
      if (visited.insert(before).second) pending.push_back(before);
    }
  }
  return false;
}

std::vector<bool> Order::AreOrdered(std::span<const Edge> questions) const {
  std::vector<bool> answers(questions.size());
  std::vector<std::uint32_t> hard;
  for (std::uint32_t i = 0; i < questions.size(); ++i) {
    const auto [from, to] = questions[i];
    if (wide_ && from < to && !PlainlyBefore(from, to)) {
      hard.push_back(i);
    } else {
      answers[i] = Before(from, to);
    }
  }
  RadixSort(hard, [&](std::uint32_t i) { return questions[i].from; });
  for (std::size_t begin = 0, end = 0; begin < hard.size(); begin = end) {
    for (std::size_t sources = 0; end < hard.size(); ++end) {
      const bool fresh = end == begin || questions[hard[end]].from != questions[hard[end - 1]].from;
      if (fresh && ++sources > kSourcesPerPass) break;
    }
    AnswerByPass(questions, std::span(hard).subspan(begin, end - begin), answers);
  }
  return answers;
}

// `chosen` is sorted by source. Each kernel in reach gets one bit for each source that precedes it.
void Order::AnswerByPass(std::span<const Edge> questions, std::span<const std::uint32_t> chosen,
                         std::vector<bool>& answers) const {
  using Bits = std::array<std::uint64_t, kSourcesPerPass / 64>;
  const KernelId first = questions[chosen.front()].from;
  KernelId last = first;
  for (const std::uint32_t i : chosen) last = std::max(last, questions[i].to);
  std::vector<Bits> reached(last - first + 1);
  const auto for_each_question = [&](auto visit) {
    std::size_t bit = 0;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      if (i > 0 && questions[chosen[i]].from != questions[chosen[i - 1]].from) ++bit;
      visit(chosen[i], bit / 64, std::uint64_t{1} << bit % 64);
    }
  };
  for_each_question([&](std::uint32_t i, std::size_t word, std::uint64_t mask) {
    reached[questions[i].from - first][word] |= mask;
  });
  for (KernelId kernel = first + 1; kernel <= last; ++kernel) {
    Bits bits = reached[kernel - first];
    for (const KernelId before : predecessors_[kernel]) {
      if (before < first) continue;
      const Bits& theirs = reached[before - first];
      for (std::size_t word = 0; word < bits.size(); ++word) bits[word] |= theirs[word];
    }
    reached[kernel - first] = bits;
  }
  for_each_question([&](std::uint32_t i, std::size_t word, std::uint64_t mask) {
    answers[i] = (reached[questions[i].to - first][word] & mask) != 0;
  });
}

}  // namespace memreuse
