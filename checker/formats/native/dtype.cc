#include "checker/formats/native/dtype.h"

#include <algorithm>
#include <array>
#include <vector>

#include "checker/support/text.h"

namespace memreuse::native {
namespace {

struct Dtype {
  std::string_view name;
  std::string_view long_name;
  unsigned bits = 0;
};

constexpr std::array<Dtype, 18> kDtypes = {{
    {"f32", "float32", 32},
    {"f16", "float16", 16},
    {"bf16", "bfloat16", 16},
    {"f8", "float8", 8},
    {"f64", "float64", 64},
    {"i4", "int4", 4},
    {"i8", "int8", 8},
    {"i16", "int16", 16},
    {"i32", "int32", 32},
    {"i64", "int64", 64},
    {"u4", "uint4", 4},
    {"u8", "uint8", 8},
    {"u16", "uint16", 16},
    {"u32", "uint32", 32},
    {"u64", "uint64", 64},
    {"c64", "complex64", 64},
    {"c128", "complex128", 128},
    {"bool", "boolean", 8},
}};

}  // namespace

std::optional<unsigned> BitsOf(std::string_view dtype) {
  for (const Dtype& known : kDtypes) {
    if (known.name == dtype || known.long_name == dtype) return known.bits;
  }
  return std::nullopt;
}

std::string_view NearestDtype(std::string_view word) {
  std::vector<std::string_view> names;
  for (const Dtype& known : kDtypes) names.insert(names.end(), {known.name, known.long_name});
  return Nearest(word, names);
}

std::optional<Bytes> SizeOf(const Shape& shape) {
  if (std::ranges::count(shape.dimensions, 0) > 0) return 0;
  std::uint64_t bits = *BitsOf(shape.dtype);
  for (const std::uint64_t dimension : shape.dimensions) {
    if (__builtin_mul_overflow(bits, dimension, &bits)) return std::nullopt;
  }
  if (bits > kMaxNumber * 8) return std::nullopt;
  return (bits + 7) / 8;
}

}  // namespace memreuse::native
