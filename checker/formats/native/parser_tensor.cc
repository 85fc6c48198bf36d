#include <fmt/core.h>

#include "checker/formats/native/dtype.h"
#include "checker/formats/native/parser.h"
#include "checker/support/text.h"

namespace memreuse::native {

void Parser::ReadTensor(Json value, Tensor& tensor) {
  static constexpr std::string_view kNames[] = {
      "id",        "size",          "shape",    "dtype",
      "kind",      "may_overwrite", "live",     "view",
      "ref",       "preserve",      "external", "alignment",
      "arena",     "container",     "choice",   "unproven_overwrite",
      "unchecked", "uncounted",     "location", "scope",
      "over_read", "zeroed"};
  const std::size_t start = json_.OffsetOf(value);
  bool has_size = false;
  bool has_dimensions = false;
  json_.Members(
      value, {"a tensor", 1, kNames}, tensor.attrs, [&](std::string_view key, Json member) {
        if (key == "id") {
          tensor.id = Define(tensors_, "tensor", member);
        } else if (key == "size") {
          tensor.size = json_.Whole(member);
          has_size = true;
        } else if (key == "shape") {
          std::vector<std::uint64_t>& dimensions = tensor.shape.Ensure().dimensions;
          json_.Elements(member,
                         [&](Json dimension) { dimensions.push_back(json_.Whole(dimension)); });
          has_dimensions = true;
        } else if (key == "dtype") {
          const std::string& dtype = tensor.shape.Ensure().dtype = json_.String(member);
          if (BitsOf(dtype)) return;
          json_.Refuse(json_.OffsetOf(member),
                       fmt::format("unknown dtype {}; the nearest known one is \"{}\"",
                                   Quote(dtype), NearestDtype(dtype)));
        } else {
          ReadRareTensorKey(key, member, tensor);
        }
      });
  SettleSize(start, has_size, has_dimensions, tensor);
}

void Parser::ReadRareTensorKey(std::string_view key, Json value, Tensor& tensor) {
  if (key == "kind") tensor.kind = ReadKind(value);
  if (key == "may_overwrite")
    json_.Elements(value, [&](Json entry) { ReadOverwrite(entry, tensor); });
  if (key == "over_read") tensor.over_read = json_.Whole(value);
  if (key == "zeroed")
    json_.Elements(value, [&](Json bytes) { tensor.zeroed.Ensure().push_back(ReadBytes(bytes)); });
  if (key == "preserve") tensor.preserve = json_.Bool(value);
  if (key == "external") tensor.external = json_.Bool(value);
  if (key == "container") tensor.container = json_.Bool(value);
  if (key == "unchecked") tensor.unchecked = json_.Bool(value);
  if (key == "uncounted") tensor.uncounted = json_.Bool(value);
  if (key == "alignment") tensor.alignment = json_.Positive(value);
  if (key == "arena") tensor.arena = std::string(json_.String(value));
  if (key == "location") tensor.location = ReadLocation(value);
  if (key == "scope") tensor.scope = std::string(json_.String(value));
  if (key == "view" || key == "ref") {
    if (tensor.alias) json_.Refuse(json_.OffsetOf(value), "a tensor is a view or a ref, not both");
    tensor.alias = ReadAlias(value, key == "view" ? AliasKind::kView : AliasKind::kRef);
  }
  if (key == "live") {
    std::vector<StepRange>& live = tensor.live.Ensure();
    json_.Elements(value, [&](Json steps) { live.push_back(ReadSteps(steps)); });
  }
  if (key == "choice") {
    std::vector<Binding>& choice = tensor.choice.Ensure();
    json_.Elements(value, [&](Json binding) { choice.push_back(ReadBinding(binding)); });
  }
  if (key == "unproven_overwrite") {
    std::vector<UnprovenOverwrite>& entries = tensor.unproven_overwrite.Ensure();
    json_.Elements(value, [&](Json entry) { entries.push_back(ReadUnprovenOverwrite(entry)); });
  }
}

void Parser::SettleSize(std::size_t offset, bool has_size, bool has_dimensions,
                        Tensor& tensor) const {
  const auto refuse = [&](const std::string& why) {
    json_.Refuse(offset, fmt::format("tensor {} {}", Quote(tensor.id), why));
  };
  if (!tensor.shape) {
    if (!has_size) refuse(R"(needs "size", or "shape" and "dtype")");
    return;
  }
  if (!has_dimensions) refuse(R"(has "dtype" but no "shape"; the two go together)");
  if (tensor.shape->dtype.empty()) refuse(R"(has "shape" but no "dtype"; the two go together)");
  const std::optional<Bytes> size = SizeOf(*tensor.shape);
  if (!size) refuse("has a shape that is too large; the limit is 2^53 - 1 bytes");
  if (has_size && tensor.size != *size) {
    refuse(fmt::format("has size {}, but its shape and dtype need {}", tensor.size,
                       FormatCount(*size, "byte")));
  }
  tensor.size = *size;
}

TensorKind Parser::ReadKind(Json value) {
  const std::string_view name = json_.String(value);
  for (const TensorKind kind :
       {TensorKind::kIntermediate, TensorKind::kInput, TensorKind::kConstant, TensorKind::kState}) {
    if (name == KindName(kind)) return kind;
  }
  json_.Refuse(json_.OffsetOf(value),
               fmt::format("unknown kind {}; the kinds are intermediate, input, constant and state",
                           Quote(name)));
}

Alias Parser::ReadAlias(Json value, AliasKind kind) {
  static constexpr std::string_view kNames[] = {"of", "offset", "rows", "stride"};
  Alias alias = {.kind = kind};
  json_.Members(value, {kind == AliasKind::kView ? "a view" : "a ref", 1, kNames}, alias.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "of") alias.of = Use(tensors_, member);
                  if (key == "offset") alias.offset = json_.Whole(member);
                  if (key == "rows") alias.rows = json_.Positive(member);
                  if (key == "stride") alias.stride = json_.Whole(member);
                });
  return alias;
}

