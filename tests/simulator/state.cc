#include "tests/simulator/state.h"

#include <algorithm>
#include <iterator>

namespace memreuse::simulator {

void State::AddTag(const Tag& tag) {
  const auto at = std::lower_bound(tags.begin(), tags.end(), tag);
  if (at == tags.end() || *at != tag) tags.insert(at, tag);
}

void State::ClearTags(TensorId victim) {
  std::erase_if(tags, [&](const Tag& tag) { return tag.victim == victim; });
}

void State::CopyTags(TensorId from, TensorId to) {
  for (const Tag& tag : std::vector<Tag>(tags)) {
    if (tag.victim == from) AddTag({to, tag.value, tag.writer, tag.begin, tag.end});
  }
}

bool State::AddTagsOf(const State& other) {
  std::vector<Tag> both;
  std::set_union(tags.begin(), tags.end(), other.tags.begin(), other.tags.end(),
                 std::back_inserter(both));
  tags.swap(both);
  return tags.size() > both.size();
}

}  // namespace memreuse::simulator
