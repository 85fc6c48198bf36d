// Where `plan`, `fix` and `convert` write a document. The name decides the format.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "checker/operations/convert.h"

namespace memreuse {

class DocumentOutput {
 public:
  // Throws InputError if the name promises a format that cannot be written for this input, or if it
  // is the input and would change its format. `source` must outlive this.
  DocumentOutput(std::string path, std::string source_path, const LoadedInput& source);

  // Throws InputError if the format cannot hold the document, or not within `budgets`.
  void Save(const Document& document, std::span<const Budget> budgets = {}) const;

 private:
  void SaveInFormat(const Document& document, std::span<const Budget> budgets) const;
  void SaveFirmware(const RuntimeModel& model) const;
  void SaveHeader(const std::string& path, const RuntimeModel& model) const;
  // Where the header goes that accompanies a C source.
  std::string HeaderPath() const;

  std::string path_;
  std::string source_path_;
  const LoadedInput& source_;
  std::string_view format_;
  bool edits_source_ = false;  // The user's own C source is kept, and only its array is replaced.
};

}  // namespace memreuse
