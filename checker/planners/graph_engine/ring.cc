#include "checker/planners/graph_engine/ring.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

namespace memreuse::ge {
namespace {

// The fills at the start of the list that have the first one's consumer.
std::size_t CountForConsumer(std::span<const Fill> fills) {
  std::size_t count = 0;
  while (count < fills.size() && fills[count].consumer == fills.front().consumer) ++count;
  return count;
}

class Ring {
 public:
  Ring(Bytes size, const ControlFlow& flow, RingOrder& order)
      : size_(size), flow_(flow), order_(order), spans_{{{0, size}, std::nullopt}} {}

  void Serve(std::span<Fill> fills) {
    if (WouldOverwriteItself(fills)) Wrap();
    for (Fill& fill : fills) {
      if (&fill == &fills.back()) {
        const std::uint64_t event = TakeEvent(waits_, fill.kernel);
        order_.syncs.push_back({fill.kernel, fill.consumer, event});
        signals_.push_back({fill.consumer, event});
      }
      if (cursor_ + fill.slot > size_) Wrap();
      fill.offset = cursor_;
      cursor_ += fill.slot;
      WaitForConsumers(fill);
      spans_.push_back({{fill.offset, cursor_}, fill.consumer});
      if (previous_ && Together(*previous_, fill.kernel))
        order_.syncs.push_back({*previous_, fill.kernel});
      previous_ = fill.kernel;
    }
  }

 private:
  struct Span {
    ByteRange bytes;
    std::optional<KernelId> consumer;
  };
  // An event whose id may serve again once `waiter` has started.
  struct SpentEvent {
    KernelId waiter = 0;
    std::uint64_t event = 0;
  };

  // The edges of regions order all else.
  bool Together(KernelId a, KernelId b) const { return flow_.BlockStart(a) == flow_.BlockStart(b); }

  bool WouldOverwriteItself(std::span<const Fill> fills) const {
    Bytes end = cursor_;
    bool wrapped = false;
    for (const Fill& fill : fills) {
      if (end + fill.slot > size_) {
        if (&fill == &fills.front()) return false;
        end = 0;
        wrapped = true;
      }
      end += fill.slot;
      if (wrapped && end > cursor_) return true;
    }
    return false;
  }

  void Wrap() {
    cursor_ = 0;
    spans_.back().bytes.end = size_;
    spans_.pop_front();
    while (!spans_.empty() && spans_.front().bytes.begin != 0) spans_.pop_front();
  }

  std::uint64_t TakeEvent(std::deque<SpentEvent>& spent, KernelId signaller) {
    if (spent.empty() || spent.front().waiter == signaller) return order_.next_event++;
    const std::uint64_t event = spent.front().event;
    spent.pop_front();
    return event;
  }

  void WaitForConsumers(const Fill& fill) {
    while (!spans_.empty() && spans_.front().bytes.end < cursor_) spans_.pop_front();
    const std::optional<KernelId> blocker = spans_.empty() ? std::nullopt : spans_.front().consumer;
    if (blocker && Together(*blocker, fill.kernel)) {
      const std::uint64_t event = TakeEvent(signals_, *blocker);
      order_.syncs.push_back({*blocker, fill.kernel, event});
      waits_.push_back({fill.kernel, event});
    }
    // Fills run in turn, so a slot that an earlier fill cut into was waited for already.
    for (auto held = held_.lower_bound(fill.offset); held != held_.end() && held->first < cursor_;
         held = held_.erase(held)) {
      if (held->second != blocker && Together(held->second, fill.kernel)) {
        order_.assumed.push_back({held->second, fill.kernel});
      }
    }
    held_[fill.offset] = fill.consumer;
  }

  Bytes size_;
  const ControlFlow& flow_;
  RingOrder& order_;
  std::deque<Span> spans_;          // Oldest first.
  std::map<Bytes, KernelId> held_;  // The consumer of each slot that is still whole, by offset.
  std::deque<SpentEvent> signals_;
  std::deque<SpentEvent> waits_;
  Bytes cursor_ = 0;
  std::optional<KernelId> previous_;
};

}  // namespace

Bytes LeastPoolSize(std::span<const Fill> fills) {
  Bytes least = 0;
  while (!fills.empty()) {
    const std::size_t count = CountForConsumer(fills);
    Bytes together = 0;
    for (const Fill& fill : fills.first(count)) together += fill.slot;
    least = std::max(least, together);
    fills = fills.subspan(count);
  }
  return least;
}

void AllocateRing(std::span<Fill> fills, Bytes pool_size, const ControlFlow& flow,
                  RingOrder& order) {
  Ring ring(pool_size, flow, order);
  while (!fills.empty()) {
    const std::size_t count = CountForConsumer(fills);
    ring.Serve(fills.first(count));
    fills = fills.subspan(count);
  }
}

}  // namespace memreuse::ge
