#include "checker/formats/csv/csv_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ostream>
#include <set>

#include "checker/analysis/analysis.h"
#include "checker/analysis/in_place.h"
#include "checker/analysis/layout.h"
#include "checker/formats/csv/cells.h"
#include "checker/formats/csv/gaps.h"
#include "checker/formats/text/scanner.h"
#include "checker/support/input_error.h"
#include "checker/support/table.h"
#include "checker/support/text.h"

namespace memreuse {
namespace csv {
namespace {

InputError CannotHold(const std::string& what) {
  return {"", fmt::format("a lifetime CSV cannot hold {}; write a JSON document instead", what)};
}

void RefuseConstraints(const Analysis& analysis, const Plan& plan) {
  for (const Tensor& tensor : analysis.graph().tensors) {
    const std::string_view key = tensor.zeroed              ? "zeroed"
                                 : tensor.over_read > 0     ? "over_read"
                                 : tensor.IsStrided()       ? "stride"
                                 : tensor.shifted_overwrite ? "lead"
                                                            : "";
    if (!key.empty()) throw CannotHold(fmt::format("the \"{}\" of {}", key, Quote(tensor.id)));
  }
  if (!plan.fused.empty()) throw CannotHold("fused kernels");
  const Graph& graph = analysis.graph();
  const auto ties = [](const std::vector<TensorId>& group) { return group.size() > 1; };
  if (!analysis.sequential()) throw CannotHold("kernels that may run at the same time");
  if (plan.arenas.size() > 1) throw CannotHold("more than one arena");
  if (std::ranges::any_of(graph.contiguous, ties)) throw CannotHold("contiguous tensors");
  if (std::ranges::any_of(graph.same_address, ties)) throw CannotHold("a same_address group");
  for (const Region& region : graph.regions) {
    if (!region.carries.empty()) throw CannotHold("a loop's carried values");
  }
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.unchecked) throw CannotHold("the unchecked tensor " + Quote(tensor.id));
    if (tensor.container) throw CannotHold("the container " + Quote(tensor.id));
    if (tensor.choice) throw CannotHold("the chosen tensor " + Quote(tensor.id));
  }
  for (const UndefinedRead& read : analysis.liveness().undefined_reads) {
    throw CannotHold(Quote(graph.tensors[read.tensor].id) + ", which is read before it is written");
  }
}

// Bytes of a storage, from its start, that are needed for some steps.
struct Hold {
  StepRange steps;
  ByteRange bytes;
};

struct BufferRow {
  TensorId storage = 0;
  StepRange life;
  std::vector<Gap> gaps;
};

// Takes `covered` out of the holds that end with `step`.
void HandOver(std::vector<Hold>& holds, Step step, ByteRange covered) {
  for (std::size_t i = 0, count = holds.size(); i < count; ++i) {
    const Hold hold = holds[i];
    if (hold.steps.end != step + 1 || Intersect(hold.bytes, covered).empty()) continue;
    holds[i].steps.end = step;
    for (const ByteRange kept :
         {ByteRange{hold.bytes.begin, covered.begin}, ByteRange{covered.end, hold.bytes.end}}) {
      if (!kept.empty()) holds.push_back({{step, step + 1}, kept});
    }
  }
}

// For each stretch between two changes, the smallest window around all that is held.
std::vector<Gap> Timeline(const std::vector<Hold>& holds) {
  std::map<Step, std::vector<const Hold*>> changes;
  for (const Hold& hold : holds) {
    if (hold.steps.first >= hold.steps.end) continue;
    changes[hold.steps.first].push_back(&hold);
    changes[hold.steps.end].push_back(&hold);
  }
  std::multiset<Bytes> edges;
  std::vector<Gap> timeline;
  for (const auto& [step, changed] : changes) {
    for (const Hold* hold : changed) {
      for (const Bytes edge : {hold->bytes.begin, hold->bytes.end}) {
        if (hold->steps.first == step) {
          edges.insert(edge);
        } else {
          edges.erase(edges.find(edge));
        }
      }
    }
    const ByteRange held = edges.empty() ? ByteRange{} : ByteRange{*edges.begin(), *edges.rbegin()};
    if (!timeline.empty()) timeline.back().steps.end = step;
    if (timeline.empty() || timeline.back().held != held) timeline.push_back({{step, step}, held});
  }
  if (!timeline.empty()) timeline.pop_back();
  return timeline;
}

// The hint that the reader kept, or -1.
std::int64_t HintOf(const Tensor& tensor) {
  if (!tensor.attrs) return -1;
  Scanner attrs(*tensor.attrs, 0);
  if (!attrs.Skip("{\"hint\":")) return -1;
  attrs.SkipSpaces();
  try {
    return ParseWholeNumber(attrs.TakeUntil(",}"), ',');
  } catch (const InputError&) {
    return -1;
  }
}

class TableWriter {
 public:
  explicit TableWriter(const Document& document)
      : graph_(document.graph),
        plan_(document.plan),
        analysis_(document),
        layout_(analysis_, document.plan),
        holds_(graph_.tensors.size()) {
    RefuseConstraints(analysis_, plan_);
    CollectHolds();
    for (TensorId tensor = 0; tensor < graph_.tensors.size(); ++tensor) {
      if (IsInArena(tensor)) AddRow(tensor);
    }
    if (rows_.empty()) throw CannotHold("a graph with nothing in its arena");
    if (plan_.placements) RefuseUsedHoles();
  }

