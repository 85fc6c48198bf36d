// Builds flatbuffers by slot number.
#pragma once

#include <flatbuffers/flatbuffer_builder.h>

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace memreuse::samples {

using Ref = flatbuffers::Offset<void>;

struct Field {
  int slot = 0;
  std::variant<Ref, std::uint8_t, std::uint32_t, std::int32_t, std::uint64_t> value;
};

class SampleWriter {
 public:
  template <typename T>
  Ref List(const std::vector<T>& elements) {
    return builder_.CreateVector(elements).Union();
  }
  Ref Text(const std::string& text) { return builder_.CreateString(text).Union(); }
  Ref Data(const std::string& bytes) {
    builder_.ForceVectorAlignment(bytes.size(), 1, 16);
    return List(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
  }

  // A null Ref and a zero are left out.
  Ref Table(const std::vector<Field>& fields) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const Field& field : fields) {
      std::visit([&](auto value) { Add(flatbuffers::FieldIndexToOffset(field.slot), value); },
                 field.value);
    }
    return {builder_.EndTable(start)};
  }

  std::string Finish(Ref root, const char* identifier) {
    builder_.Finish(root, identifier);
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  void Add(flatbuffers::voffset_t field, Ref target) { builder_.AddOffset(field, target); }
  template <typename T>
  void Add(flatbuffers::voffset_t field, T number) {
    builder_.AddElement<T>(field, number, 0);
  }

  flatbuffers::FlatBufferBuilder builder_;
};

template <typename T>
std::string BytesOf(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace memreuse::samples
