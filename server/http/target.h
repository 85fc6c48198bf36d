// The parts of a request's target. Unlike a strict URI parser this takes the raw brackets, bars and
// UTF-8 that curl passes on from a CI variable.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/http/message.h"

namespace memreuse::http {

// Turns the target "http://host/path", as sent to a proxy, into "/path" and a Host header, which
// replaces any other. Leaves any other target as it is.
void ResolveAbsoluteForm(Request& request);

// "/a/b%2Fc" gives {"a", "b/c"}, and "/" gives {""}. A % that starts no escape stands for itself.
std::vector<std::string> PathSegments(std::string_view path);

// The reverse for one segment: all but letters, digits and -._~ is escaped.
std::string EscapeSegment(std::string_view text);

// In order, repeats included. A + is a space, as in a form.
Fields QueryFields(std::string_view query);

// Every piece between separators, empty ones too.
std::vector<std::string_view> Split(std::string_view text, char separator);

}  // namespace memreuse::http
