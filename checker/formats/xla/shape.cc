#include "checker/formats/xla/shape.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "checker/formats/text/scanner.h"
#include "checker/model/limits.h"

namespace memreuse::xla {
namespace {

constexpr std::size_t kMaxShapeBytes = 512;  // Of one array's text.
constexpr std::uint64_t kMaxElementBits = 128;
constexpr Bytes kLeastPointerBytes = 4;
constexpr auto kMaxCount = static_cast<std::int64_t>(kMaxNumber);

// A type's name is its class, its width and perhaps its encoding: "s4", "bf16", "f8e4m3fn", "c64".
std::uint64_t WidthOf(std::string_view type) {
  if (type == "pred") return 8;
  const Index numbers = NumbersIn(type);
  const bool known =
      !numbers.empty() && numbers[0] > 0 && numbers[0] <= std::int64_t{kMaxElementBits};
  return known ? numbers[0] : 0;
}

// `details` follows the colon of a layout. Only E(n) or tiles pack elements closer than a byte.
void SetElement(std::string_view type, std::string_view details, ArrayShape& shape) {
  const std::uint64_t width = WidthOf(type);
  shape.tiled = details.find("T(") != details.npos;
  shape.bits = shape.tiled ? width : (width + 7) / 8 * 8;
  if (const std::size_t at = details.find("E("); at != details.npos) {
    const Index packed = NumbersIn(details.substr(at));
    if (!packed.empty() && packed[0] > 0)
      shape.bits = std::min<std::uint64_t>(packed[0], kMaxElementBits);
  }
  // A complex number is aligned as its parts are.
  shape.alignment = std::max<Bytes>(1, width / (type.starts_with('c') ? 16 : 8));
}

Need NeedOf(std::string_view text) {
  const std::optional<ArrayShape> shape = ParseArrayShape(text);
  if (!shape || shape->count == 0) return {};
  const Bytes size = (static_cast<Bytes>(shape->count) * shape->bits + 7) / 8;
  return {std::min<Bytes>(size, kMaxNumber), shape->alignment};
}

// Takes an array's shape, whose dimensions and layout hold commas and parentheses of their own.
std::string_view TakeArray(Scanner& text) {
  const bool buffer = text.Skip("b(");  // As a custom call's pinned operand is written.
  const std::string_view rest = text.rest();
  text.TakeUntil("]");
  text.Skip("]");
  if (text.Skip("{")) {
    text.TakeUntil("}");
    text.Skip("}");
  }
  const std::string_view array = rest.substr(0, rest.size() - text.rest().size());
  if (buffer) text.Skip(")");
  return array;
}

void VisitNeeds(Scanner& text, const std::string& index, std::size_t depth,
                const std::function<void(const std::string&, Need)>& visit) {
  if (text.Skip("/*")) {
    text.TakeUntil("/");
    text.Skip("/");
  }
  if (depth == kMaxRegionDepth || !text.Skip("(")) return visit(index, NeedOf(TakeArray(text)));
  Bytes elements = 0;
  for (; !text.done() && !text.Skip(")"); ++elements) {
    VisitNeeds(text, index + (index.empty() ? "" : ",") + std::to_string(elements), depth + 1,
               visit);
    text.Skip(",");
    text.SkipSpaces();
  }
  visit(index, {elements * kLeastPointerBytes, elements == 0 ? 1 : kLeastPointerBytes});
}

}  // namespace

std::int64_t ArrayShape::PositionOf(const Index& index) const {
  std::int64_t position = 0;
  std::int64_t stride = 1;
  for (const std::int64_t dimension : minor_to_major) {
    position += index[dimension] * stride;
    stride *= dimensions[dimension];
  }
  return position;
}

Index ArrayShape::IndexAt(std::int64_t position) const {
  Index index(dimensions.size());
  for (const std::int64_t dimension : minor_to_major) {
    index[dimension] = position % dimensions[dimension];
    position /= dimensions[dimension];
  }
  return index;
}

ArrayShape ArrayShape::RowMajor() const {
  ArrayShape shape = *this;
  shape.minor_to_major.resize(dimensions.size());
  std::iota(shape.minor_to_major.rbegin(), shape.minor_to_major.rend(), 0);
  return shape;
}

std::optional<ArrayShape> ParseArrayShape(std::string_view text) {
  if (text.size() > kMaxShapeBytes || text.starts_with('(')) return std::nullopt;
  Scanner scanner(text, 0);
  const std::string_view type = scanner.TakeUntil("[");
  const std::string_view dimensions = scanner.TakeUntil("]");
  if (!scanner.Skip("]") || dimensions.find_first_of("?-") != dimensions.npos) return std::nullopt;
  ArrayShape shape = ArrayShape{.dimensions = NumbersIn(dimensions)}.RowMajor();
  for (const std::int64_t size : shape.dimensions)
    shape.count = size != 0 && shape.count > kMaxCount / size ? kMaxCount : shape.count * size;
  const Index order = NumbersIn(scanner.TakeUntil(":}"));
  if (std::ranges::is_permutation(order, shape.minor_to_major)) shape.minor_to_major = order;
  SetElement(type, scanner.rest(), shape);
  return shape;
}

Index NumbersIn(std::string_view text) {
  Index numbers;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    std::int64_t number = kMaxCount;  // It stays if the digits are too many.
    const char* const next = std::from_chars(at, end, number).ptr;
    if (next != at) numbers.push_back(std::clamp(number, -kMaxCount, kMaxCount));
    at = std::max(next, at + 1);
  }
  return numbers;
}

void ForEachNeed(std::string_view shape,
                 const std::function<void(const std::string&, Need)>& visit) {
  Scanner text(shape, 0);
  VisitNeeds(text, "", 0, visit);
}

Need OwnNeed(std::string_view shape) {
  Need own;
  ForEachNeed(shape, [&](const std::string& index, Need need) {
    if (index.empty()) own = need;
  });
  return own;
}

}  // namespace memreuse::xla
