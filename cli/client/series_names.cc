#include "cli/client/series_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

namespace memreuse::client {
namespace {

// Without the "#3fa9c1" of a namesake, or the "#2" that earlier clients gave one.
std::string StemOf(const std::string& name) {
  const std::size_t mark = name.find_last_not_of("0123456789abcdef-");
  return mark != std::string::npos && name[mark] == '#' ? name.substr(0, mark) : name;
}

// "a/b/c", "b/c" and "c".
std::vector<std::string> EndsOf(const std::string& place) {
  std::vector<std::string> ends = {place};
  for (std::size_t at = place.find('/'); at != std::string::npos; at = place.find('/', at + 1)) {
    ends.push_back(place.substr(at + 1));
  }
  return ends;
}

// Infinite if they are equal; else how many of their last parts are.
double Closeness(std::string_view a, std::string_view b) {
  if (a == b) return std::numeric_limits<double>::infinity();
  const std::string first = fmt::format("/{}", a);
  const std::string second = fmt::format("/{}", b);
  const auto end =
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first;
  return static_cast<double>(std::count(first.rbegin(), end, '/'));
}

struct PossiblePair {
  std::size_t input = 0;
  std::size_t series = 0;
  std::tuple<double, bool, bool, bool, bool, double> distance;
};

class SeriesPairer {
 public:
  SeriesPairer(std::span<const NamedInput> inputs, std::span<EarlierSeries> earlier)
      : inputs_(inputs), earlier_(earlier), pairing_(inputs.size()), taken_(earlier.size()) {
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      by_name_.emplace(earlier[i].name, i);
      by_stem_.emplace(StemOf(earlier[i].name), i);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto named = by_name_.find(inputs[i].series);
      if (named == by_name_.end()) continue;
      pairing_[i] = named->second;
      taken_[named->second] = true;
    }
  }

  Pairing Pair(const PairingOptions& options) {
    PairEqual();
    std::vector<PossiblePair> pairs = PairsFrom([&](const NamedInput& each) { return Fits(each); });
    if (options.describe) DescribeContested(pairs, options.describe);
    TakeMostAlike(std::move(pairs));
    if (options.by_place) PairByPlace();
    return pairing_;
  }

 private:
  using Index = std::multimap<std::string, std::size_t>;

  bool IsOpen(std::size_t input) const { return !pairing_[input] && inputs_[input].series.empty(); }

  void TakeIfFree(std::size_t input, std::size_t series) {
    if (!IsOpen(input) || taken_[series]) return;
    pairing_[input] = series;
    taken_[series] = true;
  }

  static std::set<std::string> NamesOf(const NamedInput& input) {
    std::set<std::string> names = {input.prefix + input.short_place};
    if (!input.graph_name.empty()) names.insert(input.prefix + input.graph_name);
    for (const std::string& end : EndsOf(input.signature.place)) names.insert(input.prefix + end);
    return names;
  }

  static void Collect(const Index& index, const std::string& key, std::vector<std::size_t>& found) {
    for (auto [each, end] = index.equal_range(key); each != end; ++each) {
      found.push_back(each->second);
    }
  }

  std::vector<std::size_t> Fits(const NamedInput& input) const {
    std::vector<std::size_t> found;
    for (const std::string& name : NamesOf(input)) {
      Collect(input.is_module ? by_stem_ : by_name_, name, found);
    }
    return found;
  }

  // The usual case, without a look at every pair of namesakes.
  void PairEqual() {
    std::multimap<Signature, std::size_t> equal;
    for (std::size_t i = 0; i < earlier_.size(); ++i) equal.emplace(earlier_[i].signature, i);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const std::set<std::string> names = NamesOf(inputs_[i]);
      for (auto [each, end] = equal.equal_range(inputs_[i].signature); each != end; ++each) {
        if (!taken_[each->second] && names.contains(StemOf(earlier_[each->second].name))) {
          TakeIfFree(i, each->second);
        }
      }
    }
  }

  void PairByPlace() {
    Index by_place;
    for (std::size_t i = 0; i < earlier_.size(); ++i) {
      by_place.emplace(earlier_[i].signature.place, i);
    }
    TakeMostAlike(PairsFrom([&](const NamedInput& input) {
      std::vector<std::size_t> found;
      Collect(by_place, input.signature.place, found);
      return found;
    }));
  }

