// A document's kernels as something to put in another order: the graph to search, what may not
// move in it, and the document that an order gives. For a TFLite model that is a new file.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "checker/formats/tflite/translation.h"
#include "checker/planners/reorder/lowering.h"

namespace memreuse::reorder {

// `order` lists the old steps, and must keep each kernel between the same edges of regions.
Document WithKernelOrder(Document document, std::span<const KernelId> order);

class MovableKernels {
 public:
  // The document must outlive this. Throws InputError, with the reason, if its order cannot change.
  explicit MovableKernels(const Document& document);

  const Document& graph() const { return model_ ? model_->document : document_; }
  const Restrictions& restrictions() const { return restrictions_; }

  // `order` is of graph()'s kernels. Throws std::logic_error if the verifier does not accept it.
  Document InOrder(std::span<const KernelId> order) const;

 private:
  void RestrictOperators();

  const Document& document_;
  std::optional<tflite::Translation> model_;
  Restrictions restrictions_;
};

}  // namespace memreuse::reorder