  void Write(std::ostream& out) const {
    bool alignment = false;
    bool hint = false;
    bool gaps = false;
    for (const BufferRow& row : rows_) {
      alignment |= AlignmentOf(row.storage) > 1;
      hint |= HintOf(graph_.tensors[row.storage]) >= 0;
      gaps |= !row.gaps.empty();
    }
    out << "id,lower,upper,size" << (alignment ? ",alignment" : "") << (hint ? ",hint" : "")
        << (gaps ? ",gaps" : "") << (plan_.placements ? ",offset" : "") << '\n';
    for (const BufferRow& row : rows_) {
      const Tensor& tensor = graph_.tensors[row.storage];
      out << fmt::format("{},{},{},{}", CsvCell(tensor.id), row.life.first, row.life.end,
                         tensor.size);
      if (alignment) out << ',' << AlignmentOf(row.storage);
      if (hint) out << ',' << HintOf(tensor);
      if (gaps) out << ',' << FormatGaps(row.gaps);
      if (plan_.placements) out << ',' << OffsetCell(row.storage);
      out << '\n';
    }
  }

 private:
  bool IsInArena(TensorId id) const {
    const Tensor& tensor = graph_.tensors[id];
    if (!tensor.IsStorage()) return false;
    if (layout_.AddressOf(id)) return true;
    return !tensor.external && (!tensor.InPlaceAtStart() || (tensor.arena && !plan_.placements));
  }

  Bytes AlignmentOf(TensorId tensor) const {
    const Bytes own = graph_.tensors[tensor].alignment;
    const Bytes arena = plan_.arenas.front().alignment;
    const Bytes factor = own / std::gcd(own, arena);
    if (factor > kMaxNumber / arena) throw CannotHold("an alignment beyond 2^53 - 1");
    return factor * arena;
  }

  std::string OffsetCell(TensorId tensor) const {
    if (const auto address = layout_.AddressOf(tensor)) return std::to_string(address->offset);
    return graph_.tensors[tensor].size == 0 ? "0" : "";
  }

  void CollectHolds() {
    const std::vector<LiveRange>& live_ranges = analysis_.liveness().live_ranges;
    // Other readers take no negative gap, and a graph's inputs are there before step 0.
    const bool starts_early = std::ranges::any_of(live_ranges, [this](const LiveRange& live_range) {
      return !live_range.declared && live_range.steps.first < 0 && IsInArena(live_range.storage);
    });
    const Step shift = starts_early && !graph_.kernels.empty() ? 1 : 0;
    for (const LiveRange& live_range : live_ranges) {
      holds_[live_range.storage].push_back(
          {{live_range.steps.first + shift, live_range.steps.end + shift}, live_range.bytes});
    }
    if (!plan_.placements) return;
    for (const InPlaceOption& option : FindInPlaceOptions(analysis_)) {
      const auto output = layout_.AddressOf(option.output);
      if (option.loose || !output || output != layout_.AddressOf(option.input)) continue;
      if (!option.proven) {
        throw CannotHold("the unverified sharing of " + Quote(graph_.tensors[option.output].id));
      }
      HandOver(holds_[option.storage], option.step + shift, option.covered);
    }
  }

  void AddRow(TensorId storage) {
    const Tensor& tensor = graph_.tensors[storage];
    BufferRow row{.storage = storage, .life = {0, 1}, .gaps = Timeline(holds_[storage])};
    if (!row.gaps.empty()) {
      row.life = {row.gaps.front().steps.first, row.gaps.back().steps.end};
      std::erase_if(row.gaps, [&](const Gap& gap) { return gap.held.size() == tensor.size; });
    } else if (tensor.size > 0) {
      row.gaps.push_back({.steps = row.life});
    } else if (tensor.live && !tensor.live->empty()) {
      row.life = tensor.live->front();
    }
    rows_.push_back(std::move(row));
  }

  // A row has one window at a time, so it also claims the bytes between two live views. That is
  // harmless unless the plan has put something there.
  void RefuseUsedHoles() const {
    std::multimap<Step, std::pair<TensorId, ByteRange>> by_start;
    for (const BufferRow& row : rows_) {
      for (const Hold& hold : holds_[row.storage]) {
        by_start.emplace(hold.steps.first, std::pair(row.storage, Placed(row.storage, hold.bytes)));
      }
    }
    for (const BufferRow& row : rows_) {
      if (holds_[row.storage].size() < 2) continue;
      for (const Gap& stretch : Timeline(holds_[row.storage])) {
        const auto end = by_start.lower_bound(stretch.steps.end);
        for (auto it = by_start.lower_bound(stretch.steps.first); it != end; ++it) {
          const auto& [other, bytes] = it->second;
          if (other == row.storage || Intersect(bytes, Placed(row.storage, stretch.held)).empty() ||
              IsHeld(row.storage, it->first, bytes)) {
            continue;
          }
          throw CannotHold(fmt::format("{}, which lies between two live views of {}",
                                       Quote(graph_.tensors[other].id),
                                       Quote(graph_.tensors[row.storage].id)));
        }
      }
    }
  }

  ByteRange Placed(TensorId storage, ByteRange bytes) const {
    const std::optional<Address> address = layout_.AddressOf(storage);
    if (!address) return {};
    return {address->offset + bytes.begin, address->offset + bytes.end};
  }

  bool IsHeld(TensorId storage, Step step, ByteRange placed) const {
    return std::ranges::any_of(holds_[storage], [&](const Hold& hold) {
      return hold.steps.first <= step && step < hold.steps.end &&
             !Intersect(Placed(storage, hold.bytes), placed).empty();
    });
  }

  const Graph& graph_;
  const Plan& plan_;
  Analysis analysis_;
  Layout layout_;
  std::vector<std::vector<Hold>> holds_;  // By storage.
  std::vector<BufferRow> rows_;
};

}  // namespace
}  // namespace csv

void WriteLifetimeCsv(const Document& document, std::ostream& out) {
  csv::TableWriter(document).Write(out);
}

}  // namespace memreuse
