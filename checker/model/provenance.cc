#include "checker/model/provenance.h"

namespace memreuse {

std::string LocationText(const Location& location) {
  return location.line == 0 ? location.file : location.file + ":" + std::to_string(location.line);
}

std::string ProvenanceText(const Provenance& provenance, std::string (*name)(std::string_view)) {
  std::string text = provenance.location ? name(LocationText(*provenance.location)) : "";
  if (!provenance.scope.empty()) text += (text.empty() ? "in " : ", in ") + name(provenance.scope);
  return text;
}

}  // namespace memreuse
