#include "server/history/timestamp.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>

#include <algorithm>

namespace memreuse::history {

Timestamp Now() { return absl::ToUnixMicros(absl::Now()); }

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  constexpr std::size_t kDateLength = 10;
  std::string full(text);
  if (full.size() == kDateLength) full += "T00:00:00Z";
  if (full.size() > kDateLength && full[kDateLength] == ' ') full[kDateLength] = 'T';
  std::ranges::replace(full, ' ', '+');
  absl::Time time;
  // The colon after the hour is optional, as the one in the offset is.
  if (!absl::ParseTime("%E4Y-%m-%d%ET%H:%M:%E*S%Ez", full, &time, nullptr) &&
      !absl::ParseTime("%E4Y-%m-%d%ET%H%M:%E*S%Ez", full, &time, nullptr)) {
    return std::nullopt;
  }
  // An offset can carry it into a year that RFC 3339 cannot write.
  const absl::civil_year_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 0 || year > 9999) return std::nullopt;
  return absl::ToUnixMicros(time);
}

std::string FormatTimestamp(Timestamp time) {
  return absl::FormatTime(time % kSecond == 0 ? "%E4Y-%m-%dT%H:%M:%SZ" : "%E4Y-%m-%dT%H:%M:%E6SZ",
                          absl::FromUnixMicros(time), absl::UTCTimeZone());
}

}  // namespace memreuse::history
