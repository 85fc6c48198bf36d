#include "checker/analysis/hints.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

constexpr std::array<std::string_view, 6> kCommunicationOps = {
    "AllReduce", "AllGather", "Broadcast", "ReduceScatter", "Send", "Receive"};

class HintReader {
 public:
  HintReader(const std::string& attrs, std::string owner)
      : attrs_(nlohmann::json::parse(attrs, nullptr, false)), owner_(std::move(owner)) {}

  const nlohmann::json* Find(const char* key) const {
    const auto entry = attrs_.find(key);
    return entry == attrs_.end() ? nullptr : &*entry;
  }

  bool Flag(const char* key) const {
    const nlohmann::json* value = Find(key);
    return value != nullptr && *value == true;
  }

  std::optional<std::uint64_t> Number(const char* key) const {
    const nlohmann::json* value = Find(key);
    if (value == nullptr) return std::nullopt;
    if (!IsNumber(*value)) Refuse(key, "a whole number from 0 to 2^53 - 1");
    return value->get<std::uint64_t>();
  }

  static bool IsNumber(const nlohmann::json& value) {
    return value.is_number_unsigned() && value.get<std::uint64_t>() <= kMaxNumber;
  }

  [[noreturn]] void Refuse(const char* key, const char* shape) const {
    throw InputError(owner_, std::string("attrs.") + key + " must be " + shape);
  }

 private:
  nlohmann::json attrs_;
  std::string owner_;
};

}  // namespace

KernelHints HintsOf(const Kernel& kernel) {
  const bool collective = std::ranges::count(kCommunicationOps, kernel.op) > 0;
  if (!kernel.attrs) return {.communication = collective};
  const HintReader reader(*kernel.attrs, "kernel " + Quote(kernel.id));
  KernelHints hints{.communication = collective || reader.Flag("communication"),
                    .no_reuse = reader.Flag("no_reuse"),
                    .hold = reader.Flag("hold"),
                    .atomic = reader.Flag("atomic"),
                    .atomic_clean = reader.Flag("atomic_clean"),
                    .packed_inputs = reader.Flag("packed_inputs"),
                    .thread_scope = reader.Number("thread_scope")};
  if (const nlohmann::json* pool = reader.Find("buffer_pool")) {
    const auto has = [&](const char* key) {
      return pool->contains(key) && HintReader::IsNumber(pool->at(key));
    };
    if (!has("id") || !has("size") || pool->size() != 2) {
      reader.Refuse("buffer_pool", R"({"id": NUMBER, "size": BYTES})");
    }
    hints.buffer_pool = {pool->at("id").get<std::uint64_t>(), pool->at("size").get<Bytes>()};
  }
  return hints;
}

TensorHints HintsOf(const Tensor& tensor) {
  if (!tensor.attrs) return {};
  const HintReader reader(*tensor.attrs, "tensor " + Quote(tensor.id));
  return {.summary = reader.Flag("summary"),
          .no_reuse = reader.Flag("no_reuse"),
          .pinned = reader.Flag("pinned"),
          .atomic = reader.Flag("atomic"),
          .raw_size = reader.Number("raw_size")};
}

std::vector<std::vector<StreamId>> StreamGroupsOf(const Graph& graph) {
  if (!graph.attrs) return {};
  const HintReader reader(*graph.attrs, "graph");
  const nlohmann::json* groups = reader.Find("stream_groups");
  if (groups == nullptr) return {};
  const auto is_list = [](const nlohmann::json& group) {
    return group.is_array() && std::all_of(group.begin(), group.end(), HintReader::IsNumber);
  };
  if (!groups->is_array() || !std::all_of(groups->begin(), groups->end(), is_list)) {
    reader.Refuse("stream_groups", "a list of lists of streams, such as [[0, 1], [2]]");
  }
  return groups->get<std::vector<std::vector<StreamId>>>();
}

}  // namespace memreuse
