#include "tests/samples/flat_samples.h"

#include <fmt/core.h>

#include <stdexcept>

#include "tests/samples/sample_writer.h"

namespace memreuse::samples {
namespace {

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