StepRange Parser::ReadSteps(Json value) {
  const std::size_t start = json_.OffsetOf(value);
  StepRange steps;
  std::size_t count = 0;
  json_.Elements(value,
                 [&](Json step) { (count++ == 0 ? steps.first : steps.end) = json_.Signed(step); });
  if (count != 2) json_.Refuse(start, "a live range is two steps, [first, end]");
  if (steps.end < steps.first) {
    json_.Refuse(start, fmt::format("the live range [{}, {}] ends before it starts", steps.first,
                                    steps.end));
  }
  return steps;
}

ByteRange Parser::ReadBytes(Json value) {
  const std::size_t start = json_.OffsetOf(value);
  ByteRange bytes;
  std::size_t count = 0;
  json_.Elements(value,
                 [&](Json byte) { (count++ == 0 ? bytes.begin : bytes.end) = json_.Whole(byte); });
  if (count != 2) json_.Refuse(start, "a range of bytes is two numbers, [begin, end]");
  return bytes;
}

void Parser::ReadOverwrite(Json value, Tensor& tensor) {
  if (!json_.IsObject(value)) return tensor.may_overwrite.push_back(Use(tensors_, value));
  static constexpr std::string_view kNames[] = {"of", "lead"};
  ShiftedOverwrite& entry = tensor.shifted_overwrite.Ensure().emplace_back();
  json_.Members(value, {"a shifted permission", 2, kNames}, entry.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "of") entry.of = Use(tensors_, member);
                  if (key == "lead") entry.lead = json_.Whole(member);
                });
}

Location Parser::ReadLocation(Json value) {
  static constexpr std::string_view kNames[] = {"file", "line", "column"};
  Location location;
  json_.Members(value, {"a location", 1, kNames}, location.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "file") location.file = json_.String(member);
                  if (key == "line") location.line = json_.Whole(member);
                  if (key == "column") location.column = json_.Whole(member);
                });
  return location;
}

Binding Parser::ReadBinding(Json value) {
  static constexpr std::string_view kNames[] = {"kernel", "of"};
  Binding binding;
  json_.Members(value, {"a choice", 2, kNames}, binding.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "kernel") binding.kernel = Use(kernels_, member);
                  if (key == "of") binding.of = Use(tensors_, member);
                });
  return binding;
}

UnprovenOverwrite Parser::ReadUnprovenOverwrite(Json value) {
  static constexpr std::string_view kNames[] = {"of", "reason"};
  UnprovenOverwrite entry;
  json_.Members(value, {"an unproven overwrite", 2, kNames}, entry.attrs,
                [&](std::string_view key, Json member) {
                  if (key == "of") entry.of = Use(tensors_, member);
                  if (key == "reason") entry.reason = json_.String(member);
                });
  return entry;
}

}  // namespace memreuse::native
