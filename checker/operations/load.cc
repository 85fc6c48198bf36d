#include "checker/operations/load.h"

#include <utility>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/native/plan_file.h"
#include "checker/operations/plan.h"
#include "checker/support/text.h"

namespace memreuse {

LoadedInput Load(InputFile file, ReadOptions options, std::optional<InputFile> plan) {
  LoadedInput input{.name = file.name};
  Document& document = input.document;
  InFile(file.name, [&] {
    const auto source =
        std::make_shared<const Source>(Unwrap(std::move(file.bytes), options.max_bytes));
    input.format = FormatOf(source->bytes(), options).name;
    if (input.format == "pte" || (input.format == "tflite" && !IsBinaryFlatbuffer(source->bytes())))
      input.source = source;
    options.input_format = input.format;
    input.options = options;
    document = ReadSource(*source, options);
  });
  if (plan) {
    InFile(plan->name,
           [&] { ReplacePlan(ReadPlanFile(std::move(plan->bytes), document), document); });
    input.name += " with " + plan->name;
  }
  if (!options.planner.empty()) {
    const Planner& planner = PlannerNamed(options.planner);
    InFile(input.name, [&] { PlanIfUnplanned(planner, document); });
  }
  return input;
}

InputError WithName(const std::string& name, const InputError& error) {
  const std::string shown = Printable(name);
  if (error.place() == shown || error.place().starts_with(shown + ": ")) return error;
  return {error.place().empty() ? shown : shown + ": " + error.place(), error.cause()};
}

}  // namespace memreuse
