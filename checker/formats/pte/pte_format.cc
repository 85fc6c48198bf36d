#include <string>

#include "checker/formats/input.h"
#include "checker/formats/pte/container.h"
#include "checker/formats/pte/translation.h"

namespace memreuse {

Format PteFormat() {
  return {
      .name = "pte",
      .summary = "ExecuTorch program, as a .pte or .bpte file or a C array",
      .recognise = [](std::string_view bytes) { return !pte::StemIn(bytes).empty(); },
      .read =
          [](const Source& source, const ReadOptions& options) {
            std::string decoded;
            const std::string_view file = pte::FileIn(source.bytes(), decoded);
            return pte::Translate(pte::ProgramIn(file), options).document;
          },
      .applies_in_place_ops = true,
  };
}

}  // namespace memreuse
