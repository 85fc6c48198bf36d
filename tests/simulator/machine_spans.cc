// Which bytes a tensor stands for: through its aliases, and less its gaps and zeros.
#include <algorithm>

#include "tests/simulator/machine.h"

namespace memreuse::simulator {

void Machine::CutOut(ByteRange hole, Runs& runs) {
  std::vector<ByteRange> rest;
  for (const ByteRange& run : runs) {
    rest.push_back(Intersect(run, {0, hole.begin}));
    rest.push_back(Intersect(run, {hole.end, run.end}));
  }
  std::erase_if(rest, [](ByteRange run) { return run.empty(); });
  runs.swap(rest);
}

Machine::Span Machine::SpanOfStorage(TensorId storage) const {
  const Place place = *places_[storage];
  return {storage,
          storage,
          storage,
          place,
          {place.offset, place.offset + graph_.tensors[storage].size}};
}

// The part of `base` that a view, ref or choice of it stands for.
Machine::Span Machine::Narrow(Span base, TensorId alias) const {
  const Tensor& described = graph_.tensors[alias];
  base.tensor = alias;
  if (described.alias) base.place.offset += described.alias->offset;
  base.bytes = Intersect(base.bytes, {base.place.offset, base.place.offset + ExtentOf(described)});
  return base;
}

// None for a container, and for a chosen tensor that is not yet bound.
std::optional<Machine::Span> Machine::Locate(TensorId tensor, const State& state) const {
  const Tensor& described = graph_.tensors[tensor];
  if (described.container || (described.choice && state.made[tensor] == 0)) return std::nullopt;
  if (described.IsStorage()) return SpanOfStorage(tensor);
  const std::optional<Span> base =
      Locate(described.alias ? described.alias->of : (*described.choice)[state.made[tensor] - 1].of,
             state);
  if (!base) return std::nullopt;
  Span span = Narrow(*base, tensor);
  if (state.carried[tensor] == kLeftBehind) span.holder = tensor;
  return span;
}

// All that Locate() may answer, however the choices are bound.
std::vector<Machine::Span> Machine::PossibleSpans(TensorId tensor) const {
  const Tensor& described = graph_.tensors[tensor];
  if (described.container) return {};
  if (described.IsStorage()) return {SpanOfStorage(tensor)};
  std::vector<Span> spans;
  const auto add = [&](TensorId base) {
    for (const Span& span : PossibleSpans(base)) spans.push_back(Narrow(span, tensor));
  };
  if (described.alias) {
    add(described.alias->of);
  } else {
    for (const Binding& binding : *described.choice) add(binding.of);
  }
  return spans;
}

Machine::Runs Machine::RowsOf(const Span& span) const {
  const Tensor& tensor = graph_.tensors[span.tensor];
  if (!tensor.alias || tensor.alias->rows == 1) return {span.bytes};
  Runs rows;
  for (std::uint64_t row = 0; row < tensor.alias->rows; ++row) {
    const Bytes begin = span.place.offset + row * tensor.alias->stride;
    rows.push_back(Intersect(span.bytes, {begin, begin + tensor.size / tensor.alias->rows}));
  }
  return rows;
}

// `zeroed` counts the tensor's own bytes, row after row.
void Machine::AddZeros(TensorId tensor) {
  const Tensor& described = graph_.tensors[tensor];
  for (Span span : PossibleSpans(tensor)) {
    const Runs rows = RowsOf(span);
    const Bytes length = described.size / rows.size();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const ByteRange& zeroed : *described.zeroed) {
        const ByteRange part = Intersect(zeroed, {row * length, (row + 1) * length});
        const Bytes begin = rows[row].begin + part.begin - row * length;
        span.bytes = Intersect(rows[row], {begin, begin + part.size()});
        if (!span.bytes.empty()) zeros_.push_back(span);
      }
    }
  }
}

// Less its storage's zeroed bytes, which hold no value that was written for it.
Machine::Runs Machine::BytesOf(const Span& span) const {
  Runs runs = RowsOf(span);
  for (const Span& zeros : zeros_) {
    if (zeros.storage == span.storage) CutOut(zeros.bytes, runs);
  }
  return runs;
}

Machine::Runs Machine::Shared(const Span& a, const Span& b) const {
  Runs shared;
  if (a.place.space != b.place.space || Intersect(a.bytes, b.bytes).empty()) return shared;
  for (const ByteRange& ours : BytesOf(a)) {
    for (const ByteRange& theirs : BytesOf(b)) {
      if (!Intersect(ours, theirs).empty()) shared.push_back(Intersect(ours, theirs));
    }
  }
  return shared;
}

}  // namespace memreuse::simulator
