// The one model that every format is read into: a kernel graph and, perhaps, a plan for it.
// docs/document.md gives the meaning of each field. Ids are indices into the graph's vectors, a
// kernel's id is also its step, and every range is half-open.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/model/rule.h"
#include "checker/support/bytes.h"

namespace memreuse {

using TensorId = std::uint32_t;
using KernelId = std::uint32_t;
using ArenaId = std::uint32_t;
using StreamId = std::uint64_t;
using Step = std::int64_t;

struct ByteRange {
  Bytes begin = 0;
  Bytes end = 0;

  Bytes size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool operator==(const ByteRange&) const = default;
};

// The bytes in both ranges; empty if there are none.
inline ByteRange Intersect(ByteRange a, ByteRange b) {
  const Bytes begin = a.begin > b.begin ? a.begin : b.begin;
  const Bytes end = a.end < b.end ? a.end : b.end;
  return {begin, end > begin ? end : begin};
}

// `alignment` is positive. Numbers from a valid document cannot overflow here.
inline Bytes RoundUp(Bytes value, Bytes alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

struct StepRange {
  Step first = 0;
  Step end = 0;

  bool operator==(const StepRange&) const = default;
};

// The least range that holds both. An empty one adds nothing.
inline StepRange Hull(StepRange a, StepRange b) {
  if (a.end <= a.first) return b;
  if (b.end <= b.first) return a;
  return {a.first < b.first ? a.first : b.first, a.end > b.end ? a.end : b.end};
}

// An optional value that costs one pointer while it is absent. A million tensors carry these.
template <typename T>
class Rare {
 public:
  Rare() = default;
  Rare(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Rare(const Rare& other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  Rare(Rare&&) noexcept = default;
  Rare& operator=(Rare other) noexcept {
    value_.swap(other.value_);
    return *this;
  }

  explicit operator bool() const { return value_ != nullptr; }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return value_.get(); }
  const T* operator->() const { return value_.get(); }
  // The value, which is made if it was absent.
  T& Ensure() {
    if (!value_) value_ = std::make_unique<T>();
    return *value_;
  }

 private:
  std::unique_ptr<T> value_;
};

// The text of a JSON object, kept as it came. No rule reads it.
using Attrs = Rare<std::string>;

// A place in the user's program. Lines and columns count from 1, and are 0 where unknown.
struct Location {
  std::string file;
  std::uint64_t line = 0;
  std::uint64_t column = 0;
  Attrs attrs;
};

enum class TensorKind : std::uint8_t { kIntermediate, kInput, kConstant, kState };
enum class AliasKind : std::uint8_t { kView, kRef };

struct Alias {
  AliasKind kind = AliasKind::kView;
  TensorId of = 0;
  Bytes offset = 0;
  // Its bytes lie in `rows` equal runs, whose starts are `stride` apart.
  std::uint64_t rows = 1;
  Bytes stride = 0;
  Attrs attrs;
};

struct Shape {
  std::vector<std::uint64_t> dimensions;
  std::string dtype;
};

// One arm's answer to what a chosen tensor stands for: once `kernel` has run, it is `of`.
struct Binding {
  KernelId kernel = 0;
  TensorId of = 0;
  Attrs attrs;
};

// In-place running that the source neither proves nor refutes. It is allowed as `may_overwrite`
// is, and a plan that uses it gets an `unverified` warning with this reason.
struct UnprovenOverwrite {
  TensorId of = 0;
  std::string reason;
  Attrs attrs;
};

// An entry of `may_overwrite` for a kernel that works forwards: its output may cover `of` if it
// starts at least `lead` bytes below it.
struct ShiftedOverwrite {
  TensorId of = 0;
  Bytes lead = 0;
  Attrs attrs;
};

struct Tensor {
  std::string id;
  Bytes size = 0;  // Always set, also where it follows from `shape`.
  Bytes alignment = 1;
  TensorKind kind = TensorKind::kIntermediate;
  bool preserve = false;
  bool external = false;
  bool container = false;  // Covers other tensors on purpose: counts only towards its arena's size.
  bool unchecked = false;  // Counts as live, but is not held against other tensors.
  bool uncounted = false;  // Is held against other tensors, but adds to no size, peak or bound.
  Bytes over_read = 0;     // Readers may load so many bytes past its end, and ignore them.
  std::vector<TensorId> may_overwrite;
  Rare<std::vector<ShiftedOverwrite>> shifted_overwrite;
  // Cleared once, before the first run. Its kernel leaves them alone, and its readers need them.
  Rare<std::vector<ByteRange>> zeroed;
  Rare<Alias> alias;
  Rare<Shape> shape;
  Rare<std::string> arena;
  Rare<std::vector<StepRange>> live;
  // The result of a branch that has no storage of its own. Each binding's kernel lists this tensor
  // as an output, and writes nothing.
  Rare<std::vector<Binding>> choice;
  Rare<std::vector<UnprovenOverwrite>> unproven_overwrite;
  Rare<Location> location;  // Both default to its producer's: see analysis/provenance.h.
  Rare<std::string> scope;
  Attrs attrs;

  bool IsView() const { return alias && alias->kind == AliasKind::kView; }
  bool IsRef() const { return alias && alias->kind == AliasKind::kRef; }
  bool IsStorage() const { return !alias && !choice; }
  bool IsStrided() const { return Span() > size; }
  bool HasGaps() const { return zeroed || IsStrided(); }
  // From its first byte to the end of its last.
  Bytes Span() const {
    return alias && size > 0 ? (alias->rows - 1) * alias->stride + size / alias->rows : size;
  }
  bool InPlaceAtStart() const { return kind != TensorKind::kIntermediate; }
  bool MustSurvive() const {
    return preserve || kind == TensorKind::kConstant || kind == TensorKind::kState;
  }
};

struct Kernel {
  std::string id;
  std::string op;
  StreamId stream = 0;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<TensorId> workspaces;
  // Its inside is unknown: its outputs may cover, at any offset, inputs that die at it. A plan that
  // does so gets an `unverified` warning.
  bool opaque = false;
  Rare<Location> location;
  Rare<std::string> scope;  // Its path in the model, as "encoder/layer3/attn".
  Attrs attrs;
};

struct Sync {
  KernelId from = 0;
  KernelId to = 0;
  std::optional<std::uint64_t> event;
  bool next_trip = false;  // `to` waits for the `from` of the trip before, in their innermost loop.
  Attrs attrs;
};

// The kernels [first, end). In a document the last one is named; the reader converts.
struct KernelSpan {
  KernelId first = 0;
  KernelId end = 0;
  Attrs attrs;
};

struct Carry {
  TensorId from = 0;
  TensorId to = 0;
  Attrs attrs;
};

enum class RegionKind : std::uint8_t { kLoop, kBranch };

struct Region {
  RegionKind kind = RegionKind::kLoop;
  std::vector<KernelSpan> arms;  // A loop has one: its body.
  std::vector<Carry> carries;
  bool optional = false;  // A loop that may run no trip.
  bool barrier = true;    // Its edges wait for all streams. Only a loop can do without.
  Attrs attrs;

  KernelId first() const { return arms.front().first; }
  KernelId end() const { return arms.back().end; }
};

struct OrderedBy {
  bool streams = true;
  bool data = true;
};

// Something that the source cannot show. Each becomes one `unverified` warning.
struct UnverifiedNote {
  std::string reason;
  std::vector<TensorId> tensors;
  std::vector<KernelId> kernels;
  Attrs attrs;
};

// An error that only the source shows, such as an NPU command that reads unwritten bytes. Each
// becomes one finding.
struct Fault {
  Rule rule = Rule::kOverlap;
  std::string reason;
  std::string fix;
  std::vector<TensorId> tensors;
  std::vector<KernelId> kernels;
  Attrs attrs;
};

struct Graph {
  std::string name;
  std::vector<Tensor> tensors;
  std::vector<Kernel> kernels;
  std::vector<TensorId> outputs;
  std::vector<Sync> syncs;
  OrderedBy ordered_by;
  std::vector<std::vector<TensorId>> contiguous;
  // Groups that must start at one address. Each member is still a value with a life of its own.
  std::vector<std::vector<TensorId>> same_address;
  std::vector<Region> regions;
  std::vector<std::string> assumptions;  // Repeated in the report.
  std::vector<UnverifiedNote> unverified;
  std::vector<Fault> faults;
  // Unless empty: why no tensor can be moved, and what to do instead.
  std::string fixed_addresses;
  Attrs attrs;
};

inline constexpr std::string_view kDefaultArena = "main";

struct Arena {
  std::string id;
  std::optional<Bytes> size;
  std::optional<Bytes> capacity;
  Bytes alignment = 1;
  std::string name;  // Unless empty: what stays from build to build, where the id does not.
  Attrs attrs;
  bool waste_excludes_padding = false;  // What the alignment costs any plan is not called waste.
};

struct Placement {
  TensorId tensor = 0;
  ArenaId arena = 0;
  Bytes offset = 0;
  std::optional<Bytes> size;  // The bytes reserved.
  Attrs attrs;
};

struct WorkspaceSlot {
  std::uint64_t index = 0;
  std::optional<StreamId> stream;
  ArenaId arena = 0;
  Bytes offset = 0;
  Bytes size = 0;
  Attrs attrs;
};

// What a runtime allocates to run the plan's first arena.
struct RuntimeArena {
  std::string target;
  std::string version;
  Bytes head_bytes = 0;   // Tensors and kernel scratch.
  Bytes tail_bytes = 0;   // The runtime's own records.
  Bytes arena_bytes = 0;  // What the firmware must allocate.
  bool complete = true;   // False if some kernel's needs are unknown, and so left out.
  Attrs attrs;
};

struct Plan {
  std::vector<Arena> arenas = {Arena{.id = std::string(kDefaultArena)}};  // Never empty.
  std::optional<std::vector<Placement>> placements;  // Absent: a graph to plan, not to check.
  std::vector<WorkspaceSlot> workspace_slots;
  std::vector<Sync> syncs;
  std::vector<std::vector<KernelId>> fused;  // Consecutive kernels that run as one.
  std::optional<RuntimeArena> runtime;
  Attrs attrs;
};

class RuntimeModel;

struct Document {
  Graph graph;
  Plan plan;
  std::string schema;  // "$schema"
  Attrs attrs;
  // The model that this was read from, if its runtime has the last word on any new plan.
  std::shared_ptr<const RuntimeModel> runtime_model;
};

// "intermediate", "input", "constant" or "state".
std::string_view KindName(TensorKind kind);

}  // namespace memreuse
