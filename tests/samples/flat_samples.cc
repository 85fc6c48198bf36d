#include "tests/samples/flat_samples.h"

#include <flatbuffers/flatbuffer_builder.h>
#include <fmt/core.h>

#include <cstring>
#include <stdexcept>

namespace memreuse::samples {
namespace {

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

Ref WriteTensor(SampleWriter& out, const PteTensor& tensor) {
  Ref allocation;
  if (tensor.offset) {
    allocation = out.Table({{0, tensor.memory},
                            {1, static_cast<std::uint32_t>(*tensor.offset)},
                            {2, static_cast<std::uint32_t>(*tensor.offset >> 32)}});
  }
  const Ref extra = tensor.name.empty() ? Ref() : out.Table({{1, out.Text(tensor.name)}});
  return out.Table({{0, tensor.type},
                    {2, out.List(tensor.sizes)},
                    {5, tensor.data_index},
                    {6, allocation},
                    {8, tensor.dynamism},
                    {9, extra}});
}

Ref WriteValue(SampleWriter& out, const PteValue& value) {
  const auto tagged = [&](std::uint8_t tag, Ref content) {
    return out.Table({{0, tag}, {1, content}});
  };
  if (const auto* tensor = std::get_if<PteTensor>(&value))
    return tagged(5, WriteTensor(out, *tensor));
  if (const auto* flag = std::get_if<PteBool>(&value)) {
    return tagged(3, out.Table({{0, static_cast<std::uint8_t>(flag->value)}}));
  }
  if (const auto* list = std::get_if<PteList>(&value)) {
    return tagged(list->optional ? 11 : 10, out.Table({{0, out.List(list->members)}}));
  }
  return tagged(2, out.Table({}));
}

Ref WriteMethod(SampleWriter& out, const PteMethod& method) {
  std::vector<Ref> values;
  values.reserve(method.values.size());
  for (const PteValue& value : method.values) values.push_back(WriteValue(out, value));
  std::vector<Ref> callees;  // Serves as both the operators and the delegates.
  std::vector<Ref> instructions;
  for (const PteInstruction& instruction : method.instructions) {
    Ref call;
    if (instruction.name.empty()) {
      call = out.Table({{0, instruction.args.at(0)}, {1, instruction.args.at(1)}});
    } else {
      const std::size_t dot = std::min(instruction.name.find('.'), instruction.name.size());
      const Ref overload =
          dot < instruction.name.size() ? out.Text(instruction.name.substr(dot + 1)) : Ref();
      call = out.Table(
          {{0, static_cast<std::int32_t>(callees.size())}, {1, out.List(instruction.args)}});
      callees.push_back(out.Table({{0, out.Text(instruction.name.substr(0, dot))}, {1, overload}}));
    }
    instructions.push_back(out.Table({{0, instruction.tag}, {1, call}}));
  }
  const Ref backend = out.Table({{0, out.Text("Backend")}});
  const Ref chain = out.Table({{2, out.List(instructions)}});
  return out.Table({{0, out.Text(method.name)},
                    {2, out.List(values)},
                    {3, out.List(method.inputs)},
                    {4, out.List(method.outputs)},
                    {5, out.List(std::vector{chain})},
                    {6, out.List(callees)},
                    {7, out.List(std::vector(callees.size(), backend))},
                    {8, out.List(method.memory_sizes)}});
}

class LiteWriter {
 public:
  // `outside_start` is where data that lies after the flatbuffer begins.
  LiteWriter(const LiteModel& model, std::uint64_t outside_start)
      : model_(model), outside_start_(outside_start) {}

  std::string Write() {
    buffers_.push_back(out_.Table({}));
    std::vector<Ref> subgraphs;
    subgraphs.reserve(model_.subgraphs.size());
    for (const LiteSubgraph& subgraph : model_.subgraphs)
      subgraphs.push_back(WriteSubgraph(subgraph));
    std::vector<Ref> metadata = {WriteMetadata("min_runtime_version", "1.5.0")};
    if (model_.planned) {
      const Ints header = {0, 1, static_cast<std::int32_t>(offsets_.size())};
      offsets_.insert(offsets_.begin(), header.begin(), header.end());
      std::string plan;
      for (const std::int32_t word : model_.plan_words.value_or(offsets_)) plan += BytesOf(word);
      metadata.push_back(WriteMetadata("OfflineMemoryAllocation", plan));
    }
    const Ref root = out_.Table({{0, 3U},
                                 {1, out_.List(codes_)},
                                 {2, out_.List(subgraphs)},
                                 {3, out_.Text("a sample")},
                                 {4, out_.List(buffers_)},
                                 {6, out_.List(metadata)},
                                 {20, model_.unknown_field ? 1 : 0}});
    return out_.Finish(root, "TFL3");
  }

