#include "checker/formats/pte/container.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/flatbuffer/flat_editor.h"
#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/model/document.h"
#include "checker/support/input_error.h"
#include "checker/support/text.h"

namespace memreuse::pte {
namespace {

constexpr std::size_t kIdentifierAt = 4;
constexpr std::size_t kHeaderAt = 8;
constexpr std::size_t kHeaderLengthAt = 12;
constexpr std::size_t kProgramSizeAt = 16;
constexpr std::size_t kSegmentBaseAt = 24;
constexpr std::size_t kSegmentBytesAt = 32;  // Older headers end here.
constexpr std::size_t kLargestPage = 64 << 10;

constexpr int kSuitesSlot = 1;
constexpr int kProgramSlot = 2;
constexpr std::size_t kBundleAlignment = 64;  // The schema asks for 32.

void RequireIdentifier(std::string_view file, std::string_view known) {
  const std::string_view identifier =
      FlatFile(file).Slice(kIdentifierAt, known.size(), "the identifier");
  if (identifier == known) return;
  throw InputError("", fmt::format("ExecuTorch format {} is not supported, only {}",
                                   Quote(identifier), Quote(known)));
}

bool IsBundle(std::string_view file) {
  return file.size() > kIdentifierAt && file.substr(kIdentifierAt).starts_with(kBundleStem);
}

bool HasHeader(std::string_view program) { return program.substr(kHeaderAt).starts_with("eh00"); }

void VisitBundledValue(const FlatTable& value) {
  constexpr int kBundledTensorTag = 1;
  const std::optional<FlatTable> content = value.Table(1, "ValueUnion");
  if (!content || value.Number<std::uint8_t>(0) != kBundledTensorTag) return;
  content->Elements(1, sizeof(std::int32_t));
  for (const int slot : {2, 3}) content->Elements(slot);
}

void VisitTestCases(const FlatTable& bundle) {
  for (const FlatTable& suite : bundle.Tables(kSuitesSlot, "BundledMethodTestSuite")) {
    suite.String(0);
    for (const FlatTable& test : suite.Tables(1, "BundledMethodTestCase")) {
      for (const int slot : {0, 1})
        std::ranges::for_each(test.Tables(slot, "Value"), VisitBundledValue);
    }
  }
}

}  // namespace

std::string_view StemIn(std::string_view input) {
  for (const std::string_view stem : {kIdentifierStem, kBundleStem}) {
    if (HoldsFlatbuffer(input, stem)) return stem;
  }
  return {};
}

std::string_view FileIn(std::string_view input, std::string& storage) {
  return FlatbufferIn(input, StemIn(input) == kBundleStem ? kBundleStem : kIdentifierStem, storage);
}

std::string_view ProgramIn(std::string_view file) {
  if (!IsBundle(file)) return file;
  RequireIdentifier(file, "BP08");
  FlatFile flat(file);
  const FlatTable bundle = flat.Root("BundledProgram");
  VisitTestCases(bundle);
  const std::string_view program = bundle.Elements(kProgramSlot);
  if (program.empty()) throw InputError("", "the bundle holds no program");
  return program;
}

std::string WithProgram(std::string_view file, std::string program) {
  if (!IsBundle(file)) return program;
  FlatFile flat(file);
  const FlatTable bundle = flat.Root("BundledProgram");
  const std::string_view old = bundle.Elements(kProgramSlot);
  const std::size_t start = old.data() - file.data();
  const std::size_t end = start + old.size();
  const std::size_t growth = RoundUp(program.size() - old.size(), kBundleAlignment);
  const std::optional<std::size_t> suites = bundle.TargetOf(kSuitesSlot);
  const bool is_last = file.size() - end < sizeof(std::uint64_t);
  if (growth > 0 && suites && *suites < end && !is_last) {
    // Test cases may lie on both sides of the program, so it cannot grow where it is.
    FlatEditor editor(file);
    editor.Point(bundle.FieldAt(kProgramSlot, sizeof(std::uint32_t)).value_or(0),
                 editor.AppendVector(program, program.size(), kBundleAlignment));
    return std::move(editor).Finish();
  }
  FlatEditor editor(std::string(file).insert(end, growth, '\0'));
  editor.Put(start - sizeof(std::uint32_t), static_cast<std::uint32_t>(program.size()));
  editor.PutBytes(start, program);
  if (suites && *suites >= end) {
    editor.Point(bundle.FieldAt(kSuitesSlot, sizeof(std::uint32_t)).value_or(0), *suites + growth);
  }
  const auto to_vtable = LoadNumber<std::int32_t>(file.substr(bundle.position()));
  if (bundle.position() - to_vtable >= end) {
    editor.Put(bundle.position(), to_vtable - static_cast<std::int32_t>(growth));
  }
  return std::move(editor).Finish();
}

ProgramParts PartsOf(std::string_view program) {
  RequireIdentifier(program, "ET12");
  if (!HasHeader(program)) return {program};
  const FlatFile file(program);
  const auto number = [&](std::size_t at) {
    return LoadNumber<std::uint64_t>(file.Slice(at, sizeof(std::uint64_t), "the extended header"));
  };
  const std::uint64_t base = number(kSegmentBaseAt);
  const auto length = LoadNumber<std::uint32_t>(program.substr(kHeaderLengthAt));
  const std::string_view flatbuffer = file.Slice(0, number(kProgramSizeAt), "the program");
  if (length < kSegmentBytesAt - kHeaderAt || flatbuffer.size() < kHeaderAt + length ||
      (base != 0 && base < flatbuffer.size())) {
    throw InputError("the extended header", "its lengths contradict each other");
  }
  if (length >= kSegmentBytesAt - kHeaderAt + sizeof base && number(kSegmentBytesAt) > 0) {
    file.Slice(base, number(kSegmentBytesAt), "the data segments");
  }
  return {flatbuffer, base};
}

std::string WithFlatbuffer(std::string_view program, std::string flatbuffer) {
  if (!HasHeader(program)) return flatbuffer;
  const std::uint64_t old_base = PartsOf(program).segment_base;
  const std::uint64_t size = flatbuffer.size();
  // The file does not record the segments' alignment, but their start is a multiple of it.
  const std::uint64_t base =
      old_base == 0 ? 0 : std::max(old_base, RoundUp(size, std::gcd(old_base, kLargestPage)));
  FlatEditor editor(flatbuffer);
  editor.Put(kProgramSizeAt, size);
  editor.Put(kSegmentBaseAt, base);
  std::string result = std::move(editor).Finish();
  if (base == 0 || old_base > program.size()) return result;
  result.resize(base);
  result += program.substr(old_base);
  return result;
}

}  // namespace memreuse::pte
