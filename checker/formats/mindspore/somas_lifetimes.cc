#include "checker/formats/mindspore/somas_lifetimes.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <map>
#include <set>

#include "checker/formats/mindspore/somas_info.h"
#include "checker/formats/text/attribute.h"
#include "checker/support/text.h"

namespace memreuse::mindspore {
namespace {

struct LifetimeTable {
  std::vector<SomasTensor> rows;
  std::optional<Bytes> total_size;
  bool several_streams = false;
  bool unmarked_refs = false;  // Some rows are refs of others, and nothing says which.
};

// Ids count from 0 in the order of production, so a hole is a lost row.
void SortAndCheckRows(std::vector<SomasTensor>& rows) {
  std::ranges::sort(rows, {}, &SomasTensor::label);
  if (rows.empty()) throw InputError("", "the file lists no tensors; is it cut off?");
  if (rows.size() > kMaxTensors) {
    throw InputError("", "there are over " + FormatCount(kMaxTensors, "tensor"));
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Label expected{.number = i};
    if (rows[i].label != expected) {
      throw InputError("", rows[i].label < expected
                               ? rows[i].label.Id() + " is listed twice"
                               : expected.Id() + " is missing; is the file cut off?");
    }
    if (rows[i].life.end <= rows[i].life.first || rows[i].life.end >= Step{kMaxNumber}) {
      throw InputError("", expected.Id() + " has a life that runs backwards or is too long");
    }
  }
}

// A ref is made at its origin's offset while the origin lives, and keeps those bytes alive.
class RefFinder {
 public:
  explicit RefFinder(const LifetimeTable& table) : table_(table) {}

  // Call it for each row in turn.
  std::optional<TensorId> OriginOf(TensorId id) {
    const SomasTensor& row = table_.rows[id];
    const auto found = latest_at_.find(row.offset);
    if (found != latest_at_.end() && row.life.first < found->second.end &&
        CanFollow(row, table_.rows[found->second.origin])) {
      found->second.end = std::max(found->second.end, row.life.end);
      return found->second.origin;
    }
    if (row.aligned_size > 0) latest_at_[row.offset] = {id, row.life.end};
    return std::nullopt;
  }

 private:
  struct Occupant {
    TensorId origin = 0;
    Step end = 0;
  };

  bool CanFollow(const SomasTensor& row, const SomasTensor& origin) const {
    if (table_.unmarked_refs) return row.aligned_size == origin.aligned_size;
    return row.type.starts_with("RefNode") && origin.type == "RefNodeInput";
  }

