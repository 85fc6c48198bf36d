// Where `plan`, `fix` and `convert` write a document. The name decides the format.
#pragma once

#include <cstdint>
#include <string>

#include "checker/formats/input.h"

namespace memreuse {

// An input that is to be written again.
struct SourceFile {
  std::string path;
  std::string_view format;
  std::string c_source;  // The text around and with a model's array, if it came as one.
  Document document;
};

// As LoadDocument().
SourceFile LoadSourceFile(const std::string& path, const ReadOptions& options);

class DocumentOutput {
 public:
  // Throws InputError if the name promises a format that cannot be written for this input, or if it
  // is the input and would change its format. `source` must outlive this.
  DocumentOutput(std::string path, const SourceFile& source);

  // Throws InputError if the format cannot hold the document.
  void Save(const Document& document) const;

 private:
  enum class Kind : std::uint8_t { kJson, kCsv, kTflite, kCSource, kCHeader };

  void SaveCsv(const Document& document) const;
  void SaveFirmware(const RuntimeModel& model) const;
  // Where the header goes that accompanies a C source.
  std::string HeaderPath() const;

  std::string path_;
  const SourceFile& source_;
  Kind kind_ = Kind::kJson;
  bool edits_source_ = false;  // The user's own C source is kept, and only its array is replaced.
};

}  // namespace memreuse
