#include "service/server/auth/access.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <stdexcept>

#include "service/base/file.h"
#include "service/base/invalid.h"
#include "service/base/json.h"
#include "service/base/names.h"
#include "service/base/new_file.h"
#include "service/base/quoting.h"
#include "service/base/time.h"

namespace lockstep {
namespace {

constexpr char kAdmin[] = "admin";
constexpr std::string_view kScheme = "bearer ";
constexpr size_t kSecretBytes = 32;
constexpr size_t kMostTokens = 10'000;
constexpr int kMostPrefixes = 100;

// Looking a secret up by its hash also keeps the time taken from saying how much of it was right.
std::string Hash(std::string_view secret) {
  std::string digest(SHA256_DIGEST_LENGTH, 0);
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

v1::Token Administrator() {
  v1::Token token;
  token.set_name(kAdmin);
  token.set_role(v1::ROLE_ADMIN);
  return token;
}

absl::Status CheckToken(const v1::Token& token) {
  const auto is_name = [](const std::string& text) {
    return !text.empty() && text.size() <= kMaxNameBytes;
  };
  if (!is_name(token.name()) || !std::ranges::all_of(token.prefixes(), is_name)) {
    return Invalid("a token's name and each of its prefixes have 1 to {} bytes", kMaxNameBytes);
  }
  if (token.prefixes_size() > kMostPrefixes)
    return Invalid("a token has at most {} prefixes", kMostPrefixes);
  if (token.role() >= v1::ROLE_READ && token.role() <= v1::ROLE_ADMIN) return absl::OkStatus();
  return Invalid("a token's role is read, write or admin");
}

absl::Status CheckOwnUser(const Endpoints& ends) {
  const absl::StatusOr<uid_t> user = LocalUserOf(ends);
  if (user.ok() && (*user == 0 || *user == geteuid())) return absl::OkStatus();
  return absl::UnauthenticatedError(std::format(
      "the call needs a token from `lockstep grant`, as `authorization: Bearer TOKEN`, since {}",
      user.ok() ? "it is not from the server's own user or root"
                : "its user cannot be told: " + std::string(user.status().message())));
}

template <typename Grants>
auto FindNamed(Grants& grants, const std::string& name) {
  return std::ranges::find_if(grants,
                              [&](auto& one) { return one.second->token().name() == name; });
}

}  // namespace

std::string NewSecret() {
  std::string bytes(kSecretBytes, 0);
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), kSecretBytes) != 1) {
    throw std::runtime_error("the system gives no random numbers");
  }
  return "lockstep_" + absl::BytesToHexString(bytes);
}

TokenStore TokenFile(const std::filesystem::path& keys) {
  return {[keys](v1::SavedTokens& saved) { return ReadJsonFile(keys / kTokensFile, saved); },
          [keys](const v1::SavedTokens& saved) {
            std::error_code reported_below;
            std::filesystem::create_directory(keys, reported_below);
            return WriteWholeFile(keys / kTokensFile, ToJson(saved) + '\n');
          }};
}

absl::Status Grant::CheckMethod(const google::protobuf::MethodDescriptor& method) const {
  const v1::Role role = method.options().GetExtension(v1::role);
  const bool whole_server = role == v1::ROLE_UNSPECIFIED;
  if (whole_server ? token_.role() == v1::ROLE_ADMIN && token_.prefixes().empty()
                   : token_.role() >= role) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      std::format("token {} may not call {}, which needs {}", Quoted(token_.name()), method.name(),
                  whole_server ? "ROLE_ADMIN and no prefixes" : v1::Role_Name(role)));
}

absl::Status Grant::CheckLive() const {
  return revoked_ ? absl::UnauthenticatedError("the token has been revoked") : absl::OkStatus();
}

absl::Status Grant::CheckStream(const std::string& stream) const {
  if (revoked_ || streams_.Matches(stream)) return CheckLive();
  return absl::PermissionDeniedError(
      std::format("token {} does not reach stream {}", Quoted(token_.name()), Quoted(stream)));
}

absl::StatusOr<std::unique_ptr<Access>> Access::Open(const std::filesystem::path& keys,
                                                     v1::Credentials trust) {
  auto access = std::make_unique<Access>();
  access->mode_ = Mode::kTokens;
  access->store_ = TokenFile(keys);
  access->trust_ = std::move(trust);
  absl::Status status = access->Reload();
  if (status.ok()) status = access->KeepAdminFile(keys);
  if (!status.ok()) return status;
  return access;
}

absl::StatusOr<std::unique_ptr<Access>> Access::OpenLocal(TokenStore store) {
  auto access = std::make_unique<Access>();
  access->mode_ = Mode::kOwnUserOrTokens;
  access->store_ = std::move(store);
  if (absl::Status status = access->Reload(); !status.ok()) return status;
  return access;
}

absl::Status Access::Reload() {
  const std::lock_guard change_lock(change_mutex_);
  v1::SavedTokens saved;
  if (absl::Status status = store_.read(saved); !status.ok()) return status;
  const std::lock_guard lock(mutex_);
  Grants gone = std::exchange(grants_, {});
  for (const auto& [hash, token] : saved.tokens()) {
    if (!grants_.insert(gone.extract(hash)).inserted)
      grants_[hash] = std::make_shared<Grant>(token);
  }
  for (const auto& [hash, grant] : gone) grant->Revoke();
  return absl::OkStatus();
}

absl::Status Access::Make(const Change& change) {
  if (!share_) return change();
  return share_([&] {
    const absl::Status status = Reload();
    return status.ok() ? change() : status;
  });
}