  const LifetimeTable& table_;
  std::map<Bytes, Occupant> latest_at_;
};

Document TranslateLifetimes(LifetimeTable table) {
  SortAndCheckRows(table.rows);
  const Step end = std::ranges::max(table.rows, {}, [](const SomasTensor& row) {
                     return row.life.end;
                   }).life.end;
  Document document;
  Graph& graph = document.graph;
  document.plan.arenas.front().size = table.total_size;
  std::vector<Placement>& placements = document.plan.placements.emplace();
  RefFinder refs(table);
  for (TensorId id = 0; id < table.rows.size(); ++id) {
    const SomasTensor& row = table.rows[id];
    Tensor tensor{.id = row.label.Id(), .size = row.size};
    tensor.live = std::vector<StepRange>{
        {row.lifelong.from_start ? 0 : row.life.first, row.lifelong.to_end ? end : row.life.end}};
    tensor.attrs = TextAttribute("source", row.source);
    if (const std::optional<TensorId> origin = refs.OriginOf(id)) {
      tensor.alias = Alias{.of = *origin};
      Bytes& origin_size = graph.tensors[*origin].size;
      origin_size = std::max(origin_size, std::min(row.size, table.rows[*origin].aligned_size));
      if (table.unmarked_refs) {
        graph.unverified.push_back({.reason = "the two share an offset while both are live, and "
                                              "the cache does not say whether they are a union",
                                    .tensors = {id, *origin}});
      }
    } else if (row.aligned_size == 0) {
      tensor.external = true;
    } else {
      placements.push_back({.tensor = id, .offset = row.offset, .size = row.aligned_size});
    }
    graph.tensors.push_back(std::move(tensor));
  }
  if (table.several_streams) {
    graph.unverified.push_back(
        {.reason = "the graph has several streams and this file shows no order among them; check "
                   "somas_allocate_info or somas_tensor_offset for races"});
  }
  return document;
}

SomasTensor ScanMemInfoRow(Scanner line, std::set<StreamId>& streams) {
  SomasTensor row{.place = line};
  ScanField(line, "#");
  row.offset = ScanField(line);
  const Bytes end = ScanField(line);
  row.label = ScanLabel(line);
  row.size = ScanField(line);
  row.aligned_size = ScanField(line);
  if (end != row.offset + row.aligned_size) {
    throw line.Error("end_offset is not start_offset plus align_size");
  }
  ScanWord(line);
  ScanWord(line);
  row.type = ScanWord(line);
  row.source = ScanWord(line);
  streams.insert(ScanField(line, "stm"));
  row.life = {static_cast<Step>(ScanField(line)), static_cast<Step>(ScanField(line)) + 1};
  line.ExpectEnd();
  if (row.type == "GetNextOutput" || row.type == "SummaryInput") row.lifelong = {true, true};
  return row;
}

std::uint64_t CacheNumber(simdjson::dom::element object, const std::string& place,
                          std::string_view key) {
  std::uint64_t number = 0;
  if (object[key].get(number) != simdjson::SUCCESS || number > kMaxNumber) {
    throw InputError(fmt::format("{}/{}", place, key), "expected a whole number up to 2^53 - 1");
  }
  return number;
}

SomasTensor ReadCacheRow(simdjson::dom::element entry, const std::string& place) {
  const auto number = [&](std::string_view key) { return CacheNumber(entry, place, key); };
  const std::optional<Lifelong> lifelong = LifelongNamed(std::to_string(number("lifelong_value")));
  if (!lifelong) throw InputError(place + "/lifelong_value", "expected 0, 1, 2 or 3");
  return {
      .place = Scanner("", 1),
      .label = {.number = number("tensor_id")},
      .aligned_size = number("size"),
      .size = number("ori_size"),
      .offset = number("offset"),
      .lifelong = *lifelong,
      .life = {static_cast<Step>(number("life_start")), static_cast<Step>(number("life_end")) + 1}};
}

}  // namespace

bool IsSomasMemInfo(std::string_view text) { return Lines(text).text().starts_with("mem_id:"); }

bool IsSomasCache(std::string_view text) {
  constexpr std::size_t kOpeningBytes = 512;
  const std::string_view opening = text.substr(0, kOpeningBytes);
  const auto has = [opening](std::string_view key) { return opening.find(key) != opening.npos; };
  return Lines(opening).text().starts_with('{') && has("\"hash_id\"") && has("\"graph_id\"") &&
         !has("\"graph\"") && !has("\"attrs\"");
}

Document ReadSomasMemInfo(std::string_view text) {
  Lines lines(text);
  LifetimeTable table;
  std::set<StreamId> streams;
  for (lines.Advance(); !lines.done();) table.rows.push_back(ScanMemInfoRow(lines.Next(), streams));
  table.several_streams = streams.size() > 1;
  return TranslateLifetimes(std::move(table));
}

Document ReadSomasCache(const Source& source) {
  static_assert(Source::kPadding >= simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  const std::string_view text = source.bytes();
  if (const auto error = parser.parse(text.data(), text.size(), false).get(root)) {
    throw InputError("", fmt::format("the SOMAS cache is cut off or is not JSON: {}",
                                     simdjson::error_message(error)));
  }
  simdjson::dom::array entries;
  if (root["tensors"].get(entries) != simdjson::SUCCESS) {
    throw InputError("/tensors", "expected a list");
  }
  LifetimeTable table;
  for (const simdjson::dom::element entry : entries) {
    table.rows.push_back(ReadCacheRow(entry, fmt::format("/tensors/{}", table.rows.size())));
  }
  if (CacheNumber(root, "", "tensor_size") != table.rows.size()) {
    throw InputError("/tensor_size", "it is not the number of tensors listed");
  }
  const bool first_generation = root["mem_offset"].error() == simdjson::SUCCESS;
  table.total_size = CacheNumber(root, "", first_generation ? "mem_offset" : "reused_memory_size");
  table.several_streams = CacheNumber(root, "", "stream_size") > 1;
  table.unmarked_refs = CacheNumber(root, "", "ref_node_size") > 0;
  const bool guards = CacheNumber(root, "", "contiguous_size") > 0;
  const bool hides_refs = first_generation && table.unmarked_refs;
  Document document = TranslateLifetimes(std::move(table));
  // The first member of a contiguous list shows a size that runs past its end by the guard.
  for (Placement& placement : *document.plan.placements) {
    if (guards) placement.size.reset();
  }
  if (hides_refs) {
    document.graph.unverified.push_back(
        {.reason = "the cache does not say which tensors are refs, whose readers keep their origin "
                   "alive; check somas_allocate_info"});
  }
  return document;
}

}  // namespace memreuse::mindspore
