#include <algorithm>
#include <cctype>

#include "checker/formats/flatbuffer/c_array.h"
#include "checker/formats/input.h"
#include "checker/formats/tflite/model.h"
#include "checker/formats/tflite/runtime_model.h"

namespace memreuse {

namespace {

// Early converters wrote none. Four letters or digits in its place are another format's.
bool LacksIdentifier(std::string_view bytes) {
  return IsBinaryFlatbuffer(bytes) && !std::ranges::all_of(bytes.substr(4, 4), [](unsigned char c) {
           return std::isalnum(c) != 0;
         });
}

}  // namespace

Format TfliteFormat() {
  return {
      .name = "tflite",
      .summary = "TFLite model, as a file or a C array",
      .recognise =
          [](std::string_view bytes) { return HoldsFlatbuffer(bytes, tflite::kIdentifier); },
      .read =
          [](const Source& source, const ReadOptions& options) {
            std::string decoded;
            const std::string_view file =
                LacksIdentifier(source.bytes())
                    ? source.bytes()
                    : FlatbufferIn(source.bytes(), tflite::kIdentifier, decoded);
            return RuntimeModel(std::string(file), options).Read();
          },
  };
}

}  // namespace memreuse