  std::vector<PossiblePair> PairsFrom(
      const std::function<std::vector<std::size_t>(const NamedInput&)>& candidates) const {
    std::vector<PossiblePair> pairs;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!IsOpen(i)) continue;
      for (const std::size_t series : candidates(inputs_[i])) {
        if (!taken_[series]) pairs.push_back({.input = i, .series = series});
      }
    }
    return pairs;
  }

  void DescribeContested(const std::vector<PossiblePair>& pairs,
                         const std::function<void(EarlierSeries&)>& describe) {
    std::vector<std::size_t> of_input(inputs_.size());
    std::vector<std::size_t> of_series(earlier_.size());
    for (const PossiblePair& pair : pairs) {
      ++of_input[pair.input];
      ++of_series[pair.series];
    }
    std::set<std::size_t> contested;
    for (const PossiblePair& pair : pairs) {
      if (of_input[pair.input] > 1 || of_series[pair.series] > 1) contested.insert(pair.series);
    }
    for (const std::size_t series : contested) {
      if (earlier_[series].signature.place.empty()) describe(earlier_[series]);
    }
  }

  void Measure(PossiblePair& pair) const {
    const NamedInput& input = inputs_[pair.input];
    const EarlierSeries& series = earlier_[pair.series];
    const Signature& now = input.signature;
    const Signature& then = series.signature;
    // A series that goes by a path says where it was, even with no signature.
    const std::string place =
        then.place.empty() ? StemOf(series.name.substr(input.prefix.size())) : then.place;
    const bool nowhere = then.place.empty() && place == input.graph_name;
    const auto magnitude = [](Bytes size) { return std::log1p(static_cast<double>(size)); };
    pair.distance = {nowhere ? 0 : -Closeness(now.place, place),
                     now.shapes != then.shapes,
                     series.absent,
                     now.ops != then.ops,
                     now.arenas != then.arenas,
                     std::abs(magnitude(now.size) - magnitude(then.size))};
  }

  void TakeMostAlike(std::vector<PossiblePair> pairs) {
    for (PossiblePair& pair : pairs) Measure(pair);
    const auto rank = [this](const PossiblePair& pair) {
      // "#9" before "#10", which gives equal plans the series that earlier clients gave them.
      const std::string& name = earlier_[pair.series].name;
      return std::tuple_cat(std::tuple(pair.distance, name.size()),
                            std::tie(name, inputs_[pair.input].signature));
    };
    std::sort(pairs.begin(), pairs.end(),
              [&](const PossiblePair& a, const PossiblePair& b) { return rank(a) < rank(b); });
    for (const PossiblePair& pair : pairs) TakeIfFree(pair.input, pair.series);
  }

  std::span<const NamedInput> inputs_;
  std::span<EarlierSeries> earlier_;
  Pairing pairing_;
  std::vector<bool> taken_;
  Index by_name_;
  Index by_stem_;
};

class NewNames {
 public:
  NewNames(std::span<const NamedInput> inputs, std::span<const EarlierSeries> earlier) {
    for (const EarlierSeries& series : earlier) taken_.insert(series.name);
    for (const NamedInput& input : inputs) {
      taken_.insert(input.series);
      if (input.series.empty()) ++places_[input.prefix + input.graph_name][input.short_place];
    }
  }

  std::string For(const NamedInput& input) {
    const std::map<std::string, int>& places = places_.at(input.prefix + input.graph_name);
    const std::string hash = fmt::format("#{:06x}", input.signature.shapes >> 40);
    const std::string suffix = places.at(input.short_place) > 1 ? hash : "";
    const std::string by_graph = input.prefix + input.graph_name;
    const std::string by_place = input.prefix + input.short_place;
    const bool graph_is_enough = !input.graph_name.empty() && places.size() == 1;
    if (graph_is_enough && Take(by_graph + suffix)) return by_graph + suffix;
    if (Take(by_place + suffix)) return by_place + suffix;
    // Plans of equal shapes come here in the order of their signatures.
    const std::string stem = by_place + hash;
    std::string name = stem;
    while (!Take(name)) name = fmt::format("{}-{}", stem, ++repeats_[stem] + 1);
    return name;
  }

 private:
  bool Take(const std::string& name) { return taken_.insert(name).second; }

  std::set<std::string> taken_;
  std::map<std::string, std::map<std::string, int>> places_;  // How many of a name each place has.
  std::map<std::string, int> repeats_;
};

}  // namespace

Pairing PairSeries(std::span<const NamedInput> inputs, std::span<EarlierSeries> earlier,
                   const PairingOptions& options) {
  return SeriesPairer(inputs, earlier).Pair(options);
}

std::vector<std::string> SeriesNames(std::span<const NamedInput> inputs,
                                     std::span<const EarlierSeries> earlier,
                                     const Pairing& pairing) {
  std::vector<std::size_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return inputs[a].signature < inputs[b].signature;
  });
  NewNames new_names(inputs, earlier);
  std::vector<std::string> names(inputs.size());
  for (const std::size_t i : order) {
    const std::optional<std::size_t>& series = pairing[i];
    names[i] = series                     ? earlier[*series].name
               : inputs[i].series.empty() ? new_names.For(inputs[i])
                                          : inputs[i].series;
  }
  return names;
}

std::string LastWordOf(const std::string& name) { return StemOf(name.substr(name.rfind('/') + 1)); }

}  // namespace memreuse::client
