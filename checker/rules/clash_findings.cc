#include "checker/rules/clash_findings.h"

#include <algorithm>

#include "checker/rules/witness.h"
#include "checker/support/text.h"

namespace memreuse {
namespace {

// The use that finds wrong bytes after a write.
struct Harm {
  std::optional<KernelId> kernel;  // None: the caller.
  bool next_trip = false;
};

bool IsKernelStep(const CheckContext& context, Step step) {
  return step >= 0 && step < std::ssize(context.graph.kernels);
}

// The kernel whose write starts this live range. A declared one may have none.
std::optional<KernelId> WriterOf(const CheckContext& context, const LiveRange& live_range) {
  for (const KernelId kernel : context.analysis.Producers(live_range.storage)) {
    if (context.analysis.fusion().FirstOf(kernel) == live_range.steps.first) return kernel;
  }
  return std::nullopt;
}

// `in_place`: the writing kernel is allowed to read the victim itself.
Harm FindHarm(const CheckContext& context, const LiveRange& victim, KernelId write, bool in_place) {
  const Analysis& analysis = context.analysis;
  const ControlFlow& flow = analysis.flow();
  const std::span<const KernelId> producers = analysis.Producers(victim.storage);
  const StepRange group = analysis.fusion().GroupOf(write);
  const auto producer = std::ranges::lower_bound(producers, group.first);
  if (producer != producers.end() && *producer < group.end) return {*producer};

  std::vector<KernelId> uses(analysis.Readers(victim.via).begin(),
                             analysis.Readers(victim.via).end());
  const Tensor& via = context.graph.tensors[victim.via];
  if (via.IsRef()) {
    uses.insert(uses.end(), analysis.Producers(victim.via).begin(),
                analysis.Producers(victim.via).end());
    std::ranges::sort(uses);
  }
  const TensorId root = analysis.aliases().WindowOf(victim.via).root;
  const bool carried = root != victim.storage && !context.graph.tensors[root].choice;
  const auto later = std::ranges::find_if(uses, [&](KernelId use) {
    return use >= group.first + (in_place ? 1 : 0) && !flow.Exclusive(write, use);
  });
  if (later != uses.end() && !carried) return {*later};

  for (BodyId body = flow.BodyOf(write); body != ControlFlow::kTop; body = flow.body(body).parent) {
    const auto use = std::ranges::lower_bound(uses, flow.body(body).first);
    if (!flow.IsLoop(body) || use == uses.end() || *use >= flow.body(body).end) continue;
    if (carried || !(analysis.IsGraphOutput(victim.via) || via.MustSurvive())) return {*use, true};
  }
  return {later == uses.end() ? std::nullopt : std::optional(*later), carried};
}

// `, through its view "v"`, or nothing if the storage is used under its own name.
Message ThroughText(const CheckContext& context, TensorId storage, TensorId via) {
  if (via == storage) return "";
  const Tensor& tensor = context.graph.tensors[via];
  const bool direct = context.analysis.aliases().WindowOf(via).root == storage;
  const std::string_view how = !direct           ? "as"
                               : tensor.IsView() ? "through its view"
                                                 : "through its ref";
  return Say(" {} {}", how, context.TensorName(via));
}

std::string_view SurvivalText(const CheckContext& context, TensorId id) {
  const Tensor& tensor = context.graph.tensors[id];
  if (tensor.kind == TensorKind::kConstant) return "is a constant and must survive the run";
  if (tensor.kind == TensorKind::kState) return "is state that the next run needs";
  if (tensor.preserve) return "must be preserved for the caller";
  if (context.analysis.IsGraphOutput(id)) return "the caller reads as a graph output after the run";
  return "is still needed";
}

Message HarmText(const CheckContext& context, const LiveRange& victim, KernelId write,
                 const Harm& harm) {
  const Message through = ThroughText(context, victim.storage, victim.via);
  if (!harm.kernel) return SurvivalText(context, victim.via) + through;
  if (harm.next_trip) {
    return Say("kernel {} reads{} on the loop's next trip", context.KernelName(*harm.kernel),
               through);
  }
  if (*harm.kernel != write &&
      context.analysis.fusion().FirstOf(*harm.kernel) == context.analysis.fusion().FirstOf(write)) {
    return Say("kernel {}, fused with it, uses at the same time{}",
               context.KernelName(*harm.kernel), through);
  }
  if (*harm.kernel != write) {
    return Say("kernel {} still has to read{}", context.KernelName(*harm.kernel), through);
  }
  if (!std::ranges::binary_search(context.analysis.Producers(victim.storage), write)) {
    return "the same kernel is still reading" + through;
  }
  return context.analysis.IsWorkspace(victim.storage) ? "the same kernel uses as a workspace"
                                                      : "the same kernel also writes";
}

StepRange LifeOf(const CheckContext& context, TensorId storage, TensorId via) {
  std::optional<StepRange> life;
  for (const LiveRange& live_range : context.analysis.LiveRangesOf(storage)) {
    if (live_range.zeroed || (live_range.via != via && live_range.via != storage)) continue;
    if (!life) life = live_range.steps;
    life = {std::min(life->first, live_range.steps.first),
            std::max(life->end, live_range.steps.end)};
  }
  return life.value_or(StepRange());
}

Message PartyNote(const CheckContext& context, TensorId storage, TensorId via) {
  const Tensor& tensor = context.graph.tensors[storage];
  const std::span<const KernelId> producers = context.analysis.Producers(storage);
  const StepRange life = LifeOf(context, storage, via);
  const StepRange run = context.analysis.liveness().run;
  const auto step_text = [&](Step step) -> Message {
    if (step == run.first) return "the start";
    if (step == run.end - 1) return "the end";
    const Message text = Say("step {}", step);
    return IsKernelStep(context, step) ? Say("{} ({})", text, context.KernelName(step)) : text;
  };
  const bool repeats = producers.size() > 1;
  return Say("{} is at {}, {} from {} to {}{}", context.TensorName(storage),
             RangeText(context.ExtentOf(storage, {0, tensor.size}).bytes),
             tensor.live ? "declared live" : "live", step_text(life.first), step_text(life.end - 1),
             repeats ? ", made in several arms" : "");
}

struct Party {
  TensorId storage = 0;
  TensorId via = 0;
  ByteRange bytes;
};

// All but the message, the fix and the kernels. `where` gets `bytes [0, 64) of arena "main"`.
Finding ClashBetween(const CheckContext& context, Party writer, Party victim, Message& where) {
  const Extent extent = context.ExtentOf(writer.storage, writer.bytes);
  const std::vector<Tensor>& tensors = context.graph.tensors;
  Finding finding = {.tensor_ids = {writer.storage, victim.storage}};
  finding.bytes = Intersect(extent.bytes, context.ExtentOf(victim.storage, victim.bytes).bytes);
  if (victim.via != victim.storage) finding.via = tensors[victim.via].id;
  finding.notes = {PartyNote(context, writer.storage, writer.via),
                   PartyNote(context, victim.storage, victim.via)};
  const bool in_arena = extent.space < context.plan.arenas.size();
  if (in_arena) finding.arena = context.plan.arenas[extent.space].id;
  where =
      Say("bytes {} of {}", RangeText(*finding.bytes),
          in_arena ? "arena " + context.ArenaName(extent.space) : "the storage that they share");
  return finding;
}

Party PartyOf(const LiveRange& live_range) {
  return {live_range.storage, live_range.via, live_range.bytes};
}

// What to do where the graph, not the plan, has put the two on one address.
std::optional<Message> AdviceOnTie(const CheckContext& context, TensorId writer, TensorId victim) {
  const bool carried = context.layout.AnchorOf(writer) == context.layout.AnchorOf(victim);
  if (!carried && context.layout.AddressOf(writer)) return std::nullopt;
  const std::string_view tie = carried ? "a carry" : "\"same_address\"";
  const Message needed = context.TensorName(victim);
  if (context.graph.tensors[victim].MustSurvive()) {
    return Say("{} gives the two one address, but {} must outlast the run; work on a copy of it{}",
               tie, needed,
               context.graph.tensors[victim].kind == TensorKind::kState
                   ? ", or update it through a \"ref\" output"
                   : "");
  }
  return Say(
      "{} gives the two one address, so finish with {} before {} is written, or copy it first", tie,
      needed, context.TensorName(writer));
}

// Where the window starts that the live range is all or a piece of.
Bytes WindowAddress(const CheckContext& context, const LiveRange& live_range) {
  return context.ExtentOf(live_range.storage, {context.analysis.WindowStart(live_range)})
      .bytes.begin;
}

// Why running in place does not excuse this, or could.
Message InPlaceHint(const CheckContext& context, const LiveRange& writer, const LiveRange& victim,
                    KernelId write) {
  if (!std::ranges::binary_search(context.analysis.Readers(victim.via), write) ||
      context.analysis.IsWorkspace(writer.storage)) {
    return "";
  }
  const Tensor& output = context.graph.tensors[writer.storage];
  const std::optional<Bytes> lead = LeadOver(output, victim.via);
  const bool allowed = lead || std::ranges::count(output.may_overwrite, victim.via) > 0;
  if (context.analysis.fusion().IsFused(write))
    return allowed ? "; in a fused kernel, its in-place permission lapses" : "";
  const bool last_use = victim.dies && victim.steps.end == Step{write} + 1;
  const Bytes input_offset = WindowAddress(context, victim);
  const bool same_address = context.ExtentOf(writer.storage, {}).bytes.begin == input_offset;
  const Message input = context.TensorName(victim.via);
  if (allowed && !last_use)
    return Say("; it may run in place only where it is the last reader of {}", input);
  if (lead) {
    return Say("; to run in place it must start at least {} below {}, which is at offset {}",
               FormatCount(*lead, "byte"), input, input_offset);
  }
  if (allowed)
    return Say("; to run in place it must start exactly where {} does, at offset {}", input,
               input_offset);
  if (!last_use || !same_address) return "";
  return Say("; or, if the kernel can run in place, add {} to its \"may_overwrite\"", input);
}

void AddDerivedHarm(const CheckContext& context, const LiveRange& writer, const LiveRange& victim,
                    KernelId write, const Message& where, Finding& finding) {
  // A permitted in-place kernel does no harm to its own read, only to the later ones.
  LiveRange last_read = victim;
  last_read.dies = true;
  last_read.steps.end = Step{write} + 1;
  const auto below = static_cast<std::int64_t>(WindowAddress(context, victim) -
                                               context.ExtentOf(writer.storage, {}).bytes.begin);
  const Harm harm = FindHarm(
      context, victim, write,
      PermissionToOverwrite(context.analysis, writer, last_read, below) != Permission::kNone);
  finding.message = Say("kernel {} writes {}{} over {}, which {} ({})", context.KernelName(write),
                        context.analysis.IsWorkspace(writer.storage) ? "its workspace " : "",
                        context.TensorName(writer.storage), context.TensorName(victim.storage),
                        HarmText(context, victim, write, harm), where);
  finding.kernel_ids = {write};
  if (harm.kernel) finding.kernel_ids.push_back(*harm.kernel);
  const bool forwards = harm.kernel && !harm.next_trip;
  finding.steps = {writer.steps.first, forwards
                                           ? context.analysis.fusion().GroupOf(*harm.kernel).end
                                           : victim.steps.end};
  if (context.analysis.flow().CommonLoop(write, write)) {
    finding.trip = harm.next_trip ? 2 : 1;
    finding.message += harm.next_trip ? "; it bites on trip 2" : "; it bites on trip 1";
  }
}

}  // namespace

Finding ExplainOverlap(const CheckContext& context, const LiveRange& writer,
                       const LiveRange& victim, FreeOffsets& free_offsets) {
  Message where;
  Finding finding = ClashBetween(context, PartyOf(writer), PartyOf(victim), where);
  const Message first = context.TensorName(writer.storage);
  const Message second = context.TensorName(victim.storage);
  const std::optional<KernelId> write = WriterOf(context, writer);
  finding.steps = {writer.steps.first, std::min(writer.steps.end, victim.steps.end)};
  if (write && !victim.declared) {
    AddDerivedHarm(context, writer, victim, *write, where, finding);
  } else if (writer.steps.first == context.analysis.liveness().run.first) {
    finding.message =
        Say("{} and {} are both in place when the run starts, and share {}", first, second, where);
  } else {
    finding.message =
        Say("{} and {} share {} during steps {}", first, second, where, RangeText(*finding.steps));
    const std::span<const KernelId> readers = context.analysis.Readers(victim.via);
    const auto reader = std::ranges::lower_bound(readers, write.value_or(0));
    if (write) {
      finding.kernel_ids = {*write};
      finding.message += Say(": kernel {} writes the first", context.KernelName(*write));
    }
    if (write && reader != readers.end()) {
      finding.kernel_ids.push_back(*reader);
      finding.message +=
          Say(", and kernel {} still has to read the second", context.KernelName(*reader));
    }
  }
  const FreeOffsets::Move move = free_offsets.For(writer.storage);
  finding.free_offset = move.offset;
  finding.fix = AdviceOnTie(context, writer.storage, victim.storage).value_or(move.advice);
  if (write) finding.fix += InPlaceHint(context, writer, victim, *write);
  return finding;
}

Finding ExplainUnprovenSharing(const CheckContext& context, const LiveRange& writer,
                               const LiveRange& victim, Permission permission) {
  Message where;
  Finding finding = ClashBetween(context, PartyOf(writer), PartyOf(victim), where);
  const std::optional<KernelId> write = WriterOf(context, writer);
  Message reason;
  if (permission == Permission::kOpaque) {
    reason =
        Say("kernel {} is opaque, so nothing shows that it reads those bytes before it "
            "writes them",
            context.KernelName(*write));
  } else {
    const auto& entries = *context.graph.tensors[writer.storage].unproven_overwrite;
    reason =
        Message::FromSource(std::ranges::find(entries, victim.via, &UnprovenOverwrite::of)->reason);
  }
  finding.message =
      Say("{} takes over {} from {} in place, which the input neither proves nor refutes: {}",
          context.TensorName(writer.storage), where, context.TensorName(victim.storage), reason);
  finding.steps = {writer.steps.first, writer.steps.first + 1};
  finding.fix = "confirm that the kernel can run in place";
  if (!write) return finding;
  const Kernel& kernel = context.graph.kernels[*write];
  finding.kernel_ids = {*write};
  if (permission == Permission::kUnproven && !kernel.op.empty()) {
    finding.fix += ", then declare it with --in-place " + Message::Name(kernel.op);
  }
  return finding;
}

Finding ExplainRace(const CheckContext& context, const Path& path, const Access& write,
                    const Access& other, FreeOffsets& free_offsets) {
  Message where;
  Finding finding = ClashBetween(context, {write.storage, write.via, write.bytes},
                                 {other.storage, other.via, other.bytes}, where);
  const Witness& witness = AddWitness(context, path, write.kernel, other.kernel, finding);
  const bool itself = write.storage == other.storage;
  finding.message =
      Say("kernel {} writes {} over {}, which kernel {} {}{} ({}), and nothing orders them: {}",
          context.KernelName(finding.kernel_ids[0]), context.TensorName(write.storage),
          itself ? "its value of the trip before" : context.TensorName(other.storage),
          context.KernelName(finding.kernel_ids[1]),
          other.kind == AccessKind::kRead ? "reads" : "writes",
          ThroughText(context, other.storage, other.via), where, WitnessText(context, witness));
  finding.fix = SyncAdvice(context, witness);
  if (itself) return finding;
  const FreeOffsets::Move move = free_offsets.For(write.storage);
  finding.free_offset = move.offset;
  if (move.possible) finding.fix += ", or " + move.advice;
  return finding;
}

}  // namespace memreuse
