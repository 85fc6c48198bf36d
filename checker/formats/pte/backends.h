// What is known of the backends that delegates run on.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "checker/support/bytes.h"

namespace memreuse::pte {

// Whether the backend is known to learn its arguments' addresses only when it is called.
bool TakesAnyAddress(std::string_view backend);

// The bytes that it may read past a tensor, which the exporter adds to each arena of the method.
Bytes ArenaPadding(std::string_view backend);

// A call lists a delegate's inputs and then its results, and does not say where they part.
struct DelegateSignature {
  std::size_t inputs = 0;
  std::size_t results = 0;
};

// From the delegate's own data, for XNNPACK and Ethos-U. None if that cannot be understood.
std::optional<DelegateSignature> SignatureOf(std::string_view backend, std::string_view data);

}  // namespace memreuse::pte
