#include <fmt/core.h>

#include <cstring>
#include <map>

#include "tests/samples/flat_samples.h"
#include "tests/samples/sample_writer.h"

namespace memreuse::samples {
namespace {

class PteWriter {
 public:
  explicit PteWriter(const PteLayout& layout) : layout_(layout) {}

  std::string Write(const std::vector<PteMethod>& methods) {
    std::vector<Ref> plans;
    plans.reserve(methods.size());
    for (const PteMethod& method : methods) plans.push_back(WriteMethod(method));
    const Ref extent = out_.Table({{1, std::uint64_t{layout_.segment.size()}}});
    const Ref states = out_.Table({{1, out_.List(layout_.initial_states)}});
    return out_.Finish(out_.Table({{1, out_.List(plans)},
                                   {3, out_.List(blobs_)},
                                   {4, out_.List(std::vector{extent})},
                                   {5, out_.Table({{1, out_.List(layout_.constants)}})},
                                   {6, out_.List(std::vector{states})}}),
                       "ET12");
  }

 private:
  // From this level of sharing on, the first thing that was written under `key` serves for all.
  Ref Shared(int level, const std::string& key, Ref written) {
    if (layout_.sharing < level) return written;
    return shared_.try_emplace(std::to_string(level) + key, written).first->second;
  }

  Ref WriteTensor(const PteTensor& tensor) {
    const std::uint64_t offset = tensor.offset.value_or(0);
    std::string key = fmt::format("{}+{}", tensor.memory, offset);
    Ref allocation;
    if (tensor.offset) {
      allocation = Shared(1, key,
                          out_.Table({{0, tensor.memory},
                                      {1, static_cast<std::uint32_t>(offset)},
                                      {2, static_cast<std::uint32_t>(offset >> 32)}}));
    }
    const Ref extra = tensor.name.empty() ? Ref() : out_.Table({{1, out_.Text(tensor.name)}});
    key += fmt::format(" {} {} {}", allocation.o, tensor.type, tensor.name);
    for (const std::int32_t size : tensor.sizes) key += fmt::format(" {}", size);
    const Ref table =
        Shared(2, key,
               out_.Table({{0, tensor.type},
                           {2, out_.List(tensor.sizes)},
                           {3, tensor.dim_order ? out_.Data(*tensor.dim_order) : Ref()},
                           {5, tensor.data_index},
                           {6, allocation},
                           {8, tensor.dynamism},
                           {9, extra}}));
    return Shared(3, key, Tagged(5, table));
  }

  Ref Tagged(std::uint8_t tag, Ref content) { return out_.Table({{0, tag}, {1, content}}); }

  Ref WriteValue(const PteValue& value) {
    if (const auto* tensor = std::get_if<PteTensor>(&value)) return WriteTensor(*tensor);
    if (const auto* flag = std::get_if<PteBool>(&value)) {
      return Tagged(3, out_.Table({{0, static_cast<std::uint8_t>(flag->value)}}));
    }
    if (const auto* list = std::get_if<PteList>(&value)) {
      return Tagged(list->optional ? 11 : 10, out_.Table({{0, out_.List(list->members)}}));
    }
    if (const auto* list = std::get_if<PteInts>(&value)) {
      return Tagged(7, out_.Table({{0, out_.List(list->members)}}));
    }
    return Tagged(2, out_.Table({{0, static_cast<std::uint64_t>(std::get<PteInt>(value).value)}}));
  }

  Ref WriteOperator(const std::string& name) {
    const std::size_t dot = std::min(name.find('.'), name.size());
    const Ref overload = dot < name.size() ? out_.Text(name.substr(dot + 1)) : Ref();
    return out_.Table({{0, out_.Text(name.substr(0, dot))}, {1, overload}});
  }

  Ref WriteDelegate(const PteInstruction& call) {
    const Ref code = out_.Table({{1, static_cast<std::uint32_t>(blobs_.size())}});
    blobs_.push_back(out_.Table({{0, out_.Data(call.data)}}));
    return out_.Table({{0, out_.Text(call.name)}, {1, code}});
  }

  Ref WriteMethod(const PteMethod& method) {
    std::vector<Ref> values;
    values.reserve(method.values.size());
    for (const PteValue& value : method.values) values.push_back(WriteValue(value));
    std::vector<Ref> operators;
    std::vector<Ref> delegates;
    std::vector<Ref> instructions;
    for (const PteInstruction& each : method.instructions) {
      Ref call;
      if (each.name.empty()) {
        call = out_.Table({{0, each.args.at(0)}, {1, each.args.at(1)}});
      } else {
        std::vector<Ref>& callees = each.tag == 2 ? delegates : operators;
        call =
            out_.Table({{0, static_cast<std::int32_t>(callees.size())}, {1, out_.List(each.args)}});
        callees.push_back(each.tag == 2 ? WriteDelegate(each) : WriteOperator(each.name));
      }
      instructions.push_back(Tagged(each.tag, call));
    }
    const Ref chain = out_.Table({{2, out_.List(instructions)}});
    std::string sizes = "sizes";
    for (const std::int64_t size : method.memory_sizes) sizes += fmt::format(" {}", size);
    return out_.Table({{0, out_.Text(method.name)},
                       {2, out_.List(values)},
                       {3, out_.List(method.inputs)},
                       {4, out_.List(method.outputs)},
                       {5, out_.List(std::vector{chain})},
                       {6, out_.List(operators)},
                       {7, out_.List(delegates)},
                       {8, Shared(3, sizes, out_.List(method.memory_sizes))}});
  }

  const PteLayout& layout_;
  SampleWriter out_;
  std::vector<Ref> blobs_;
  std::map<std::string, Ref> shared_;
};

}  // namespace

std::string PteFile(const std::vector<PteMethod>& methods, const PteLayout& layout) {
  std::string file = PteWriter(layout).Write(methods);
  if (layout.segment.empty()) return file;
  constexpr std::uint32_t kHeaderBytes = 32;
  std::uint32_t root = 0;
  std::memcpy(&root, file.data(), sizeof root);
  const std::uint64_t end = file.size() + kHeaderBytes;
  const std::uint64_t base = (end + 127) / 128 * 128;
  return BytesOf(root + kHeaderBytes) + "ET12eh00" + BytesOf(kHeaderBytes) + BytesOf(end) +
         BytesOf(base) + BytesOf(std::uint64_t{layout.segment.size()}) + file.substr(8) +
         std::string(base - end, '\0') + layout.segment;
}

// A builder writes from the end of the file to its start.
std::string BundledFile(const std::string& program, bool program_first) {
  SampleWriter out;
  const Ref input = out.Table({{0, std::uint8_t{1}}, {1, out.Table({{2, out.Data("test data")}})}});
  Ref bytes = program_first ? Ref() : out.Data(program);
  const Ref test = out.Table({{0, out.List(std::vector{input})}});
  const Ref suite = out.Table({{0, out.Text("forward")}, {1, out.List(std::vector{test})}});
  const Ref suites = out.List(std::vector{suite});
  if (program_first) bytes = out.Data(program);
  return out.Finish(out.Table({{1, suites}, {2, bytes}}), "BP08");
}

std::string XnnpackData(std::size_t inputs, std::size_t results) {
  SampleWriter out;
  return out.Finish(out.Table({{4, out.List(Ints(inputs))}, {5, out.List(Ints(results))}}), "XN01");
}

}  // namespace memreuse::samples
