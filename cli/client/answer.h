// Reading the JSON that the service answers with.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "cli/client/service_client.h"

namespace memreuse::client {

// Calls `read` with the parsed `body`. Throws ServiceError if either finds it malformed.
template <typename Read>
void ReadAnswer(const ServiceClient& service, const std::string& body, const Read& read) {
  try {
    read(nlohmann::json::parse(body));
  } catch (const nlohmann::json::exception&) {
    throw service.NotTheService();
  }
}

// The text at `key`; empty if it is null, or if an older service leaves it out.
inline std::string TextIfAny(const nlohmann::json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace memreuse::client
