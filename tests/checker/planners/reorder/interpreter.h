// What a graph computes, byte by byte, with made-up arithmetic. It shares nothing with the
// reordering or its verifier but the model.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "checker/model/document.h"

namespace memreuse::reorder {

// By kernel id, a checksum of all that it read, and under "" what memory holds at the end. Each
// byte that a kernel writes depends on that checksum. Kernels whose op is "random", opaque ones and
// those with no outputs also draw from one generator. Loops run twice, and a branch takes arm
// number `arm`, or its last.
std::map<std::string, std::uint64_t> Interpret(const Graph& graph, std::size_t arm);

}  // namespace memreuse::reorder
