// Who followed whom on each byte, block by block. It does not depend on the order between streams,
// so all that has to be asked of that order is known before the first answer.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "checker/analysis/max_tree.h"
#include "checker/rules/check_context.h"
#include "checker/support/flat_lists.h"

namespace memreuse {

using TenantId = std::uint32_t;

// One value of a storage within one block.
struct Tenant {
  TensorId storage = 0;
  const Access* write = nullptr;  // Null if the value was there when the block began.
};

// Some addresses that a tenant had.
struct Holding {
  TenantId tenant = 0;
  ByteRange bytes;
};

class Tenancy {
 public:
  explicit Tenancy(const CheckContext& context);

  // Those with a write come in the listed order.
  const std::vector<Tenant>& tenants() const { return tenants_; }
  // What the tenant took its bytes from directly, by address.
  std::span<const Holding> Displaced(TenantId tenant) const {
    return std::span(displaced_)
        .subspan(displaced_spans_[tenant].first, displaced_spans_[tenant].count);
  }

  // Calls `visit(access)` for the last uses of those addresses: each read of them that no later one
  // on its chain stands for, and the write unless a read with a derived life stands for that.
  template <typename Visit>
  void ForEachLastUse(const Holding& holding, Visit visit) const {
    const Tenant& tenant = tenants_[holding.tenant];
    const Bytes origin = context_.ExtentOf(tenant.storage, {}).bytes.begin;
    const auto first = reads_.begin() + first_read_[holding.tenant];
    const auto end = std::partition_point(
        first, reads_.begin() + first_read_[holding.tenant + 1],
        [&](const Access* read) { return origin + read->bytes.begin < holding.bytes.end; });
    bool any = false;
    read_ends_->ForEachAbove(first - reads_.begin(), end - reads_.begin(),
                             holding.bytes.begin - origin, [&](std::size_t index) {
                               any = any || !context_.graph.tensors[reads_[index]->via].live;
                               visit(*reads_[index]);
                             });
    if (!any && tenant.write != nullptr) visit(*tenant.write);
  }

 private:
  struct Slice {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::vector<TenantId> AssignTenants();
  void KeepLastReads(const std::vector<TenantId>& tenant_of_access);
  void Stack(TenantId first, TenantId end);

  const CheckContext& context_;
  std::vector<Tenant> tenants_;
  std::vector<TenantId> block_starts_;
  std::vector<const Access*> reads_;  // By tenant, then by first byte.
  std::vector<std::size_t> first_read_;
  std::optional<MaxTree> read_ends_;
  std::vector<Holding> displaced_;
  std::vector<Slice> displaced_spans_;
};

}  // namespace memreuse
