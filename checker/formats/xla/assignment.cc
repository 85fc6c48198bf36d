#include "checker/formats/xla/assignment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "checker/formats/xla/shape.h"
#include "checker/model/limits.h"
#include "checker/support/text.h"

namespace memreuse::xla {
namespace {

// "<89 while.1{1} (phi) @0>"
struct ValueName {
  std::uint64_t number = 0;
  Position origin;
  bool phi = false;
  std::uint64_t color = 0;
  bool operator==(const ValueName&) const = default;
};

ValueName ScanValueName(Scanner& line) {
  ValueName name;
  line.Expect("<");
  name.number = line.Number();
  line.Expect(" ");
  name.origin = {ScanName(line), ScanIndex(line)};
  name.phi = line.Skip(" (phi)");
  if (line.Skip(" @")) name.color = line.Number();
  line.Expect(">");
  return name;
}

// Some versions print no line end between one value's instruction and the next value's name.
std::size_t GluedNameStart(std::string_view line) {
  const std::size_t start = line.ends_with('>') ? line.rfind('<') : line.npos;
  const bool numbered = start != line.npos && line[start + 1] >= '0' && line[start + 1] <= '9';
  return numbered ? start : line.npos;
}

Allocation ParseAllocation(Scanner line) {
  Allocation allocation;
  if (line.Skip("0x")) {
    line.TakeUntil(",");
    line.Expect(", ");
  }
  line.Expect("size ");
  allocation.size = line.Number();
  if (!line.rest().ends_with(':')) throw line.Error("it does not end in a colon; is it cut off?");
  line = line.Over(line.rest().substr(0, line.rest().size() - 1));
  while (line.Skip(", ")) {
    Scanner flag = line.Over(ScanBalanced(line, ','));
    if (flag.Skip("color ")) allocation.color = flag.Number();
    if (flag.Skip("parameter ")) allocation.parameter = flag.Number();
    if (const std::size_t at = flag.rest().rfind("ShapeIndex "); at != std::string_view::npos) {
      flag.Take(at);
      flag.TakeUntil("{");
      allocation.parameter_index = ScanIndex(flag);
    }
    allocation.constant |= flag.rest() == "constant";
    allocation.per_thread |= flag.rest() == "thread-local";
    allocation.live_out |= flag.rest() == "maybe-live-out";
    allocation.temp |= flag.rest() == "preallocated-temp";
  }
  line.ExpectEnd();
  const std::array purposes = {allocation.temp, allocation.constant, allocation.per_thread,
                               allocation.parameter.has_value()};
  if (std::ranges::count(purposes, true) > 1)
    throw line.Error("it can be only one of a parameter, constant, thread-local and temporary");
  return allocation;
}

class AssignmentParser {
 public:
  Assignment Parse(const Parts& parts) && {
    ReadAllocations(Lines(parts.allocations, "allocations"));
    ReadValues(Lines(parts.values, "used values"));
    Lines lines(parts.live_ranges, "live ranges");
    ReadSchedule(lines);
    ReadRanges(lines);
    SkipPeak(lines);
    return std::move(result_);
  }

 private:
  struct Entry {
    ValueName name;
    std::optional<TensorId> value;  // None if it is thread-local.
    bool described = false;
  };

  void ReadAllocations(Lines lines) {
    for (lines.Advance(); !lines.done(); lines.Advance()) {
      Scanner line = lines.Scan();
      if (!result_.allocations.empty() && line.Skip("value: ")) {
        ReadPlacement(line);
        continue;
      }
      line.Expect("allocation ");
      line.Number();
      line.Expect(": ");
      result_.allocations.push_back(ParseAllocation(line));
      result_.total += result_.allocations.back().size;
      if (result_.total > kMaxNumber) throw line.Error("the allocations exceed 2^53 - 1 bytes");
    }
  }

  void ReadPlacement(Scanner line) {
    const ValueName name = ScanValueName(line);
    Value value{.origin = name.origin, .phi = name.phi, .color = name.color};
    value.allocation = result_.allocations.size() - 1;
    line.Expect(" (size=");
    value.size = line.Number();
    line.Expect(",offset=");
    value.offset = line.Number();
    line.Expect("): ");
    value.shape = ScanBalanced(line, '\n');
    if (!value.shape.ends_with(')') && value.shape.find(']') == std::string_view::npos) {
      throw line.Expected("the value's shape");
    }
    const auto [entry, is_new] = entries_.emplace(name.number, Entry{.name = name});
    if (!is_new) throw line.Error(Quote(value.Id()) + " has the number of another value");
    Allocation& allocation = result_.allocations.back();
    if (allocation.per_thread) {
      // These are not checked, so a lost header must not slip a real arena's values among them.
      if (value.offset + std::max(value.size, OwnNeed(value.shape).size) <= allocation.size) return;
      throw line.Error(Quote(value.Id()) +
                       " does not fit its thread-local allocation; is a line missing?");
    }
    const auto id = static_cast<TensorId>(result_.values.size());
    if (id >= kMaxTensors) throw line.Error("there are more than " + FormatCount(id, "value"));
    if (!by_origin_.emplace(name.origin, id).second) {
      throw line.Error(Quote(value.Id()) + " is placed twice");
    }
    entry->second.value = id;
    allocation.values.push_back(id);
    result_.values.push_back(std::move(value));
  }

