// The dumps of SOMAS, MindSpore's present memory planner, in both of its generations.
#include "checker/formats/input.h"
#include "checker/formats/mindspore/somas_graph.h"
#include "checker/formats/mindspore/somas_info.h"
#include "checker/formats/mindspore/somas_lifetimes.h"

namespace memreuse {
namespace mindspore {
namespace {

// The offline log and the solver's output, which lie beside the files that can be checked.
bool IsSomasLog(std::string_view text) {
  const std::string_view opening = Lines(text).text();
  return opening.starts_with("Somas EDGE ") || opening.starts_with("tensor_id=");
}

bool IsSomasDump(std::string_view bytes) {
  return IsSomasInfo(bytes) || IsSomasMemInfo(bytes) || IsSomasCache(bytes) || IsSomasLog(bytes);
}

Document ReadSomasDump(const Source& source, const ReadOptions& /*options*/) {
  const std::string_view text = source.bytes();
  if (IsSomasInfo(text)) return TranslateSomasInfo(ParseSomasInfo(text));
  if (IsSomasMemInfo(text)) return ReadSomasMemInfo(text);
  if (Lines(text).text().starts_with('{')) return ReadSomasCache(source);
  throw InputError("",
                   "this is not a SOMAS file that can be checked; give somas_allocate_info_N.ir or "
                   "DEVICE_somas_tensor_offset_N.ir");
}

}  // namespace
}  // namespace mindspore

// It comes before the native format, since the cache is JSON too.
Format SomasFormat() {
  return {.name = "somas",
          .summary = "MindSpore SOMAS dump",
          .recognise = mindspore::IsSomasDump,
          .read = mindspore::ReadSomasDump};
}

}  // namespace memreuse
