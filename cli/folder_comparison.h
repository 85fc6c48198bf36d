// Two folders of plans, paired as `submit` pairs two commits.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "cli/checked_input.h"
#include "cli/inputs.h"

namespace memreuse {

// Whether the two sides are compared as folders. If not, each is one plan: a file, or the only one
// in a folder. Throws InputError if a file would be compared with several plans.
bool AreComparedAsFolders(const std::vector<Input>& old_inputs,
                          const std::vector<Input>& new_inputs);

class FolderComparison {
 public:
  // With `gate`, growth fails. Refusals also go to standard error.
  FolderComparison(const std::vector<Input>& old_inputs, const std::vector<Input>& new_inputs,
                   bool gate);

  // The new inputs, each with its difference from its old self; then the old ones that were
  // refused.
  const std::vector<CheckedInput>& checked() const { return checked_; }
  int Status() const;

  // `format` is "text", "markdown" or "json".
  void Write(std::string_view format, bool colour, std::ostream& out) const;

 private:
  struct Entry {
    summary::Row row;
    std::string old_path;
    std::string new_path;
    const PlanDiff* diff = nullptr;
  };

  void WriteJson(std::ostream& out) const;

  bool gate_;
  std::vector<CheckedInput> checked_;
  std::vector<Entry> entries_;
};

}  // namespace memreuse