  void ReadValues(Lines lines) {
    Scanner total = lines.Next();
    total.Expect("Total bytes used: ");
    result_.printed_total = total.Number();
    lines.Next().Expect("Used values:");
    Scanner heading = lines.Next();
    while (!heading.done()) heading = ReadValue(heading, lines);
    for (const auto& [number, entry] : entries_) {
      if (entry.described) continue;
      throw lines.Scan().Expected("the uses of " + Quote(entry.name.origin.instruction));
    }
  }

  // Returns the next value's heading, which is empty after the last.
  Scanner ReadValue(Scanner heading, Lines& lines) {
    const ValueName name = ScanValueName(heading);
    const auto entry = entries_.find(name.number);
    if (entry == entries_.end() || entry->second.name.origin != name.origin) {
      throw heading.Error(Quote(name.origin.instruction) +
                          " is in no allocation; a file is cut off or from another module");
    }
    if (entry->second.name != name)
      throw heading.Error(Quote(name.origin.instruction) + " has other marks in its allocation");
    if (std::exchange(entry->second.described, true)) {
      throw heading.Error(Quote(name.origin.instruction) + " is listed twice");
    }
    Value unplanned;
    Value& value = entry->second.value ? result_.values[*entry->second.value] : unplanned;
    if (!heading.Skip(", positions:")) lines.Next().Expect("positions:");
    heading.ExpectEnd();
    ReadPositions(lines, value);
    ReadUses(lines, value);

    Scanner line = lines.Next();
    if (!has_definitions_ && !line.rest().starts_with(kDefinition)) return line;
    has_definitions_ = true;
    line.Expect(kDefinition);
    line.SkipSpaces();
    value.definition = ParseInstruction(line.Over(line.Take(GluedNameStart(line.rest()))));
    if (value.definition->name != name.origin.instruction) {
      throw line.Error("this is not the instruction " + Quote(name.origin.instruction));
    }
    return line.done() ? lines.Next() : line;
  }

  static void ReadPositions(Lines& lines, Value& value) {
    while (lines.text() != "uses:" && !lines.text().starts_with("uses are not")) {
      Scanner line = lines.Next();
      const std::string_view instruction = ScanName(line);
      line.SkipSpaces();
      value.positions.push_back({instruction, ScanIndex(line)});
      line.ExpectEnd();
    }
    lines.Advance();
  }

  static void ReadUses(Lines& lines, Value& value) {
    if (lines.text() == "(none)") lines.Advance();
    while (!lines.done() && !lines.text().starts_with(kDefinition) &&
           !lines.text().starts_with('<')) {
      Scanner line = lines.Next();
      Use use{.instruction = ScanName(line)};
      line.Expect(", operand ");
      use.operand = line.Number();
      line.SkipSpaces();
      use.index = ScanIndex(line);
      line.ExpectEnd();
      value.uses.push_back(use);
    }
  }

  void ReadSchedule(Lines& lines) {
    Scanner heading = lines.Next();
    heading.Expect("HloLiveRange (max ");
    const std::uint64_t steps = heading.Number();
    if (steps == 0 || steps > kMaxKernels) {
      throw heading.Error("the schedule must have 1 to " + FormatCount(kMaxKernels, "step"));
    }
    lines.Next().Expect("InstructionSequence:");
    while (result_.schedule.size() < steps) {
      Scanner line = lines.Next();
      line.Expect(fmt::format("{}:", result_.schedule.size()));
      result_.schedule.push_back(ScanName(line));
      line.ExpectEnd();
    }
  }

  void ReadRanges(Lines& lines) {
    lines.Next().Expect("BufferLiveRange:");
    while (!lines.done() && !lines.text().starts_with("Live ranges at ") &&
           !lines.text().starts_with("Peak memory ")) {
      Scanner line = lines.Next();
      const Position origin{ScanName(line), ScanIndex(line)};
      Interval range;
      line.Expect(":");
      range.first = static_cast<Step>(line.Number());
      line.Expect("-");
      range.last = static_cast<Step>(line.Number());
      line.ExpectEnd();
      if (range.last < range.first || range.last > std::ssize(result_.schedule)) {
        throw line.Error("the range runs backwards or past the schedule's end");
      }
      const auto value = by_origin_.find(origin);
      if (value == by_origin_.end()) {
        result_.unallocated.push_back(origin);
      } else if (std::exchange(result_.values[value->second].range, range)) {
        throw line.Error(Quote(origin.instruction) + " has a second range");
      }
    }
  }

  // XLA's summary of the peak is of no use here, except to show that the file ends in mid-line.
  static void SkipPeak(Lines& lines) {
    if (lines.done()) return;
    Scanner last = lines.Next();
    while (!lines.done()) last = lines.Next();
    for (const std::string_view ending : {" bytes", " bytes)", "(peak):", " shape."}) {
      if (last.rest().ends_with(ending)) return;
    }
    throw last.Error("the line is cut off");
  }

  static constexpr std::string_view kDefinition = "from instruction:";

  Assignment result_;
  std::map<std::uint64_t, Entry> entries_;  // By the dump's number for the value.
  std::map<Position, TensorId> by_origin_;
  bool has_definitions_ = false;
};

}  // namespace

std::string Value::Id() const {
  if (origin.index.empty()) return std::string(origin.instruction);
  return fmt::format("{}{{{}}}", origin.instruction, origin.index);
}

Assignment ParseAssignment(const Parts& parts) { return AssignmentParser().Parse(parts); }

}  // namespace memreuse::xla
