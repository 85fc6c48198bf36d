// The parts of an op_name, such as "jit(step)/transpose(jvp(encoder))/attn/while/body/dot_general".
// It mixes the model's own scopes with JAX's transformations and control flow.
#pragma once

#include <string>
#include <string_view>

namespace memreuse::xla {

struct OpName {
  std::string scope;      // "encoder/attn"
  std::string primitive;  // "dot_general"
};

// `op_name` is as the dump has it, with its escapes.
OpName SplitOpName(std::string_view op_name);

}  // namespace memreuse::xla
