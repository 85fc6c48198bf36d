#include "checker/formats/text/attribute.h"

#include <sstream>

#include "checker/support/json_writer.h"

namespace memreuse {

Attrs TextAttribute(std::string_view key, std::string_view text) {
  if (text.empty()) return {};
  std::ostringstream json;
  JsonWriter(json).BeginObject().Field(key, text).EndObject();
  return json.str();
}

}  // namespace memreuse
