// The kernels that TFLite Micro has, and what each asks for.
#pragma once

#include <cstdint>
#include <string_view>

#include "checker/formats/tflite/micro/preparation.h"

namespace memreuse::tflite::micro {

struct KernelRow {
  std::string_view name;
  int options_bytes = 0;     // The struct that its options are parsed into.
  int data_bytes = 0;        // What the reference kernel keeps in Init.
  int cmsis_data_bytes = 0;  // What CMSIS-NN's keeps, if it has one that differs.
  // The tensors that Prepare loads, once for each mention, and so cannot do without: a digit is
  // that input, * is every input and o is the output.
  std::string_view loads;
  std::uint32_t types = 0;                  // Bit n: it takes TensorType n.
  void (*prepare)(Preparation&) = nullptr;  // What else Prepare asks for.
  std::string_view constants;               // The inputs that must be constant, as digits.
  int typed_input = 0;                      // The input that `types` speaks of.
};

// Null for a custom operator other than ethos-u, and for a built-in that has no kernel.
const KernelRow* FindKernel(const Operator& op);

// Checks the operands, then asks for what the kernel would. `row` may be null.
void PrepareKernel(const KernelRow* row, Preparation& node);

}  // namespace memreuse::tflite::micro