// The file follows a change of certificate. Its owner may also have moved it somewhere safer.
absl::Status Access::KeepAdminFile(const std::filesystem::path& keys) {
  const std::filesystem::path path = keys / kAdminFile;
  const bool issue = FindNamed(grants_, kAdmin) == grants_.end();
  v1::Credentials old;
  if (absl::Status status = ReadJsonFile(path, old); !issue && old.token().empty()) {
    spdlog::warn(
        "there are no credentials in {}; if the admin token is lost, take it out of {} and restart",
        path.string(), kTokensFile);
    return status;
  }
  v1::Credentials credentials = trust_;
  credentials.set_token(issue ? NewSecret() : old.token());
  spdlog::info("clients need credentials; an administrator's are in {}", path.string());
  if (credentials.SerializeAsString() == old.SerializeAsString()) return absl::OkStatus();
  absl::Status status = WriteWholeFile(path, ToJson(credentials) + '\n');
  return status.ok() && issue ? Add(Administrator(), credentials.token()) : status;
}

absl::StatusOr<Caller> Access::Admit(const Identity& identity,
                                     const google::protobuf::MethodDescriptor& method) const {
  static const Caller anyone = std::make_shared<Grant>(Administrator());
  if (mode_ == Mode::kAnyone) return anyone;
  const std::string_view authorization = identity.authorization;
  if (mode_ == Mode::kOwnUserOrTokens && authorization.empty()) {
    if (absl::Status status = CheckOwnUser(identity.ends); !status.ok()) return status;
    return anyone;
  }
  if (absl::AsciiStrToLower(std::string(authorization.substr(0, kScheme.size()))) != kScheme) {
    return absl::UnauthenticatedError("the call needs a token, as `authorization: Bearer TOKEN`");
  }
  const std::string hash = Hash(authorization.substr(kScheme.size()));
  const std::lock_guard lock(mutex_);
  const auto found = grants_.find(hash);
  if (found == grants_.end()) return absl::UnauthenticatedError("the token is unknown or revoked");
  if (absl::Status status = found->second->CheckMethod(method); !status.ok()) return status;
  return found->second;
}

absl::Status Access::CheckInUse() const {
  if (mode_ != Mode::kAnyone) return absl::OkStatus();
  return absl::FailedPreconditionError("the server uses no tokens, since it has --insecure");
}

absl::StatusOr<v1::Credentials> Access::Create(const v1::Token& token) {
  absl::Status status = CheckInUse();
  status.Update(CheckToken(token));
  v1::Credentials credentials = trust_;
  credentials.set_token(NewSecret());
  if (status.ok()) status = Make([&] { return Add(token, credentials.token()); });
  if (!status.ok()) return status;
  return credentials;
}

absl::Status Access::Add(v1::Token token, const std::string& secret) {
  const std::lock_guard lock(change_mutex_);
  Grants grants = Current();
  const std::string name = Quoted(token.name());
  if (FindNamed(grants, token.name()) != grants.end()) {
    return absl::AlreadyExistsError(std::format("token {} already exists", name));
  }
  if (grants.size() >= kMostTokens) {
    return absl::ResourceExhaustedError(std::format("the limit on tokens is {}", kMostTokens));
  }
  *token.mutable_create_time() = ToTimestamp(Now());
  grants[Hash(secret)] = std::make_shared<Grant>(std::move(token));
  absl::Status status = Replace(std::move(grants));
  if (status.ok()) spdlog::info("token {}: created", name);
  return status;
}

absl::StatusOr<v1::Token> Access::Revoke(const std::string& name) {
  v1::Token removed;
  absl::Status status = CheckInUse();
  if (status.ok()) status = Make([&] { return Remove(name, removed); });
  if (!status.ok()) return status;
  return removed;
}

absl::Status Access::Remove(const std::string& name, v1::Token& removed) {
  const std::lock_guard lock(change_mutex_);
  Grants grants = Current();
  const auto found = FindNamed(grants, name);
  if (found == grants.end()) return absl::NotFoundError("there is no token " + Quoted(name));
  const std::shared_ptr<Grant> grant = grants.extract(found).mapped();
  if (absl::Status status = Replace(std::move(grants)); !status.ok()) return status;
  grant->Revoke();
  spdlog::info("token {}: revoked", Quoted(name));
  removed = grant->token();
  return absl::OkStatus();
}

absl::StatusOr<v1::ListTokensResponse> Access::List() const {
  if (absl::Status status = CheckInUse(); !status.ok()) return status;
  v1::ListTokensResponse list;
  for (const auto& [hash, grant] : Current()) *list.add_tokens() = grant->token();
  std::sort(list.mutable_tokens()->begin(), list.mutable_tokens()->end(),
            [](const v1::Token& a, const v1::Token& b) { return a.name() < b.name(); });
  return list;
}

Access::Grants Access::Current() const {
  const std::lock_guard lock(mutex_);
  return grants_;
}

absl::Status Access::Replace(Grants grants) {
  v1::SavedTokens saved;
  for (const auto& [hash, grant] : grants) (*saved.mutable_tokens())[hash] = grant->token();
  absl::Status status = store_.write(saved);
  const std::lock_guard lock(mutex_);
  if (status.ok()) grants_ = std::move(grants);
  return status;
}

Caller OwnCaller() {
  v1::Token token;
  token.set_role(v1::ROLE_ADMIN);
  return std::make_shared<Grant>(std::move(token));
}

}  // namespace lockstep