  const std::string& outside() const { return outside_; }

 private:
  std::uint32_t WriteBuffer(const std::string& data, bool outside) {
    if (outside) {
      buffers_.push_back(
          out_.Table({{1, outside_start_ + outside_.size()}, {2, std::uint64_t{data.size()}}}));
      outside_ += data;
    } else {
      buffers_.push_back(out_.Table({{0, data.empty() ? Ref() : out_.Data(data)}}));
    }
    return static_cast<std::uint32_t>(buffers_.size() - 1);
  }

  Ref WriteMetadata(const std::string& name, const std::string& data) {
    return out_.Table({{0, out_.Text(name)}, {1, WriteBuffer(data, false)}});
  }

  Ref WriteOperator(const LiteOperator& op) {
    const std::uint8_t tag = op.code == kIf ? 92 : op.code == kWhile ? 93 : 103;
    const Ref options = op.subgraphs.empty()
                            ? Ref()
                            : out_.Table({{0, op.subgraphs.front()}, {1, op.subgraphs.back()}});
    codes_.push_back(out_.Table({{0, static_cast<std::uint8_t>(std::min(op.code, 127))},
                                 {1, out_.Text(op.custom)},
                                 {3, model_.old_codes ? 0 : op.code}}));
    return out_.Table({{0, static_cast<std::uint32_t>(codes_.size() - 1)},
                       {1, out_.List(op.inputs)},
                       {2, out_.List(op.outputs)},
                       {3, op.subgraphs.empty() ? std::uint8_t{0} : tag},
                       {4, options}});
  }

  Ref WriteSubgraph(const LiteSubgraph& subgraph) {
    std::vector<Ref> tensors;
    for (const LiteTensor& tensor : subgraph.tensors) {
      offsets_.push_back(tensor.offset);
      tensors.push_back(out_.Table({{0, out_.List(tensor.shape)},
                                    {1, tensor.type},
                                    {2, WriteBuffer(tensor.data, tensor.data_outside)},
                                    {3, out_.Text(tensor.name)},
                                    {5, static_cast<std::uint8_t>(tensor.variable)}}));
    }
    std::vector<Ref> operators;
    operators.reserve(subgraph.operators.size());
    for (const LiteOperator& op : subgraph.operators) operators.push_back(WriteOperator(op));
    return out_.Table({{0, out_.List(tensors)},
                       {1, out_.List(subgraph.inputs)},
                       {2, out_.List(subgraph.outputs)},
                       {3, out_.List(operators)}});
  }

  const LiteModel& model_;
  std::uint64_t outside_start_;
  SampleWriter out_;
  std::vector<Ref> buffers_;
  std::vector<Ref> codes_;
  Ints offsets_;
  std::string outside_;
};

}  // namespace

std::string PteFile(const std::vector<PteMethod>& methods, const std::string& segment) {
  SampleWriter out;
  std::vector<Ref> plans;
  plans.reserve(methods.size());
  for (const PteMethod& method : methods) plans.push_back(WriteMethod(out, method));
  const Ref extent = out.Table({{1, std::uint64_t{segment.size()}}});
  std::string file =
      out.Finish(out.Table({{1, out.List(plans)}, {4, out.List(std::vector{extent})}}), "ET12");
  if (segment.empty()) return file;
  constexpr std::uint32_t kHeaderBytes = 24;
  std::uint32_t root = 0;
  std::memcpy(&root, file.data(), sizeof root);
  const std::string end = BytesOf(std::uint64_t{file.size() + kHeaderBytes});
  return BytesOf(root + kHeaderBytes) + "ET12eh00" + BytesOf(kHeaderBytes) + end + end +
         file.substr(8) + segment;
}

LiteTensor& LiteModel::tensor(const std::string& name) {
  for (LiteSubgraph& subgraph : subgraphs) {
    for (LiteTensor& each : subgraph.tensors) {
      if (each.name == name) return each;
    }
  }
  throw std::out_of_range(name);
}

std::string TfliteFile(const LiteModel& model) {
  const std::size_t flatbuffer_bytes = LiteWriter(model, 2).Write().size();
  LiteWriter writer(model, flatbuffer_bytes);
  const std::string flatbuffer = writer.Write();
  return flatbuffer + writer.outside();
}

std::string AsCArray(const std::string& bytes) {
  std::string text = "unsigned char model_tflite[] = {";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text += fmt::format("{}{}0x{:02x}", i == 0 ? "" : ",", i % 12 == 0 ? "\n  " : " ",
                        static_cast<unsigned char>(bytes[i]));
  }
  return text + fmt::format("\n}};\nunsigned int model_tflite_len = {};\n", bytes.size());
}

}  // namespace memreuse::samples
