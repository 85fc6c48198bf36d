#include <gmock/gmock.h>

#include <filesystem>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/formats/pte/container.h"
#include "checker/formats/pte/program.h"
#include "checker/operations/convert.h"
#include "checker/operations/fix.h"
#include "checker/operations/plan.h"
#include "tests/checker/formats/pte/methods.h"
#include "tests/support/files.h"

namespace memreuse::samples::pte_write_back_test {
namespace {

using testing::HasSubstr;

// The file, or "refused: " and the message.
std::string Written(const LoadedInput& input, const std::optional<Document>& document) {
  if (!document) return "no plan";
  try {
    return WriteAs(OwnFormat(input), input, *document).bytes;
  } catch (const InputError& error) {
    return std::string("refused: ") + error.what();
  }
}

std::string Planned(const std::string& file, const char* planner = "tight",
                    PlanOptions options = {}) {
  const LoadedInput input = Load({"", file}, {});
  options.reproducible = true;
  return Written(input, PlanInput(input, PlannerNamed(planner), options).document);
}

std::string Fixed(const std::string& file) {
  const LoadedInput input = Load({"", file}, {});
  return Written(input, FixInput(input, {}).document);
}

// The verdict, then each arena's size.
std::string Summary(const std::string& file) {
  if (file.starts_with("refused") || file == "no plan") return file;
  std::string summary = VerdictOf(file);
  for (const ArenaReport& arena : CheckFile(file).arenas)
    summary += " " + std::to_string(arena.size);
  return summary;
}

Bytes OffsetOf(const std::string& file, pte::ValueId value, std::size_t method = 0) {
  return pte::DecodeProgram(file)
      .at(method)
      .values.at(value)
      .tensor->allocation.value_or(pte::Allocation())
      .offset;
}

TEST(PteWriteBack, EveryMethodGetsItsPlan) {
  EXPECT_EQ(Summary(Planned(
                PteFile({ReluChain(), WithReshape(), TwoConds(), MapOverRows(), WhileLoop()}))),
            "pass 32 48 64 112 48");
}

TEST(PteWriteBack, AReshapeAndAnInPlaceResultFollowTheirBase) {
  const std::string reshaped = Fixed(PteFile({Moved(WithReshape(), 4, 20)}));
  EXPECT_EQ(Summary(reshaped), "pass 256");
  const std::string apart = Planned(PteFile({Moved(Moved(WithReshape(), 1, 80), 2, 80)}));
  EXPECT_EQ(Summary(apart), "pass 48");
  EXPECT_EQ(OffsetOf(apart, 2), OffsetOf(apart, 1));
  const std::string updated = Planned(PteFile({Moved(Moved(WithState(), 0, 80), 3, 80)}));
  EXPECT_EQ(Summary(updated), "pass 48");
  EXPECT_EQ(OffsetOf(updated, 3), OffsetOf(updated, 0));
}

// Values 0 and 2 are at offset 0, which the file leaves out, and "bump" must part them.
TEST(PteWriteBack, AbsentFieldsAndSharedTablesGetTablesOfTheirOwn) {
  PteMethod method = WithState();
  method.tensor(0).name = method.tensor(3).name = "cache";
  method.tensor(0).dim_order = method.tensor(3).dim_order = std::string(1, '\0');
  method.memory_sizes = {0, 0, 256};
  for (int value = 0; value < 5; ++value) method.tensor(value).memory = 2;
  for (int sharing = 0; sharing <= 3; ++sharing) {
    const std::string file = PteFile({ReluChain(), WithReshape()}, {.sharing = sharing});
    EXPECT_EQ(Summary(Planned(file, "bump")), "pass 48 64") << sharing;
    const std::string named =
        Planned(PteFile({Moved(Moved(method, 0, 80), 3, 80)}, {.sharing = sharing}), "bump");
    EXPECT_EQ(Summary(named), "pass 0 64") << sharing;
    EXPECT_EQ(pte::DecodeProgram(named)[0].values[3].tensor->name, "cache");
  }
}

TEST(PteWriteBack, OffsetsKeepSixtyFourBits) {
  PteMethod method = ReluChain();
  method.values.assign(3, PteTensor{0, {1 << 30}});
  method.memory_sizes[1] = 1LL << 32;
  EXPECT_EQ(Summary(Planned(PteFile({method}))), "pass 8589934592");
}

TEST(PteWriteBack, SegmentsStayWholeAndAligned) {
  std::vector<PteMethod> methods(9, ReluChain());
  const std::string file = PteFile(methods, {"weights"});
  const std::string planned = Planned(file, "bump");
  EXPECT_EQ(VerdictOf(planned), "pass");
  const std::uint64_t base = pte::PartsOf(planned).segment_base;
  EXPECT_GT(base, pte::PartsOf(file).segment_base);
  EXPECT_EQ(base % 128, 0U);
  EXPECT_EQ(planned.substr(base), "weights");
}

std::string_view TestDataOf(const std::string& bundle) {
  FlatFile file(bundle);
  const FlatTable test = file.Root("").Tables(1, "").at(0).Tables(1, "").at(0);
  const std::optional<FlatTable> tensor = test.Tables(0, "").at(0).Table(1, "");
  return tensor ? tensor->Elements(2) : "";
}

TEST(PteWriteBack, ABundleKeepsItsTestCases) {
  const std::string program = PteFile({ReluChain()}, {"weights"});
  for (const bool program_first : {true, false}) {
    const std::string bundle = Planned(BundledFile(PteFile({ReluChain()}), program_first), "bump");
    EXPECT_EQ(Summary(bundle), "pass 48");
    EXPECT_EQ(TestDataOf(bundle), "test data");
    EXPECT_EQ((pte::ProgramIn(bundle).data() - bundle.data()) % 16, 0);
    EXPECT_EQ(pte::ProgramIn(Planned(BundledFile(program, program_first), "bump")),
              Planned(program, "bump"));
  }
}

TEST(PteWriteBack, ACArrayStaysOne) {
  for (const std::string& file : {PteFile({ReluChain()}), BundledFile(PteFile({ReluChain()}))}) {
    const std::string source = Planned(AsCArray(file), "bump");
    std::string decoded;
    EXPECT_EQ(pte::FileIn(source, decoded), Planned(file, "bump"));
    EXPECT_THAT(source, HasSubstr("_len = " + std::to_string(decoded.size())));
  }
}

TEST(PteWriteBack, TheAlignmentThatTheFileShowsIsKept) {
  for (const std::int64_t alignment : {32, 64, 1024}) {
    PteMethod method = Moved(Moved(ReluChain(), 1, alignment), 2, 2 * alignment);
    method.memory_sizes[1] = 3 * alignment;
    EXPECT_EQ(Summary(Planned(PteFile({method}))), "pass " + std::to_string(2 * alignment));
  }
  EXPECT_EQ(OffsetOf(Fixed(PteFile({Moved(WithState(), 2, 33)})), 2) % 16, 0U);
}

PteMethod Delegating(const std::string& backend) {
  PteMethod method = ReluChain();
  method.instructions[1] = Delegate({1, 2}, backend);
  return method;
}

TEST(PteWriteBack, XnnpackKeepsItsPaddingWithinTheCapacity) {
  const std::string file = PteFile({Delegating("XnnpackBackend")});
  EXPECT_EQ(Summary(Planned(file)), "pass 96");
  EXPECT_EQ(Summary(Planned(file, "tight", {.capacities = {{.size = 96}}})), "pass 96");
  EXPECT_THAT(Planned(file, "tight", {.capacities = {{.size = 95}}}), HasSubstr("over-capacity"));
}

TEST(PteWriteBack, AnUnknownDelegateIsRefusedByName) {
  const std::string file = PteFile({Delegating("MyNpu")});
  EXPECT_THAT(Planned(file), HasSubstr("forward/instructions[1]: the delegate \"MyNpu\""));
  EXPECT_EQ(Fixed(file), file);
  EXPECT_EQ(Summary(Fixed(PteFile({Delegating("MyNpu"), Moved(ReluChain(), 2, 16)}))),
            "pass 256 256");
  const LoadedInput input = Load({"", file}, {});
  const PlannedFile fallback = WriteInOwnFormat(
      input, PlanInput(input, PlannerNamed("wic"), {}).document.value_or(Document()));
  EXPECT_EQ(fallback.extension, ".json");
  EXPECT_THAT(fallback.notes, testing::ElementsAre(HasSubstr("MyNpu")));
}

TEST(PteWriteBack, NoPlanRestsOnAGuess) {
  PteMethod method = ReluChain();
  method.values.emplace_back(PteTensor{80});
  method.instructions[1] = Call("my::op.out", {1, 3, 2, 2});
  EXPECT_THAT(Planned(PteFile({method})), HasSubstr("taken as a workspace"));
  // Value 3 may be a reshape of value 1 or of value 2.
  method.values = {PteTensor{0}, PteTensor{16}, PteTensor{16}, PteTensor{16, {2, 2}},
                   PteTensor{32}};
  method.instructions = {Relu(0, 1), Relu(1, 2), Call("aten::add.out", {2, 3, 4, 4})};
  method.outputs = {4};
  EXPECT_THAT(Fixed(PteFile({method})), HasSubstr("which overlap"));
}

TEST(PteWriteBack, AStrayReshapeRejoinsItsBase) {
  const std::string fixed = Fixed(PteFile({Moved(WithReshape(), 2, 64)}));
  EXPECT_EQ(fixed, PteFile({WithReshape()}));
  PteMethod method = Moved(TwoConds(), 5, 80);
  method.values.emplace_back(PteTensor{32, {2, 2}});
  method.instructions.back().args[0] = 10;
  method.instructions.back().name = "my::add.out";
  for (const std::string& file : {Fixed(PteFile({method})), Planned(PteFile({method}))}) {
    EXPECT_EQ(VerdictOf(file), "pass");
    EXPECT_EQ(OffsetOf(file, 3), OffsetOf(file, 10));
    EXPECT_EQ(OffsetOf(file, 5), OffsetOf(file, 10));
  }
}

TEST(PteWriteBack, StateThatMethodsMayShareStaysWhereItIs) {
  const PteMethod owner = Moved(Moved(Moved(Moved(WithState(), 0, 16), 3, 16), 1, 96), 4, 112);
  const std::string file = Planned(PteFile({owner, owner, Moved(ReluChain(), 1, 48)}));
  EXPECT_EQ(Summary(file), "pass 48 48 48");
  EXPECT_EQ(OffsetOf(file, 0, 0), 16U);
  EXPECT_EQ(OffsetOf(file, 0, 1), 16U);
  for (const pte::ValueId value : {0, 1, 2}) EXPECT_NE(OffsetOf(file, value, 2), 16U);
  // The second method writes there, so nothing is shared.
  EXPECT_EQ(Summary(Planned(PteFile({owner, ReluChain()}))), "pass 48 32");
}

TEST(PteWriteBack, AnArenaOfSharedStateIsLeftAlone) {
  PteMethod first = WithState();
  first.memory_sizes = {0, 256, 32};
  first.values[0] = first.values[3] = PteTensor{.offset = 16, .memory = 2};
  PteMethod second = ReluChain();
  second.memory_sizes = first.memory_sizes;
  const std::string file = Planned(PteFile({first, second}));
  EXPECT_EQ(Summary(file), "pass 32 32 32 32");
  EXPECT_EQ(OffsetOf(file, 0), 16U);
}

TEST(PteWriteBack, APlanThatGainsNothingChangesNoByte) {
  PteMethod method = Moved(Moved(Moved(ReluChain(), 0, 16), 1, 0), 2, 16);
  method.memory_sizes[1] = 32;
  EXPECT_EQ(Planned(PteFile({method}), "first-fit"), PteFile({method}));
}

TEST(PteWriteBackCorpus, PublicProgramsAreReplannedAndRepaired) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "data/pte");
  for (const auto& entry : std::filesystem::directory_iterator(folder / "real")) {
    EXPECT_EQ(VerdictOf(Planned(Slurp(entry.path()), "bump")), "pass") << entry.path();
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder / "corrupt")) {
    EXPECT_EQ(VerdictOf(Fixed(Slurp(entry.path()))), "pass") << entry.path();
  }
}

TEST(PteMisreadCorpus, EachGetsItsVerdict) {
  MEMREUSE_CORPUS_OR_SKIP(folder, "cases/misread/pte");
  for (const char* name : {"bundled.bpte", "cond.pte", "scan.pte"}) {
    EXPECT_EQ(VerdictOf(Slurp(folder / name)), "pass") << name;
  }
  EXPECT_EQ(VerdictOf(Slurp(folder / "misaligned.pte")), "misaligned(forward/values[1])");
  EXPECT_EQ(VerdictOf(Slurp(folder / "state_no_inputs.pte")),
            "overlap(reset/values[0], reset/values[5])");
}

}  // namespace
}  // namespace memreuse::samples::pte_write_back_test
