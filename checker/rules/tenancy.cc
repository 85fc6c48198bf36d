#include "checker/rules/tenancy.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "checker/analysis/byte_ranges.h"
#include "checker/rules/address_map.h"

namespace memreuse {
namespace {

constexpr TenantId kNoTenant = UINT32_MAX;

}  // namespace

Tenancy::Tenancy(const CheckContext& context) : context_(context) {
  KeepLastReads(AssignTenants());
  displaced_spans_.resize(tenants_.size());
  displaced_.reserve(tenants_.size());
  for (std::size_t i = 1; i < block_starts_.size(); ++i)
    Stack(block_starts_[i - 1], block_starts_[i]);
}

// Returns each read's tenant.
std::vector<TenantId> Tenancy::AssignTenants() {
  const std::vector<Access>& accesses = context_.analysis.liveness().accesses;
  const ControlFlow& flow = context_.analysis.flow();
  const std::vector<bool> shared = context_.SharedStorages();
  std::vector<TenantId> tenant_of_access(accesses.size(), kNoTenant);
  std::vector<TenantId> latest(shared.size(), kNoTenant);
  tenants_.reserve(shared.size());
  const bool any_declared = std::ranges::any_of(
      context_.graph.tensors, [](const Tensor& tensor) { return bool{tensor.live}; });
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const Access& access = accesses[i];
    const auto next = static_cast<TenantId>(tenants_.size());
    if (i == 0 || flow.BlockOf(access.kernel) != flow.BlockOf(accesses[i - 1].kernel)) {
      block_starts_.push_back(next);
    }
    if (!shared[access.storage]) continue;
    TenantId& tenant = latest[access.storage];
    const bool writes = access.kind == AccessKind::kWrite;
    if (writes || tenant == kNoTenant || tenant < block_starts_.back()) {
      tenant = next;
      tenants_.push_back({access.storage, writes ? &access : nullptr});
    }
    if (!writes) tenant_of_access[i] = tenant;
    // Declared steps can hide the storages' own writes, and then only the update shows the race.
    if (any_declared && access.kind == AccessKind::kUpdate) {
      tenants_.push_back({access.storage, &access});
    }
  }
  block_starts_.push_back(static_cast<TenantId>(tenants_.size()));
  return tenant_of_access;
}

void Tenancy::KeepLastReads(const std::vector<TenantId>& tenant_of_access) {
  const std::vector<Access>& accesses = context_.analysis.liveness().accesses;
  const FlatLists<const Access*> all(tenants_.size(), [&](auto add) {
    for (std::size_t i = 0; i < accesses.size(); ++i) {
      if (tenant_of_access[i] != kNoTenant) add(tenant_of_access[i], &accesses[i]);
    }
  });
  const auto key = [this](const Access* read) {
    return std::tuple(read->bytes.begin, read->bytes.end,
                      context_.analysis.order().ChainOf(read->kernel));
  };
  reads_.reserve(all.all().size());
  first_read_.reserve(tenants_.size() + 1);
  for (TenantId id = 0; id < tenants_.size(); ++id) {
    first_read_.push_back(reads_.size());
    const auto first = reads_.insert(reads_.end(), all[id].begin(), all[id].end());
    if (all[id].size() < 2) continue;
    std::sort(first, reads_.end(), [&](const Access* a, const Access* b) {
      return key(a) != key(b) ? key(a) < key(b) : a > b;
    });
    // Between declared ranges another tensor may come, so there each read speaks only for itself.
    const auto stands_for = [&](const Access* later, const Access* earlier) {
      return key(later) == key(earlier) && !context_.graph.tensors[later->via].live;
    };
    reads_.erase(std::unique(first, reads_.end(), stands_for), reads_.end());
  }
  first_read_.push_back(reads_.size());
  read_ends_.emplace(reads_.size());
  for (std::size_t i = 0; i < reads_.size(); ++i) read_ends_->Set(i, reads_[i]->bytes.end);
}

// Lays one block's tenants over each other: first those that were already there.
void Tenancy::Stack(TenantId first, TenantId end) {
  std::map<std::uint32_t, AddressMap> spaces;
  const auto occupy = [&](TenantId id, std::span<const ByteRange> windows) {
    const std::size_t before = displaced_.size();
    for (const ByteRange window : windows) {
      const Extent extent = context_.ExtentOf(tenants_[id].storage, window);
      spaces[extent.space].Occupy(extent.bytes, id, [this](TenantId below, ByteRange bytes) {
        displaced_.push_back({below, bytes});
      });
    }
    displaced_spans_[id] = {before, displaced_.size() - before};
  };
  for (TenantId id = first; id < end; ++id) {
    if (tenants_[id].write != nullptr) continue;
    std::vector<ByteRange> windows;
    for (std::size_t i = first_read_[id]; i < first_read_[id + 1]; ++i)
      windows.push_back(reads_[i]->bytes);
    occupy(id, Merged(std::move(windows)));
  }
  for (TenantId id = first; id < end; ++id) {
    if (tenants_[id].write != nullptr) occupy(id, {&tenants_[id].write->bytes, 1});
  }
}

}  // namespace memreuse
