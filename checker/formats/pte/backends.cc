#include "checker/formats/pte/backends.h"

#include <algorithm>
#include <cstdint>

#include "checker/formats/flatbuffer/flat_table.h"
#include "checker/model/document.h"
#include "checker/support/input_error.h"

namespace memreuse::pte {
namespace {

constexpr std::string_view kXnnpack = "XnnpackBackend";
constexpr std::string_view kEthosU = "EthosUBackend";

// ExecuTorch's own. Their code is compiled before memory is planned, so it cannot hold the plan.
constexpr std::string_view kOwnBackends[] = {
    kXnnpack,     kEthosU,         "CoreMLBackend",     "CudaBackend",     "EnnBackend",
    "MLXBackend", "MPSBackend",    "MetalBackend",      "NeutronBackend",  "QnnBackend",
    "VgfBackend", "VulkanBackend", "NeuropilotBackend", "OpenvinoBackend",
};

// A flatbuffer that lists the ids of both, perhaps behind a header that locates it.
std::optional<DelegateSignature> XnnpackSignature(std::string_view data) {
  constexpr std::size_t kHeaderBytes = 30;
  constexpr std::size_t kWord = sizeof(std::uint32_t);
  if (data.size() < kHeaderBytes) return std::nullopt;
  if (data.substr(kWord).starts_with("XH00")) {
    const std::size_t start = LoadNumber<std::uint32_t>(data.substr(10));
    data = data.substr(std::min(start, data.size()), LoadNumber<std::uint32_t>(data.substr(14)));
  }
  if (data.size() < kWord || !data.substr(kWord).starts_with("XN0")) return std::nullopt;
  try {
    FlatFile file(data);
    const FlatTable graph = file.Root("XNNGraph");
    return DelegateSignature{graph.Elements(4, kWord).size() / kWord,
                             graph.Elements(5, kWord).size() / kWord};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// A few blocks, each a name, a size and data. That of "inputs" and "outputs" starts with a count.
std::optional<DelegateSignature> VelaSignature(std::string_view data) {
  constexpr std::size_t kNameBytes = 16;
  constexpr std::size_t kHeadBytes = 32;
  constexpr int kMaxBlocks = 32;
  DelegateSignature signature;
  for (int block = 0; block < kMaxBlocks && data.size() > kHeadBytes + kNameBytes; ++block) {
    const std::size_t count = LoadNumber<std::uint32_t>(data.substr(kHeadBytes));
    if (data.starts_with("inputs")) signature.inputs = count;
    if (data.starts_with("outputs")) signature.results = count;
    const Bytes size = RoundUp(LoadNumber<std::uint32_t>(data.substr(kNameBytes)), kNameBytes);
    data.remove_prefix(std::min<Bytes>(kHeadBytes + size, data.size()));
  }
  return signature.results > 0 ? std::optional(signature) : std::nullopt;
}

}  // namespace

bool TakesAnyAddress(std::string_view backend) {
  return std::ranges::count(kOwnBackends, backend) > 0;
}

Bytes ArenaPadding(std::string_view backend) { return backend == kXnnpack ? 64 : 0; }

std::optional<DelegateSignature> SignatureOf(std::string_view backend, std::string_view data) {
  if (backend == kXnnpack) return XnnpackSignature(data);
  return backend == kEthosU ? VelaSignature(data) : std::nullopt;
}

}  // namespace memreuse::pte
