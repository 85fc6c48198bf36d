#include <gmock/gmock.h>

#include "checker/operations/convert.h"
#include "checker/operations/plan.h"
#include "tests/checker/formats/flatbuffer/verdicts.h"
#include "tests/samples/flat_samples.h"

namespace memreuse::own_format_test {
namespace {

PlannedFile Planned(InputFile file) {
  const LoadedInput input = Load(std::move(file), {});
  const PlanResult result = PlanInput(input, PlannerNamed("first-fit"), {});
  return WriteInOwnFormat(input, result.document.value_or(Document()));
}

TEST(OwnFormat, APlanComesBackAsItsInputCame) {
  const std::string model = samples::TfliteFile(samples::ScratchModel());
  const struct {
    InputFile input;
    const char* format;
    const char* extension;
    const char* media_type;
  } cases[] = {
      {{"a", model}, "tflite", ".tflite", "application/octet-stream"},
      {{"a.h", samples::AsCArray(model)}, "c", ".h", "text/plain"},
      {{"", samples::AsCArray(model)}, "c", ".cc", "text/plain"},
      {{"a", "id,lower,upper,size\na,0,2,8\n"}, "csv", ".csv", "text/csv"},
      {{"a", R"({"graph": {"tensors": [{"id": "a", "size": 8, "live": [[0, 1]]}]}})"},
       "json",
       ".json",
       "application/json"},
  };
  for (const auto& each : cases) {
    const PlannedFile file = Planned(each.input);
    EXPECT_EQ(file.extension, each.extension);
    EXPECT_EQ(file.media_type, each.media_type);
    EXPECT_EQ(OwnFormat(Load({"", file.bytes}, {})), each.format);
    EXPECT_EQ(VerdictOf(file.bytes), "pass");
  }
}

}  // namespace
}  // namespace memreuse::own_format_test
