#include "server/api/tokens.h"

#include <unistd.h>

#include <array>

#include "checker/support/input_error.h"
#include "server/api/names.h"

namespace memreuse::api {
namespace {

constexpr std::string_view kTokenPrefix = "mrt_";
constexpr std::size_t kSecretBytes = 32;
constexpr std::size_t kMinMaskedDigits = 16;

}  // namespace

IssuedToken IssueToken(store::Store& store, const store::Token& token) {
  if (token.project != store::Token::kAllProjects) CheckProjectName(token.project);
  if (!token.name.empty()) CheckName("name", token.name);
  std::array<char, kSecretBytes> random{};
  if (getentropy(random.data(), random.size()) != 0) {
    throw InputError("", "the system gives no random numbers to make a token of");
  }
  const std::string secret = std::string(kTokenPrefix) + store::Hex({random.data(), random.size()});
  return {store.AddToken(token, store::Sha256(secret)), secret};
}

std::string MaskTokens(std::string text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (std::size_t at = text.find_first_of(kDigits); at != text.npos;
       at = text.find_first_of(kDigits, at)) {
    const std::size_t count = std::min(text.find_first_not_of(kDigits, at), text.size()) - at;
    // All the digits are the secret, however the prefix is spelt.
    const bool prefixed = std::string_view(text).substr(0, at).ends_with(kTokenPrefix);
    if (count >= (prefixed ? kMinMaskedDigits : 2 * kSecretBytes)) {
      text.replace(at, count, "***");
    } else {
      at += count;
    }
  }
  return text;
}

std::string_view ScopeName(store::Scope scope) {
  constexpr std::array kNames = {"none", "read", "write", "admin"};
  return kNames.at(static_cast<std::size_t>(scope));
}

}  // namespace memreuse::api
